// The parts of an exported program. One is included if later text holds its marker's name.
// All are valid as C and as C++, but for those that only repro.c can need.

//@ wrong
static int wrong;

//@ testing
static volatile int testing; /* Only a failure of the test is the bug. */

//@ enter(
/* A crash or a hang ends the program, and names the call. */
static const char *volatile current_call = "no driver call";
static void stop(int signal_number) {
    const char *parts[] = {"WRONG ", current_call, signal_number == SIGALRM ? ": it hung\n" : ": it crashed\n"};
    for (int i = 0; i < 3 && write(STDOUT_FILENO, parts[i], strlen(parts[i])) > 0; i++) continue;
    _exit(testing ? 1 : 2);
}
static void enter(const char *call) {
    static const int fatal[] = {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (int i = 0; i < 6; i++) signal(fatal[i], stop);
    current_call = call;
    fflush(stdout);
    int compiles = !strncmp(call, "cuModule", 8) || !strncmp(call, "cuLi", 4) || !strncmp(call, "cuKernel", 8);
    alarm(compiles || !testing ? $compile_seconds : $seconds);
}

//@ name_of(
$name_of

//@ CHECK(
#define CHECK(call) check($call, #call)
$check

//@ TRY(
/* An earlier case may be refused, and that only ends it. */
#define TRY(refused, call) (refused = refused || $call != CUDA_SUCCESS)

//@ RELEASE(
#define RELEASE(handle, call) if (handle) $call, handle = 0

//@ ASSUME(
#define ASSUME(holds) if (!(holds)) puts("Could not check: the driver tiles the array in another way"), exit(2)

//@ HALVES(
#define HALVES(address) (uint32_t)(address), (uint32_t)((uint64_t)(address) >> 32)

//@ as_float(
static float as_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, 4);
    return value;
}

//@ bits_of(
static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, 4);
    return bits;
}

//@ allocate(
static void *allocate(size_t bytes) {
    void *memory = calloc(bytes, 1);
    if (memory) return memory;
    puts("Could not check: the host is out of memory");
    exit(2);
}

//@ read_file(
static void read_file(const char *name, void *to, size_t bytes) {
    FILE *file = fopen(name, "rb");
    if (file && fread(to, 1, bytes, file) == bytes && !fclose(file)) return;
    printf("Could not check: run the program in the folder that holds %s\n", name);
    exit(2);
}

//@ mark(
/* Fills a buffer with bits that stand for "never written". */
static void mark(void *buffer, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) ((uint8_t *)buffer)[i] = $unwritten >> i % 4 * 8;
}

//@ spread(
/* Moves packed rows to an offset and a stride, with junk before and between them. */
static void spread(void *image, size_t row_bytes, size_t rows, size_t offset, size_t stride) {
    for (size_t y = rows; y--;) {
        char *row = (char *)image + offset + y * stride;
        memmove(row, (char *)image + y * row_bytes, row_bytes);
        memset(row + row_bytes, $junk, stride - row_bytes);
    }
    memset(image, $junk, offset);
}

//@ sweep(
/* Makes a grid of points, x fastest. A plain load's first word is x and y turned into bytes. */
struct sweep { uint32_t first[12], words, step[3], count[3], is_integer, x_scale, y_scale; };
static void sweep(uint32_t *points, struct sweep grid) {
    size_t total = (size_t)grid.count[0] * grid.count[1] * grid.count[2];
    for (size_t i = 0; i < total; i++) {
        uint32_t *at = memcpy(points + i * grid.words, grid.first, 4 * grid.words), rest = i;
        for (int axis = 0; axis < 3; rest /= grid.count[axis++]) {
            uint32_t steps = rest % grid.count[axis];
            if (grid.is_integer) at[axis] += grid.step[axis] * steps;
            else if (steps) at[axis] = bits_of(as_float(at[axis]) + (double)as_float(grid.step[axis]) * steps);
        }
        at[0] = at[0] * grid.x_scale + at[1] * grid.y_scale;
    }
}

//@ half_of(
static uint32_t half_of(uint32_t small) {
    return small ? (bits_of(small) >> 13) - (112 << 10) : 0;
}

//@ scramble(
static uint32_t scramble(uint32_t rank, uint32_t factor) {
    uint32_t product = (rank & 0x7fffffff) * factor, word = product ^ product >> 15 ^ -(rank >> 31);
    return (word & ~(1u << 30)) | (~(word << 1) & 1u << 30);
}

//@ generate(
/* Fills a box of texels. Each channel is made from its rank and its noise (SplitMix64). */
static uint64_t nth(uint64_t seed, uint64_t index) {
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}
static void generate(char *to, uint32_t pattern(uint64_t, uint64_t), uint64_t seed, int channels, int bytes,
    uint64_t level, uint64_t left, uint64_t top, uint64_t front, uint64_t width, uint64_t height, uint64_t depth) {
    for (uint64_t z = front; z < front + depth; z++)
        for (uint64_t y = top; y < top + height; y++)
            for (uint64_t x = left; x < left + width; x++)
                for (int c = 0; c < channels; c++, to += bytes) {
                    uint64_t rank = seed + x + 17 * y + 59 * z + 101 * level + 37 * c;
                    uint32_t bits = pattern(rank, nth(nth(seed, level << 56 | z << 32 | y), 4 * x + c));
                    memcpy(to, &bits, bytes);
                }
}

//@ expect(
static void expect(int is_right, const char *what, const char *expected, double observed) {
$quiet    printf("%s %s: expected %s, observed %.10g\n", is_right ? "right" : "WRONG", what, expected, observed);
    wrong += !is_right;
}

//@ expect_code(
static void expect_code($status code, $status right) {
    printf("%s the call's code: expected %s, observed %s\n", code == right ? "right" : "WRONG", name_of(right), name_of(code));
    wrong += code != right;
}

//@ compare(
/* Every launch of a step must return what its first launch did. */
static void compare(const void *results, uint32_t **first, size_t count) {
    const uint32_t *words = results;
    if (!*first) *first = memcpy(allocate(4 * count), words, 4 * count);
    for (size_t i = 0; i < count; i++)
        if (words[i] != (*first)[i]$unless_nans && wrong++ < 16)
            printf("WRONG word %zu: expected %#x as in the first launch, observed %#x\n", i, (*first)[i], words[i]);
}

//@ expect_no_leak(
/* Other programs take memory too, so a loss counts only if it doubles as the rounds do. */
static void expect_no_leak(const size_t left[4]) {
    long long lost[] = {left[0] - left[1], left[1] - left[2], left[2] - left[3]};
    int leaks = lost[0] > 0;
    for (int i = 0; i < 2; i++) leaks &= 3 * lost[i] <= 2 * lost[i + 1] && 2 * lost[i + 1] <= 5 * lost[i];
    printf("%s free memory: expected no steady loss, observed %lld, %lld and %lld bytes lost\n",
        leaks ? "WRONG" : "right", lost[0], lost[1], lost[2]);
    wrong += leaks;
}
