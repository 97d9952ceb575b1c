// Tells texfuzz of the program's calls, through a ring in the shared file that it reads meanwhile.
#include "capture.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FOLDER_BYTES = PATH_MAX - 64, MOST_DETAIL_BYTES = JOURNAL_WORDS * 2 };

struct log *shared;
char folder[FOLDER_BYTES];
// The process's number among those that loaded the library.
static uint32_t process;
static int has_started;

void join_after_fork(void) {
  if (shared) process = (uint32_t)__atomic_add_fetch(&shared->processes, 1, __ATOMIC_RELAXED);
  has_started = 0;
}

// Another library's constructor may call the driver before ours has run, so every hook asks.
void open_log(void) {
  static int tried;
  if (tried) return;
  tried = 1;
  char path[PATH_MAX];
  const char *named = getenv("TEXFUZZ_CAPTURE");
  if (!named || snprintf(folder, sizeof folder, "%s", named) >= (int)sizeof folder) return;
  snprintf(path, sizeof path, "%s/log", folder);
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  struct log *log = mmap(NULL, sizeof *log, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (log == MAP_FAILED || log->size != sizeof *log) return;
  shared = log;
  join_after_fork();
}

// If texfuzz has stopped reading, the journal is given up for good, and the program goes on.
static int has_room(uint64_t end) {
  enum { PAUSE_MICROSECONDS = 200, MOST_PAUSES = 20000 };
  for (int pauses = 0; end - __atomic_load_n(&shared->journal.read, __ATOMIC_ACQUIRE) > JOURNAL_WORDS; pauses++) {
    if (pauses == MOST_PAUSES) __atomic_store_n(&shared->journal.is_abandoned, 1, __ATOMIC_RELAXED);
    if (__atomic_load_n(&shared->journal.is_abandoned, __ATOMIC_RELAXED)) return 0;
    usleep(PAUSE_MICROSECONDS);
  }
  return 1;
}

static void put(uint64_t word, const char *bytes, size_t size) {
  size_t start = word % JOURNAL_WORDS * 8, room = sizeof shared->journal.words - start, first = size < room ? size : room;
  memcpy((char *)shared->journal.words + start, bytes, first);
  memcpy(shared->journal.words, bytes + first, size - first);
}

void note(const struct call *call, enum kind kind, const uint64_t numbers[4], const void *details, size_t bytes) {
  // Its address tells the default stream of one thread from that of another.
  static __thread char own_stream __attribute__((tls_model("initial-exec")));
  void *stream = call->stream == STREAM_PER_THREAD ? &own_stream : call->stream;
  struct journal_entry entry = {kind, process, (uint32_t)call->result, call->timing, (uint64_t)stream, {0}, {0}};
  memcpy(entry.numbers, numbers, sizeof entry.numbers);
  strncpy(entry.call, call->name, sizeof entry.call - 1);
  if (bytes > MOST_DETAIL_BYTES) bytes = 0;
  uint64_t words = 1 + (sizeof entry + bytes + 7) / 8;
  uint64_t start = __atomic_fetch_add(&shared->journal.claimed, words, __ATOMIC_RELAXED);
  if (!has_room(start + words)) return;
  put(start + 1, (const char *)&entry, sizeof entry);
  if (bytes) put(start + 1 + sizeof entry / 8, details, bytes);
  // The length comes last, since it tells the reader that the entry is whole.
  __atomic_store_n(&shared->journal.words[start % JOURNAL_WORDS], sizeof entry + bytes, __ATOMIC_RELEASE);
}

void note_start(const char *driver_path) {
  const struct call call[1] = {{.name = ""}};
  if (__atomic_load_n(&has_started, __ATOMIC_RELAXED) || __atomic_exchange_n(&has_started, 1, __ATOMIC_RELAXED)) return;
  char path[PATH_MAX], details[2 * PATH_MAX];
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  snprintf(details, sizeof details, "%s\n%s", realpath(driver_path, path) ? path : "", visible ? visible : "");
  NOTE_WITH(details, strlen(details), STARTED, (uint64_t)getpid());
}

static struct side with_slices(struct flat_side flat) {
  return (struct side){.x = flat.x, .y = flat.y, .memory = flat.memory, .host = flat.host, .device = flat.device,
                       .array = flat.array, .pitch = flat.pitch};
}

void note_flat_copy(const struct call *call, const struct flat_copy *flat) {
  if (!flat) return;
  struct copy copy = {with_slices(flat->from), with_slices(flat->to), flat->row_bytes, flat->rows, 1};
  NOTE_WITH(&copy, sizeof copy, COPIED);
}

void note_batch(const struct call *call, const char *copies, size_t count) {
  enum { BATCH_OP_BYTES = 112 };
  // Of a batch that was refused, only the first copy is known to be there.
  if (call->result && count > 1) return NOTE(BATCH_COPIED);
  for (size_t index = 0; copies && index < count; index++) NOTE_WITH(copies + index * BATCH_OP_BYTES, BATCH_OP_BYTES, BATCH_COPIED);
}

// PTX shows which parameters a kernel fetches through. A binary image has a zero in its first bytes.
void note_module(const struct call *call, handle module, const char *image) {
  NOTE_WITH(image, strstr(image, ".entry") ? strlen(image) : 0, MODULE_LOADED, module);
}
