// Copies a texture's texels from the device into a file beside the log.
//
// A look is planned under the lock and taken outside it. So a thread that waits for its stream
// holds up no other, whose launch may be the very thing that the stream waits for.
#include "capture.h"
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// After this many launches, or this many bytes, a texture is looked at only when the number of its
// launches has doubled. A larger one is not looked at before its first launch or its release.
enum { FIRST_LOOKS = 32, FIRST_BYTES = 64 << 20 };
enum { LAYERED = 0x01, CUBEMAP = 0x04, SPARSE = 0x40, DEFERRED_MAPPING = 0x80 };

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t left_driver = PTHREAD_COND_INITIALIZER;
struct look *looks;
// How many streams of this process are being captured into graphs.
static int captures;

void looks_after_fork(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  left_driver = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  looks = NULL;
  captures = 0;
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

static uint32_t levels_of(const struct descriptors *given) { return given->resource.kind == MIPMAPPED ? given->levels : 1; }

static size_t bytes_of(const struct descriptors *given) {
  size_t bytes = 0;
  for (uint32_t level = 0; level < levels_of(given); level++) {
    struct copy copy = copy_of(given, level);
    bytes += copy.row_bytes * copy.rows * copy.slices;
  }
  return bytes;
}

static int driver_says_captured(void *stream) {
  int status = 0;
  return driver.cuStreamIsCapturing && (driver.cuStreamIsCapturing(stream, &status) || status);
}

int is_captured(void *stream) { return __atomic_load_n(&captures, __ATOMIC_RELAXED) && driver_says_captured(stream); }

static void wait_for_looks(int only_cancelled) {
  for (struct look *look = looks; look;) {
    int must_wait = look->is_in_driver && (look->is_cancelled || !only_cancelled);
    if (must_wait) pthread_cond_wait(&left_driver, &lock);
    look = must_wait ? looks : look->next;
  }
}

// The caller holds the lock, and is about to release the memory that those looks read.
void wait_for_cancelled_looks(void) { wait_for_looks(1); }

// A wait or a copy during a capture would fail, and could spoil the program's graph.
void count_captures(int change) {
  pthread_mutex_lock(&lock);
  if (captures + change >= 0) __atomic_add_fetch(&captures, change, __ATOMIC_RELAXED);
  if (change > 0) wait_for_looks(0);
  pthread_mutex_unlock(&lock);
}

// Until leave_driver, no capture begins and the texture's memory stays. Only calls that have
// nothing to wait for are made in between.
static enum obstacle enter_driver(struct look *look) {
  pthread_mutex_lock(&lock);
  enum obstacle obstacle = look->is_cancelled ? TAKEN_AWAY : captures ? CAPTURING : 0;
  look->is_in_driver = !obstacle;
  pthread_mutex_unlock(&lock);
  return obstacle;
}

static void leave_driver(struct look *look) {
  pthread_mutex_lock(&lock);
  look->is_in_driver = 0;
  pthread_cond_broadcast(&left_driver);
  pthread_mutex_unlock(&lock);
}

// The stream's earlier work may itself be waiting for the launch that we hold up, as kernels that
// talk to one another do. So the wait has a limit, which shrinks each time that it is reached.
// It starts in the driver, and ends there unless it returns an obstacle.
static enum obstacle wait_for_stream(struct look *look, void *stream) {
  enum { DISABLE_TIMING = 2, LEAST_MICROSECONDS = 100000 };
  static unsigned patience = 10000000;
  handle event;
  if (!driver.cuEventQuery || CALL(cuEventCreate, &event, DISABLE_TIMING)) return 0;
  unsigned waited = 0, limit = look->moment < LAUNCH ? LEAST_MICROSECONDS : __atomic_load_n(&patience, __ATOMIC_RELAXED);
  enum obstacle obstacle = 0;
  int is_recorded = !CALL(cuEventRecord, event, stream);
  while (!obstacle && is_recorded && driver.cuEventQuery(event) == NOT_READY) {
    leave_driver(look);
    unsigned pause = 20 + waited / 16;
    usleep(pause);
    waited += pause;
    obstacle = waited < limit ? enter_driver(look) : BUSY;
  }
  // The release that cancelled the look may have ended the event's context too.
  if (obstacle != TAKEN_AWAY) (void)CALL(cuEventDestroy_v2, event);
  if (obstacle == BUSY && limit / 4 >= LEAST_MICROSECONDS) __atomic_store_n(&patience, limit / 4, __ATOMIC_RELAXED);
  return obstacle;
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

static const char *path_of(char path[PATH_MAX], const struct record *record, uint32_t moment, uint64_t hash) {
  snprintf(path, PATH_MAX, "%.*s/%d-%u-%" PRIx64, PATH_MAX - 64, folder, (int)(record - shared->records), moment, hash);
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

static struct version *version_with(struct record *record, uint64_t hash) {
  for (uint32_t index = 0; index < record->count; index++)
    if (record->versions[index].hash == hash) return &record->versions[index];
  return NULL;
}

// Texels from a better moment replace those from a worse one.
static enum obstacle keep(const struct look *look, const struct occasion *occasion, const void *texels, size_t size) {
  struct record *record = look->texture.record, worse = {.count = 0};
  uint64_t hash = hash_of(texels, (size + 7) / 8);
  char path[PATH_MAX];
  pthread_mutex_lock(&lock);
  if (record->moment < look->moment) {
    worse = *record;
    add_room((int64_t)(size * worse.count));
    record->count = 0, record->moment = look->moment;
  }
  int is_new = record->moment == look->moment && record->count < VERSIONS && !version_with(record, hash);
  int fits = is_new && add_room(-(int64_t)size) >= 0;
  if (fits) record->versions[record->count++] = (struct version){hash, occasion->launch, occasion->after_graph, 0};
  pthread_mutex_unlock(&lock);
  while (worse.count) unlink(path_of(path, record, worse.moment, worse.versions[--worse.count].hash));
  if (!is_new) return 0;
  if (!fits) return add_room((int64_t)size), NO_ROOM;
  if (!is_written(path_of(path, record, look->moment, hash), texels, size)) return NOT_WRITTEN;
  pthread_mutex_lock(&lock);
  struct version *version = record->moment == look->moment ? version_with(record, hash) : NULL;
  if (version) version->is_saved = 1;
  pthread_mutex_unlock(&lock);
  const struct call call[1] = {{.name = ""}};
  if (occasion->kernel)
    NOTE_WITH(occasion->kernel, strlen(occasion->kernel), TEXELS_SAVED, (uint64_t)(record - shared->records), occasion->launch);
  return 0;
}

static enum obstacle take(struct look *look, const struct occasion *occasion) {
  struct record *record = look->texture.record;
  enum obstacle obstacle = enter_driver(look);
  if (obstacle) return obstacle;
  // A later driver may have yet another call that begins a capture.
  if (driver_says_captured(occasion->stream)) return leave_driver(look), CAPTURING;
  if ((obstacle = wait_for_stream(look, occasion->stream))) return obstacle;
  size_t size = bytes_of(&record->given);
  void *texels = calloc((size + 7) / 8, 8);
  int error = texels ? download(&record->given, texels, occasion->stream) : 0;
  leave_driver(look);
  if (error) __atomic_store_n(&record->error, (uint32_t)error, __ATOMIC_RELAXED);
  obstacle = !texels ? NOT_WRITTEN : error ? NOT_COPIED : keep(look, occasion, texels, size);
  free(texels);
  return obstacle;
}

static enum obstacle foreseen(const struct record *record, size_t size) {
  if (!size || record->given.is_unbacked || record->given.array.flags & (SPARSE | DEFERRED_MAPPING)) return NOT_READABLE;
  if (size > shared->most_bytes) return TOO_LARGE;
  return !record->count && add_room(0) < (int64_t)size ? NO_ROOM : 0;
}

// The caller holds the lock.
void plan_look(struct look **planned, const struct texture *texture, enum moment moment) {
  struct record *record = texture->record;
  if (moment < record->best_moment) return;
  if (moment > record->best_moment) record->chances = record->skipped = record->obstacle = 0;
  record->best_moment = moment;
  uint64_t chance = ++record->chances;
  size_t size = bytes_of(&record->given);
  enum obstacle obstacle = foreseen(record, size);
  if (obstacle) {
    record->obstacle = obstacle;
    return;
  }
  int is_full = record->moment == moment && (record->count == VERSIONS || (record->count + 1) * size > shared->most_bytes);
  int is_due = (chance <= FIRST_LOOKS && chance * size <= FIRST_BYTES) || !(chance & (chance - 1));
  struct look *look = !is_full && is_due && (moment != CREATION || size <= FIRST_BYTES) ? malloc(sizeof *look) : NULL;
  if (!look) {
    record->skipped++;
    return;
  }
  *look = (struct look){.texture = *texture, .moment = moment, .next = looks, .next_of_thread = *planned};
  __atomic_store_n(&looks, *planned = look, __ATOMIC_RELAXED);
}

void take_looks(struct look *planned, const struct occasion *occasion) {
  handle current = 0;
  if (!planned) return;
  if (occasion->context) (void)CALL(cuCtxGetCurrent, &current), (void)CALL(cuCtxSetCurrent, occasion->context);
  // A stream that has outlasted our patience once is not waited for again.
  for (enum obstacle obstacle = 0; planned;) {
    struct look *look = planned, **link = &looks;
    if (obstacle != BUSY) obstacle = take(look, occasion);
    planned = look->next_of_thread;
    pthread_mutex_lock(&lock);
    if (obstacle && look->texture.record->best_moment == look->moment) look->texture.record->obstacle = obstacle;
    while (*link != look) link = &(*link)->next;
    __atomic_store_n(link, look->next, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
    free(look);
  }
  if (occasion->context) (void)CALL(cuCtxSetCurrent, current);
}
