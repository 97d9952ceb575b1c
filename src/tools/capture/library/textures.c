// Which textures are alive, and which of them a launch may read.
#include "capture.h"
#include <string.h>

enum { MOST_REFERENCES = 512 };

static struct texture textures[RECORDS];
static int alive;
// A reference's settings so far. A slot is in use while is_reference is set.
static struct descriptors references[MOST_REFERENCES];
// The records that this process wrote, with a digest to compare first.
static struct { uint64_t digest; struct record *record; } own[RECORDS];
static int owned;

#define EACH(texture) for (struct texture *texture = textures; texture < textures + alive; texture++)

// A child cannot use its parent's contexts, and another thread may have held a lock.
static void forked(void) {
  join_after_fork();
  owners_after_fork();
  looks_after_fork();
  EACH(texture) if (texture->pending) texture->pending->is_reference = 0;
  alive = owned = 0;
  launches = 0;
}

void watch_forks(void) { pthread_atfork(NULL, NULL, forked); }

int any_alive(void) { return __atomic_load_n(&alive, __ATOMIC_RELAXED); }

static void *untracked(void) {
  __atomic_add_fetch(&shared->untracked, 1, __ATOMIC_RELAXED);
  return NULL;
}

static struct texture in_current_context(handle name) {
  struct texture texture = {.handle = name, .context = identity(0)};
  (void)CALL(cuCtxGetDevice, &texture.device);
  return texture;
}

static struct texture *track(struct texture texture) {
  if (alive == RECORDS) return untracked();
  textures[alive] = texture;
  return &textures[__atomic_fetch_add(&alive, 1, __ATOMIC_RELAXED)];
}

