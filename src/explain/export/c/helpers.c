// The parts of an exported program. One is included if later text holds its marker's name.

//@ wrong
static int wrong;

//@ enter(
/* A crash or a hang ends the program with status 1, and names the call. */
static const char *volatile current_call = "no driver call";
static void stop(int signal_number) {
    const char *parts[] = {signal_number == SIGALRM ? "HANG in " : "CRASH in ", current_call, "\n"};
    for (int i = 0; i < 3 && write(STDOUT_FILENO, parts[i], strlen(parts[i])) > 0; i++) continue;
    _exit(1);
}
static void enter(const char *call) {
    static const int fatal[] = {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (int i = 0; i < 6; i++) signal(fatal[i], stop);
    current_call = call;
    int compiles = !strncmp(call, "cuModule", 8) || !strncmp(call, "cuLi", 4) || !strncmp(call, "cuKernel", 8);
    alarm(compiles ? $compile_seconds : $seconds);
}

//@ check(
static void check(CUresult status, const char *call, int is_bug) {
    const char *name = "an unknown code";
    if (status == CUDA_SUCCESS) return;
    cuGetErrorName(status, &name);
    printf("%s: %s returned %d (%s)\n", is_bug ? "FAIL" : "could not set up", call, (int)status, name ? name : "?");
    exit(is_bug ? 1 : 2);
}
#define SET_UP(call) check(call, #call, 0)
$check

//@ TRY(
/* An earlier case may be refused, and that only ends it. */
#define TRY(refused, call) (refused = refused || ($enter(call)) != CUDA_SUCCESS)

//@ RELEASE(
#define RELEASE(handle, call) if (handle) $enter(call), handle = 0

//@ PINNED(
#define PINNED(offset) ((void *)((char *)pinned0 + offset))

//@ Cubin
typedef void *Cubin;

//@ HALVES(
#define HALVES(address) (uint32_t)(address), (uint32_t)((uint64_t)(address) >> 32)

//@ as_float(
static float as_float(uint32_t bits) { float value; memcpy(&value, &bits, 4); return value; }

//@ bits_of(
static uint32_t bits_of(float value) { uint32_t bits; memcpy(&bits, &value, 4); return bits; }

//@ allocate(
static void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) SET_UP(CUDA_ERROR_OUT_OF_MEMORY);
    return memory;
}

//@ spread(
/* Moves packed rows to an offset and a stride, with junk before and between them. */
static void spread(void *image, size_t row_bytes, size_t rows, size_t offset, size_t stride) {
    for (size_t y = rows; y--;) {
        char *row = memmove((char *)image + offset + y * stride, (char *)image + y * row_bytes, row_bytes);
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
static uint32_t half_of(uint32_t small) { return small ? (bits_of(small) >> 13) - (112 << 10) : 0; }

//@ scramble(
static uint32_t scramble(uint32_t rank, uint32_t factor) {
    uint32_t product = (rank & 0x7fffffff) * factor, word = product ^ product >> 15 ^ -(rank >> 31);
    return (word & ~(1u << 30)) | (~(word << 1) & 1u << 30);
}

//@ generate(
/* Fills a box of texels. Each channel is made from its rank and its noise (SplitMix64). */
struct box { uint64_t level, origin[3], size[3]; };
static uint64_t nth(uint64_t seed, uint64_t index) {
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}
static void generate(char *to, uint32_t pattern(uint64_t, uint64_t), uint64_t seed, int channels, int width, struct box box) {
    for (uint64_t z = box.origin[2]; z < box.origin[2] + box.size[2]; z++)
        for (uint64_t y = box.origin[1]; y < box.origin[1] + box.size[1]; y++)
            for (uint64_t x = box.origin[0]; x < box.origin[0] + box.size[0]; x++)
                for (int c = 0; c < channels; c++, to += width) {
                    uint64_t rank = seed + x + 17 * y + 59 * z + 101 * box.level + 37 * c;
                    uint32_t bits = pattern(rank, nth(nth(seed, box.level << 56 | z << 32 | y), 4 * x + c));
                    memcpy(to, &bits, width);
                }
}

//@ expect(
/* A word of a result is right if its bits lie in one of the ranges. */
struct expected { size_t result, word; const char *text; int count; uint32_t ranges[$ranges][2]; };
static void expect(const char *launch, const uint32_t *words, const struct expected *e, size_t rows) {
    static int shown;
    for (; rows--; e++) {
        uint32_t got = words[$width * e->result + e->word], right = 0;
        for (int i = 0; i < e->count; i++) right |= e->ranges[i][0] <= got && got <= e->ranges[i][1];
        if (right ? shown++ < 8 : wrong++ < 32)
            printf("%s %s, result %zu, word %zu: expected %s, observed %08x ($format)\n", right ? "right" : "WRONG",
                   launch, e->result, e->word, e->text, got, $value);
    }
}

//@ compare(
/* Every launch of a step must return what its first launch did. */
static void compare(const char *launch, const uint32_t *words, uint32_t **first, size_t count) {
    if (!*first) *first = memcpy(allocate(4 * count), words, 4 * count);
    for (size_t i = 0; i < count; i++)
        if (words[i] != (*first)[i]$unless_nans && wrong++ < 32)
            printf("WRONG %s, result %zu, word %zu: expected %08x as in the first launch, observed %08x\n",
                   launch, i / $width, i % $width, (*first)[i], words[i]);
}

//@ expect_bits(
/* A word of memory is right if its masked bits lie from least to most, which may wrap past 0. */
struct bits { size_t word; uint32_t mask, least, most; const char *place; };
static void expect_bits(const char *step, const uint32_t *words, const struct bits *e, size_t rows) {
    for (; rows--; e++)
        if ((words[e->word] & e->mask) - e->least > e->most - e->least && wrong++ < 32)
            printf("WRONG %s, word %zu: expected %08x to %08x under the mask %08x, observed %08x. %s\n",
                   step, e->word, e->least, e->most, e->mask, words[e->word], e->place);
}

//@ expect_field(
static void expect_field(const char *field, unsigned long long set, unsigned long long got) {
    printf("%s %s: expected %#llx, observed %#llx\n", set == got ? "right" : "WRONG", field, set, got);
    wrong += set != got;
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
