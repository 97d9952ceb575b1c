// A driver that wraps the simulator, with bugs that neither the simulator nor triage has a name for.
// The variable PLANTED lists the ones that are on.
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
  unsigned address[3], filter, flags, anisotropy, mip_filter;
  float bias, least_level, most_level, border[4];
  int reserved[12];
} Sampler;

typedef struct {
  unsigned kind;
  void *array;
} Resource;

typedef struct {
  size_t width, height, depth;
  unsigned format, channels, flags;
} Array;

enum { WRAP, CLAMP, MIRROR, BORDER };
enum { ARRAY = 0, LINEAR_FILTER = 1, LAYERED = 1, FLOAT = 0x20, NOT_SUPPORTED = 801 };

static int planted(const char *name) {
  const char *list = getenv("PLANTED");
  return list && strstr(list, name);
}

static void *simulated(const char *name) { return dlsym(RTLD_NEXT, name); }

static void misread(Sampler *it) {
  if (planted("sampler:half-bias")) it->bias /= 2;
  if (planted("sampler:whole-least-level")) it->least_level = floorf(it->least_level);
  if (planted("sampler:higher-most-level") && it->most_level > 0) it->most_level += 1;
  if (planted("sampler:low-anisotropy") && it->anisotropy > 4) it->anisotropy = 4;
  if (planted("sampler:blue-as-alpha")) it->border[3] = it->border[2];
  if (planted("sampler:positive-red")) it->border[0] = fabsf(it->border[0]);
  if (planted("sampler:y-wrap-as-border") && it->address[1] == WRAP) it->address[1] = BORDER;
  if (planted("sampler:z-mirror-as-x") && it->address[2] == MIRROR) it->address[2] = it->address[0];
}

static int is_one_float_texel(const Resource *resource) {
  int (*describe)(Array *, void *) = simulated("cuArray3DGetDescriptor_v2");
  Array array;
  if (resource->kind != ARRAY || describe(&array, resource->array)) return 0;
  return array.width == 1 && array.height == 0 && !(array.flags & LAYERED) && array.format == FLOAT;
}

int cuTexObjectCreate(uint64_t *object, const Resource *resource, const Sampler *given, const void *view) {
  static int (*next)(uint64_t *, const Resource *, const Sampler *, const void *);
  if (!next) next = simulated(__func__);
  Sampler sampler = *given;
  misread(&sampler);
  if (planted("one-texel-crash") && sampler.filter == LINEAR_FILTER && is_one_float_texel(resource)) abort();
  return next(object, resource, &sampler, view);
}

// The getter would report the changed settings, which is an easier finding than a wrong value.
int cuTexObjectGetTextureDesc(Sampler *sampler, uint64_t object) {
  int (*next)(Sampler *, uint64_t) = simulated(__func__);
  return planted("sampler:") ? NOT_SUPPORTED : next(sampler, object);
}

int cuTexRefSetAddressMode(void *reference, int axis, unsigned mode) {
  static int (*next)(void *, int, unsigned);
  static void *last_to_mirror;
  if (!next) next = simulated(__func__);
  // The reference that was last set to mirror on x loses its next change to wrap.
  if (planted("stale-mirror") && axis == 0) {
    if (mode == MIRROR) last_to_mirror = reference;
    if (mode == WRAP && reference == last_to_mirror) {
      last_to_mirror = NULL;
      return 0;
    }
  }
  return next(reference, axis, mode);
}

static size_t objects_destroyed;

int cuTexObjectDestroy(uint64_t object) {
  static int (*next)(uint64_t);
  if (!next) next = simulated(__func__);
  objects_destroyed++;
  return next(object);
}

// A neighbour allocates steadily. While texfuzz recreates objects they serve as its clock, so that a
// busy machine cannot spoil the steadiness. Otherwise it takes a byte every nanosecond.
int cuMemGetInfo_v2(size_t *free_bytes, size_t *total) {
  static size_t taken, last_call;
  int (*next)(size_t *, size_t *) = simulated(__func__);
  int result = next(free_bytes, total);
  struct timespec time;
  if (result == 0 && planted("neighbour") && clock_gettime(CLOCK_MONOTONIC, &time) == 0) {
    size_t now = time.tv_sec * (size_t)1000000000 + time.tv_nsec, room = (size_t)1 << 42;
    taken += objects_destroyed || !last_call ? 64 * objects_destroyed : now - last_call;
    objects_destroyed = 0;
    last_call = now;
    *total += room;
    *free_bytes += room - taken;
  }
  return result;
}
