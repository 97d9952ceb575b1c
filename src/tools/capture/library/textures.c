// Which textures are alive, and which of them a launch may read.
#include "capture.h"
#include <pthread.h>
#include <string.h>

struct texture {
  handle handle, module;
  uint64_t context;
  int device, is_reference, freed, passed, in_graph;
  // A reference has none from a change until its next launch.
  struct record *record;
  struct descriptors *pending;
};

enum { MOST_REFERENCES = 512 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct texture textures[RECORDS];
static int alive;
// A reference's settings so far. A slot is in use while is_reference is set.
static struct descriptors references[MOST_REFERENCES];
// The records that this process wrote, with a digest to compare first.
static struct { uint64_t digest; struct record *record; } own[RECORDS];
static int owned;
static uint64_t launches;
// A graphics API can take its arrays away without a call that names them.
static int has_foreign_arrays;

#define EACH(texture) for (struct texture *texture = textures; texture < textures + alive; texture++)

// A child cannot use its parent's contexts, and another thread may have held the lock.
static void forked(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  EACH(texture) if (texture->pending) texture->pending->is_reference = 0;
  alive = owned = captures = 0;
  launches = 0;
}

void watch_forks(void) { pthread_atfork(NULL, NULL, forked); }

static int any_alive(void) { return __atomic_load_n(&alive, __ATOMIC_RELAXED); }

static void *untracked(void) {
  __atomic_add_fetch(&shared->untracked, 1, __ATOMIC_RELAXED);
  return NULL;
}

// Each context numbers its objects from 1. An ID outlasts a reset, where the context's address does not change.
static uint64_t identity(handle context) {
  uint64_t id;
  if (!context && CALL(cuCtxGetCurrent, &context)) return 0;
  return context && !CALL(cuCtxGetId, context, &id) ? id : context;
}

static struct texture *track(handle name, struct record *record) {
  if (alive == RECORDS) return untracked();
  struct texture *texture = &textures[alive];
  *texture = (struct texture){.handle = name, .context = identity(0), .record = record};
  (void)CALL(cuCtxGetDevice, &texture->device);
  __atomic_store_n(&alive, alive + 1, __ATOMIC_RELAXED);
  return texture;
}

// Fills in what the resource's kind uses and no more: the rest of the union may be anything.
static void describe(struct descriptors *given, const struct resource *resource) {
  struct resource *to = &given->resource;
  handle array = resource->handle, level;
  to->kind = resource->kind, to->handle = resource->handle;
  if (to->kind >= LINEAR) to->format = resource->format, to->channels = resource->channels, to->width = resource->width;
  if (to->kind == PITCH2D) to->height = resource->height, to->pitch = resource->pitch;
  if (to->kind >= LINEAR || !array || given->refusal == INVALID_HANDLE) return;
  while (to->kind == MIPMAPPED && given->levels < 32 && !CALL(cuMipmappedArrayGetLevel, &level, to->handle, given->levels))
    if (!given->levels++) array = level;
  struct array found;
  if ((to->kind == MIPMAPPED && !given->levels) || CALL(cuArray3DGetDescriptor_v2, &found, array)) return;
  memcpy(&given->array, &found, offsetof(struct array, flags) + sizeof found.flags);
}

static struct record *record_of(const struct descriptors *given) {
  uint64_t digest = 0;
  for (size_t at = 0; at < sizeof *given; at++) digest = digest * 1099511628211u ^ ((const uint8_t *)given)[at];
  for (int index = 0; index < owned; index++) {
    struct record *record = own[index].record;
    if (own[index].digest == digest && !memcmp(&record->given, given, sizeof *given)) return record->made++, record;
  }
  uint64_t number = __atomic_fetch_add(&shared->claimed, 1, __ATOMIC_RELAXED);
  if (number >= RECORDS) return untracked();
  struct record *record = own[owned].record = &shared->records[number];
  own[owned++].digest = digest;
  memcpy(&record->given, given, sizeof *given);
  record->made = 1;
  __atomic_store_n(&record->ready, 1, __ATOMIC_RELEASE);
  return record;
}

void object_created(int result, const handle *object, const struct resource *resource, const struct sampler *sampler,
                    const struct view *view) {
  if (!object || !resource || !sampler) return;
  struct descriptors given;
  memset(&given, 0, sizeof given);
  given.refusal = (uint32_t)result;
  memcpy(&given.sampler, sampler, offsetof(struct sampler, reserved));
  if (view) {
    given.has_view = 1, given.view.format = view->format;
    memcpy(given.view.levels, view->levels, sizeof view->levels);
    memcpy(given.view.layers, view->layers, sizeof view->layers);
  }
  pthread_mutex_lock(&lock);
  describe(&given, resource);
  struct record *record = record_of(&given);
  if (record && !result && track(*object, record))
    look_at_texels(record, &(struct occasion){.moment = CREATION, .stream = STREAM_PER_THREAD});
  pthread_mutex_unlock(&lock);
}

static struct texture *reference_named(handle reference) {
  EACH(texture) if (texture->is_reference && texture->handle == reference) return texture;
  return NULL;
}

void reference_found(handle reference, handle module) {
  pthread_mutex_lock(&lock);
  struct descriptors *slot = references;
  while (slot < references + MOST_REFERENCES && slot->is_reference) slot++;
  struct texture *texture = NULL;
  if (!reference_named(reference)) texture = slot < references + MOST_REFERENCES ? track(reference, NULL) : untracked();
  if (texture) {
    texture->is_reference = 1, texture->module = module, texture->pending = slot;
    // Nothing is bound yet, and the first settings are the driver's choice.
    texture->freed = 1;
    *slot = (struct descriptors){.is_reference = 1};
    for (int axis = 0; axis < 3; axis++) (void)CALL(cuTexRefGetAddressMode, &slot->sampler.address[axis], reference, axis);
    (void)CALL(cuTexRefGetFilterMode, &slot->sampler.filter, reference);
    (void)CALL(cuTexRefGetFlags, &slot->sampler.flags, reference);
    (void)CALL(cuTexRefGetFormat, &slot->resource.format, &slot->resource.channels, reference);
  }
  pthread_mutex_unlock(&lock);
}

void reference_set(handle reference, size_t offset, const void *value, size_t bytes) {
  pthread_mutex_lock(&lock);
  struct texture *texture = reference_named(reference);
  if (texture) memcpy((char *)texture->pending + offset, value, bytes), texture->record = NULL;
  pthread_mutex_unlock(&lock);
}

void reference_bound(handle reference, struct resource resource) {
  pthread_mutex_lock(&lock);
  struct texture *texture = reference_named(reference);
  if (texture) {
    struct resource *bound = &texture->pending->resource;
    if (resource.kind != PITCH2D) resource.format = bound->format, resource.channels = bound->channels;
    *bound = resource;
    texture->record = NULL, texture->freed = !resource.handle;
  }
  pthread_mutex_unlock(&lock);
}

static const struct resource *resource_of(const struct texture *texture) {
  return texture->is_reference ? &texture->pending->resource : &texture->record->given.resource;
}

static void look(struct texture *texture, const struct occasion *occasion) {
  int is_array = resource_of(texture)->kind < LINEAR;
  if (texture->freed || (is_array && has_foreign_arrays && occasion->moment != PASSED)) return;
  if (!texture->record && occasion->moment >= LAUNCH) {
    struct descriptors given;
    memset(&given, 0, sizeof given);
    given.is_reference = 1, given.sampler = texture->pending->sampler;
    describe(&given, &texture->pending->resource);
    texture->record = record_of(&given);
    texture->freed = !texture->record;
  }
  if (texture->record) look_at_texels(texture->record, occasion);
}

// A handle may be a parameter, or a member of one.
static void find_handles(const char *bytes, size_t size) {
  for (size_t at = 0; bytes && at + sizeof(handle) <= size; at += sizeof(handle)) {
    handle word;
    memcpy(&word, bytes + at, sizeof word);
    EACH(texture) texture->passed |= texture->handle == word;
  }
}

// Returns whether the function is a CUkernel, which the runtime launches in place of a CUfunction.
// The sizes are not cached, since a stale one would read past the program's array.
static int read_parameters(handle function, void **parameters, void **extra) {
  enum { BUFFER_POINTER = 1, BUFFER_SIZE };
  size_t offset, size = 0;
  const char *buffer = NULL;
  for (; extra && extra[0]; extra += 2) {
    if (extra[0] == (void *)BUFFER_POINTER) buffer = extra[1];
    if (extra[0] == (void *)BUFFER_SIZE && extra[1]) size = *(size_t *)extra[1];
  }
  find_handles(buffer, size);
  int is_kernel = CALL(cuFuncGetParamInfo, function, 0, &offset, &size) == INVALID_HANDLE;
  int (*info)(handle, size_t, size_t *, size_t *) = is_kernel ? driver.cuKernelGetParamInfo : driver.cuFuncGetParamInfo;
  for (size_t index = 0; parameters && info && !info(function, index, &offset, &size); index++)
    find_handles(parameters[index], size);
  return is_kernel;
}

void launching(handle function, void *stream, void **parameters, void **extra) {
  struct occasion occasion = {.stream = stream, .function = function};
  occasion.launch = __atomic_add_fetch(&launches, 1, __ATOMIC_RELAXED);
  if (!any_alive() || !function) return;
  pthread_mutex_lock(&lock);
  uint64_t context = identity(0);
  int only_recorded = captures && is_captured(stream);
  occasion.is_kernel = read_parameters(function, parameters, extra);
  EACH(texture) {
    int passed = texture->passed;
    texture->passed = 0;
    if (texture->context != context) continue;
    if (passed && texture->freed && texture->record && !texture->record->launch_after_free)
      texture->record->launch_after_free = occasion.launch;
    occasion.moment = passed ? PASSED : LAUNCH;
    if (only_recorded) texture->in_graph |= passed;
    else look(texture, &occasion);
  }
  pthread_mutex_unlock(&lock);
}

// A graph may write the texels before its kernel reads them, or afterwards, so both ends are looked at.
void at_graph_launch(void *stream, int after) {
  struct occasion occasion = {.stream = stream, .after_graph = (uint64_t)after};
  occasion.launch = __atomic_add_fetch(&launches, !after, __ATOMIC_RELAXED);
  if (!any_alive()) return;
  pthread_mutex_lock(&lock);
  uint64_t context = identity(0);
  EACH(texture) {
    occasion.moment = texture->in_graph ? PASSED : LAUNCH;
    if (texture->context == context) look(texture, &occasion);
  }
  pthread_mutex_unlock(&lock);
}

// Under the lock, so that no capture begins during a copy.
void count_captures(int change) {
  pthread_mutex_lock(&lock);
  if (captures + change >= 0) captures += change;
  pthread_mutex_unlock(&lock);
}

void graphics_unmapping(void) {
  pthread_mutex_lock(&lock);
  has_foreign_arrays = 1;
  pthread_mutex_unlock(&lock);
}

static int is_level_of(handle array, handle mipmap) {
  handle level;
  for (unsigned number = 0; number < 32 && !CALL(cuMipmappedArrayGetLevel, &level, mipmap, number); number++)
    if (level == array) return 1;
  return 0;
}

// `bytes` is the size of an allocation that is released.
static int goes_with(const struct texture *texture, enum release kind, handle released, size_t bytes, uint64_t context) {
  const struct resource *resource = resource_of(texture);
  switch (kind) {
  case OF_OBJECT: return !texture->is_reference && texture->handle == released && texture->context == context;
  case OF_ARRAY: return resource->kind == ARRAY && resource->handle == released;
  case OF_MIPMAP:
    if (resource->kind == ARRAY) return !texture->freed && is_level_of(resource->handle, released);
    return resource->kind == MIPMAPPED && resource->handle == released;
  case OF_MEMORY: return resource->kind >= LINEAR && resource->handle - released < bytes;
  case OF_MODULE: return texture->module == released;
  case OF_CONTEXT: return texture->context == released;
  case OF_DEVICE: return (handle)texture->device == released;
  }
  return 0;
}

// The last chance to see the texels of a texture that no launch was seen to use. Afterwards its
// memory is never touched again.
void releasing(enum release kind, handle released) {
  if (!any_alive() || (!released && kind != OF_DEVICE)) return;
  handle base;
  size_t bytes;
  pthread_mutex_lock(&lock);
  if (kind != OF_MEMORY || CALL(cuMemGetAddressRange_v2, &base, &bytes, released) || base != released) bytes = 1;
  if (kind == OF_CONTEXT) released = identity(released);
  uint64_t context = identity(0);
  for (int index = alive; index-- > 0;) {
    struct texture *texture = &textures[index];
    if (!goes_with(texture, kind, released, bytes, context)) continue;
    if (kind < OF_MODULE && texture->context == context)
      look(texture, &(struct occasion){.moment = RELEASE, .stream = STREAM_PER_THREAD});
    texture->freed = 1;
    if (kind == OF_ARRAY || kind == OF_MIPMAP || kind == OF_MEMORY) continue;
    if (texture->pending) texture->pending->is_reference = 0;
    *texture = textures[alive - 1];
    __atomic_store_n(&alive, alive - 1, __ATOMIC_RELAXED);
  }
  pthread_mutex_unlock(&lock);
}

// Only the last release ends the context.
void primary_context_released(int device) {
  unsigned flags;
  int active;
  if (any_alive() && !CALL(cuDevicePrimaryCtxGetState, device, &flags, &active) && !active)
    releasing(OF_DEVICE, (handle)device);
}
