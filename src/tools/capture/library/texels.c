// Copies a texture's texels from the device into a file beside the log. The caller holds the lock.
#include "capture.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// After this many launches, a texture is looked at only when their number has doubled.
enum { FIRST_LOOKS = 32 };
enum { LAYERED = 0x01, CUBEMAP = 0x04, SPARSE = 0x40, DEFERRED_MAPPING = 0x80 };
enum { HOST = 1, DEVICE, IN_ARRAY };

// CUDA_MEMCPY3D
struct side {
  size_t x, y, z, level;
  uint32_t memory;
  void *host;
  handle device, array, reserved;
  size_t pitch, height;
};
struct copy {
  struct side from, to;
  size_t row_bytes, rows, slices;
};

struct log *shared;
int captures;
static char folder[PATH_MAX - 32];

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
  __atomic_add_fetch(&log->processes, 1, __ATOMIC_RELAXED);
  shared = log;
}

static size_t halved(size_t extent, uint32_t level) { return extent >> level ? extent >> level : 1; }

// The copy of one level into packed rows, without its two addresses. It is empty if the format is unknown.
static struct copy copy_of(const struct descriptors *given, uint32_t level) {
  const struct resource *resource = &given->resource;
  const struct array *array = &given->array;
  int is_array = resource->kind < LINEAR;
  uint32_t format = is_array ? array->format : resource->format, channels = is_array ? array->channels : resource->channels;
  size_t element = format < FORMATS && channels <= 4 ? shared->element_bytes[format][channels] : 0;
  struct copy copy = {.from.memory = is_array ? IN_ARRAY : DEVICE, .to.memory = HOST, .rows = 1, .slices = 1};
  if (!element) return copy;
  if (is_array) {
    size_t edge = shared->block_edge[format];
    copy.row_bytes = (halved(array->width, level) + edge - 1) / edge * element;
    copy.rows = (halved(array->height, level) + edge - 1) / edge;
    copy.slices = halved(array->depth, array->flags & (LAYERED | CUBEMAP) ? 0 : level);
  } else if (resource->kind == LINEAR) {
    copy.from.pitch = copy.row_bytes = resource->width / element * element;
  } else if (resource->width <= resource->pitch / element) {
    copy.row_bytes = resource->width * element, copy.rows = resource->height, copy.from.pitch = resource->pitch;
  }
  copy.to.pitch = copy.row_bytes;
  copy.to.height = copy.rows;
  if (!is_array) copy.from.height = copy.rows;
  return copy;
}

static uint32_t levels_of(const struct descriptors *given) { return given->levels ? given->levels : 1; }

static size_t bytes_of(const struct descriptors *given) {
  size_t bytes = 0;
  for (uint32_t level = 0; level < levels_of(given); level++) {
    struct copy copy = copy_of(given, level);
    bytes += copy.row_bytes * copy.rows * copy.slices;
  }
  return bytes;
}

int is_captured(void *stream) {
  int status = 0;
  return driver.cuStreamIsCapturing && (driver.cuStreamIsCapturing(stream, &status) || status);
}

// The stream's earlier work may itself be waiting for the launch that we hold up, as kernels that
// talk to one another do. So the wait has a limit, which shrinks each time that it is reached.
static int stays_busy(void *stream) {
  enum { DISABLE_TIMING = 2, LEAST_MICROSECONDS = 100000 };
  static unsigned patience = 10000000;
  handle event;
  if (!driver.cuEventQuery || CALL(cuEventCreate, &event, DISABLE_TIMING)) return 0;
  unsigned waited = 0;
  int busy = !CALL(cuEventRecord, event, stream);
  while (busy && (busy = driver.cuEventQuery(event) == NOT_READY) && waited < patience) {
    unsigned pause = 20 + waited / 16;
    usleep(pause);
    waited += pause;
  }
  (void)CALL(cuEventDestroy_v2, event);
  if (busy && patience / 4 >= LEAST_MICROSECONDS) patience /= 4;
  return busy;
}