// Fills in what the resource's kind uses and no more: the rest of the union may be anything.
static struct origin describe(struct descriptors *given, const struct resource *resource) {
  struct resource *to = &given->resource;
  struct origin origin = origin_of(resource->handle);
  to->kind = resource->kind, to->handle = resource->handle;
  if (to->kind >= LINEAR) to->format = resource->format, to->channels = resource->channels, to->width = resource->width;
  if (to->kind == PITCH2D) to->height = resource->height, to->pitch = resource->pitch;
  // A call may have been refused because the handle is no array's, and asking about that could crash.
  if (to->kind >= LINEAR || !to->handle || (given->refusal && !origin.is_known)) return origin;
  if (!origin.is_known) origin.owners[1] = UNKNOWN_OWNER;
  given->is_level = (uint32_t)origin.is_level, given->is_unbacked = (uint32_t)origin.is_unbacked;
  given->whole_format = origin.whole_format, given->plane = origin.plane;
  handle array = to->handle, level;
  handle mipmap = to->kind == MIPMAPPED ? array : origin.is_level ? origin.owners[1] : 0;
  while (mipmap && given->levels < 32 && !CALL(cuMipmappedArrayGetLevel, &level, mipmap, given->levels))
    if (!given->levels++ && to->kind == MIPMAPPED) array = level;
  struct array found;
  if ((to->kind == MIPMAPPED && !given->levels) || CALL(cuArray3DGetDescriptor_v2, &found, array)) return origin;
  memcpy(&given->array, &found, offsetof(struct array, flags) + sizeof found.flags);
  return origin;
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

static void note_texture(const struct call *call, enum kind kind, const struct texture *texture, const struct descriptors *given) {
  NOTE_WITH(given, sizeof *given, kind, texture->handle, texture->context, (uint64_t)texture->device);
}

void object_created(const struct call *call, const handle *object, const struct resource *resource,
                    const struct sampler *sampler, const struct view *view) {
  if (!object || !resource || !sampler) return;
  struct descriptors given;
  memset(&given, 0, sizeof given);
  given.refusal = (uint32_t)call->result;
  memcpy(&given.sampler, sampler, offsetof(struct sampler, reserved));
  if (view) {
    given.has_view = 1, given.view.format = view->format;
    given.view.width = view->width, given.view.height = view->height, given.view.depth = view->depth;
    memcpy(given.view.levels, view->levels, sizeof view->levels);
    memcpy(given.view.layers, view->layers, sizeof view->layers);
  }
  struct texture texture = in_current_context(call->result ? 0 : *object);
  texture.origin = describe(&given, resource);
  note_texture(call, TEXTURE_MADE, &texture, &given);
  if (!call->result) handle_issued(*object);
  struct look *planned = NULL;
  pthread_mutex_lock(&lock);
  texture.record = record_of(&given);
  if (texture.record && !call->result && track(texture)) plan_look(&planned, &texture, CREATION);
  pthread_mutex_unlock(&lock);
  take_looks(planned, &(struct occasion){.stream = STREAM_PER_THREAD});
}

void surface_created(const struct call *call, const handle *surface, const struct resource *resource) {
  if (!surface || !resource) return;
  NOTE(SURFACE_MADE, call->result ? 0 : *surface, identity(0), resource->handle, resource->kind);
  if (!call->result) handle_issued(*surface);
}

static struct texture *reference_named(handle reference) {
  EACH(texture) if (texture->is_reference && texture->handle == reference) return texture;
  return NULL;
}

void reference_found(handle reference, handle module) {
  // Nothing is bound yet, and the first settings are the driver's choice.
  struct descriptors first = {.is_reference = 1};
  for (int axis = 0; axis < 3; axis++) (void)CALL(cuTexRefGetAddressMode, &first.sampler.address[axis], reference, axis);
  (void)CALL(cuTexRefGetFilterMode, &first.sampler.filter, reference);
  (void)CALL(cuTexRefGetFlags, &first.sampler.flags, reference);
  (void)CALL(cuTexRefGetFormat, &first.resource.format, &first.resource.channels, reference);
  struct texture texture = in_current_context(reference);
  texture.is_reference = texture.freed = 1;
  texture.module = module, texture.library = origin_of(module).owners[1];
  pthread_mutex_lock(&lock);
  texture.pending = references;
  while (texture.pending < references + MOST_REFERENCES && texture.pending->is_reference) texture.pending++;
  if (!reference_named(reference) && (texture.pending < references + MOST_REFERENCES ? track(texture) : untracked()))
    *texture.pending = first;
  pthread_mutex_unlock(&lock);
}

void reference_set(handle reference, size_t offset, const void *value, size_t bytes) {
  pthread_mutex_lock(&lock);
  struct texture *texture = reference_named(reference);
  if (texture) memcpy((char *)texture->pending + offset, value, bytes), texture->record = NULL;
  pthread_mutex_unlock(&lock);
}

void reference_bound(const struct call *call, handle reference, struct resource resource) {
  struct descriptors given;
  memset(&given, 0, sizeof given);
  given.is_reference = 1, given.refusal = (uint32_t)call->result;
  struct origin origin = describe(&given, &resource);
  pthread_mutex_lock(&lock);
  struct texture *texture = reference_named(reference), named = {.handle = reference};
  if (texture) {
    struct descriptors *pending = texture->pending;
    if (resource.kind != PITCH2D) given.resource.format = pending->resource.format, given.resource.channels = pending->resource.channels;
    given.sampler = pending->sampler;
    if (!call->result) {
      memcpy(pending, &given, sizeof given);
      texture->origin = origin, texture->record = NULL, texture->freed = !resource.handle;
    }
    named = *texture;
  }
  pthread_mutex_unlock(&lock);
  note_texture(call, BOUND, &named, &given);
}

// A reference's settings count once a launch meets them.
static void settle(struct texture *reference) {
  struct descriptors given;
  memcpy(&given, reference->pending, sizeof given);
  if (given.resource.kind < LINEAR) given.resource.format = given.resource.channels = 0;
  note_texture(&(struct call){.name = "a texture reference"}, TEXTURE_MADE, reference, &given);
  reference->record = record_of(&given);
  reference->freed = !reference->record;
}

void look_before_launch(const struct launch *launch, int is_graph, int is_only_recorded) {
  struct look *planned = NULL;
  pthread_mutex_lock(&lock);
  EACH(texture) {
    if (texture->context != launch->context || texture->freed) continue;
    int is_passed = is_graph && texture->in_graph;
    for (size_t word = 0; word < launch->count; word++) is_passed |= launch->words[word].value == texture->handle;
    if (!texture->record) settle(texture);
    if (is_only_recorded) texture->in_graph |= is_passed;
    else if (texture->record) plan_look(&planned, texture, is_passed ? PASSED : LAUNCH);
  }
  pthread_mutex_unlock(&lock);
  take_looks(planned, &launch->occasion);
}

// An object outlasts the unmapping of a graphics resource, and has its texels again when the same
// resource gives the same array or pointer.
void mapped_again(handle part, handle resource) {
  pthread_mutex_lock(&lock);
  EACH(texture) if (texture->origin.owners[0] == part && texture->origin.owners[1] == resource) texture->freed = 0;
  pthread_mutex_unlock(&lock);
}

// Whether the release takes the texture's memory away.
static int loses_memory(const struct texture *texture, enum release kind, handle released, size_t bytes) {
  const struct resource *resource = texture->record ? &texture->record->given.resource : &texture->pending->resource;
  size_t span = resource->kind == PITCH2D ? resource->pitch * resource->height : resource->width;
  switch (kind) {
  case OF_OBJECT: return 0;
  case OF_OWNER:
    for (int depth = 0; depth < OWNERS; depth++)
      if (texture->origin.owners[depth] == released) return 1;
    return 0;
  case OF_RANGE: return resource->kind >= LINEAR && (resource->handle - released < bytes || released - resource->handle < span);
  case OF_CONTEXT: return texture->context == released;
  case OF_DEVICE: return (handle)texture->device == released;
  }
  return 0;
}

// Whether the release ends the object or the reference itself.
static int ends(const struct texture *texture, enum release kind, handle released, uint64_t context) {
  if (kind == OF_OBJECT) return !texture->is_reference && texture->handle == released && texture->context == context;
  if (kind == OF_OWNER) return texture->module == released || texture->library == released;
  return kind != OF_RANGE && loses_memory(texture, kind, released, 0);
}

// The last chance to see the texels of a texture that no launch was seen to use. Afterwards its
// memory is never touched again.
void releasing(enum release kind, handle released, size_t bytes) {
  if ((!any_alive() && !__atomic_load_n(&looks, __ATOMIC_RELAXED)) || (!released && kind != OF_DEVICE)) return;
  if (kind == OF_CONTEXT) released = identity(released);
  uint64_t context = identity(0);
  struct look *planned = NULL;
  pthread_mutex_lock(&lock);
  EACH(texture) {
    int is_last_chance = kind < OF_CONTEXT && !texture->freed && texture->record && texture->context == context;
    if (is_last_chance && (ends(texture, kind, released, context) || loses_memory(texture, kind, released, bytes)))
      plan_look(&planned, texture, RELEASE);
  }
  pthread_mutex_unlock(&lock);
  take_looks(planned, &(struct occasion){.stream = STREAM_PER_THREAD});
  pthread_mutex_lock(&lock);
  for (int index = alive; index-- > 0;) {
    struct texture *texture = &textures[index];
    texture->freed |= loses_memory(texture, kind, released, bytes);
    if (!ends(texture, kind, released, context)) continue;
    if (texture->pending) texture->pending->is_reference = 0;
    *texture = textures[__atomic_sub_fetch(&alive, 1, __ATOMIC_RELAXED)];
  }
  for (struct look *look = looks; look; look = look->next) look->is_cancelled |= loses_memory(&look->texture, kind, released, bytes);
  wait_for_cancelled_looks();
  pthread_mutex_unlock(&lock);
}

void releasing_allocation(handle pointer) {
  handle base;
  size_t bytes;
  if (!any_alive() || !pointer || CALL(cuMemGetAddressRange_v2, &base, &bytes, pointer) || base != pointer) bytes = 1;
  releasing(OF_RANGE, pointer, bytes);
  forget_part(pointer);
}

// The device may know pinned memory by another address.
void releasing_host_memory(handle pointer) {
  handle on_device;
  releasing_allocation(any_alive() && pointer && !CALL(cuMemHostGetDevicePointer_v2, &on_device, pointer, 0) ? on_device : pointer);
}

// Only the last release ends the context.
void primary_context_released(const struct call *call, int device) {
  unsigned flags;
  int active;
  if (CALL(cuDevicePrimaryCtxGetState, device, &flags, &active) || active) return;
  releasing(OF_DEVICE, (handle)device, 0);
  NOTE(CONTEXT_ENDED);
}