// The copy goes into the launch's own stream, so it sees just what the kernel will see.
static int download(const struct descriptors *given, char *to, void *stream) {
  int result = 0;
  for (uint32_t level = 0; !result && level < levels_of(given); level++) {
    struct copy copy = copy_of(given, level);
    handle *source = given->resource.kind < LINEAR ? &copy.from.array : &copy.from.device;
    *source = given->resource.handle;
    if (given->resource.kind == MIPMAPPED) result = CALL(cuMipmappedArrayGetLevel, source, *source, level);
    copy.to.host = to;
    to += copy.row_bytes * copy.rows * copy.slices;
    if (!result) result = CALL(cuMemcpy3DAsync_v2, &copy, stream);
  }
  int waited = driver.cuStreamSynchronize ? driver.cuStreamSynchronize(stream) : 0;
  return result ? result : waited;
}

static uint64_t hash_of(const uint64_t *words, size_t count) {
  uint64_t hash = 0;
  for (size_t index = 0; index < count; index++) {
    hash = (hash ^ words[index]) * 0x9e3779b97f4a7c15u;
    hash ^= hash >> 32;
  }
  return hash;
}

static const char *path_of(const struct record *record, uint32_t version) {
  static char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%d-%u", folder, (int)(record - shared->records), version);
  return path;
}

static int is_written(const char *path, const char *bytes, size_t size) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file < 0) return 0;
  for (ssize_t written; size && (written = write(file, bytes, size)) > 0; size -= (size_t)written) bytes += written;
  if (close(file) || size) return unlink(path), 0;
  return 1;
}

static int64_t add_room(int64_t bytes) { return __atomic_add_fetch(&shared->room, bytes, __ATOMIC_RELAXED); }

// Texels from a better moment replace those from a worse one.
static enum obstacle keep(struct record *record, const struct occasion *occasion, const void *texels, size_t size) {
  uint64_t hash = hash_of(texels, (size + 7) / 8);
  for (; record->moment != occasion->moment && record->count; add_room((int64_t)size)) unlink(path_of(record, --record->count));
  record->moment = occasion->moment;
  for (uint32_t version = 0; version < record->count; version++)
    if (record->versions[version].hash == hash) return 0;
  if (add_room(-(int64_t)size) < 0) return add_room((int64_t)size), NO_ROOM;
  if (!is_written(path_of(record, record->count), texels, size)) return add_room((int64_t)size), NOT_WRITTEN;
  struct version *version = &record->versions[record->count];
  *version = (struct version){.hash = hash, .launch = occasion->launch, .after_graph = occasion->after_graph};
  const char *name = NULL;
  int (*get_name)(const char **, handle) = occasion->is_kernel ? driver.cuKernelGetName : driver.cuFuncGetName;
  if (occasion->function && get_name && !get_name(&name, occasion->function) && name)
    snprintf(version->kernel, sizeof version->kernel, "%s", name);
  __atomic_add_fetch(&record->count, 1, __ATOMIC_RELEASE);
  return 0;
}

static enum obstacle take(struct record *record, const struct occasion *occasion) {
  size_t size = bytes_of(&record->given);
  if (!size || record->given.array.flags & (SPARSE | DEFERRED_MAPPING)) return NOT_READABLE;
  if (size > shared->most_bytes) return TOO_LARGE;
  if (!record->count && add_room(0) < (int64_t)size) return NO_ROOM;
  // A wait or a copy during a capture would fail, and could spoil the program's graph.
  if (captures || is_captured(occasion->stream)) return CAPTURING;
  if (stays_busy(occasion->stream)) return BUSY;
  void *texels = calloc((size + 7) / 8, 8);
  if (!texels) return NOT_WRITTEN;
  int error = download(&record->given, texels, occasion->stream);
  if (error) record->error = (uint32_t)error;
  enum obstacle obstacle = error ? NOT_COPIED : keep(record, occasion, texels, size);
  free(texels);
  return obstacle;
}

void look_at_texels(struct record *record, const struct occasion *occasion) {
  if (occasion->moment < record->best_moment) return;
  if (occasion->moment > record->best_moment) record->chances = record->skipped = record->obstacle = 0;
  record->best_moment = occasion->moment;
  uint64_t chance = ++record->chances;
  int is_full = record->moment == occasion->moment && record->count == VERSIONS;
  if (is_full || (chance > FIRST_LOOKS && chance & (chance - 1))) {
    record->skipped++;
    return;
  }
  enum obstacle obstacle = take(record, occasion);
  if (obstacle) record->obstacle = obstacle;
}
