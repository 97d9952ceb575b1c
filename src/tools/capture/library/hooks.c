// Gets between a program and its driver, whichever way it finds the driver's functions: through
// the linker, through dlsym, or through cuGetProcAddress.
#include "capture.h"
#include <errno.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define UNWRAP(...) __VA_ARGS__
#define COUNT(array) (sizeof(array) / sizeof *(array))

// The newest CUDA whose signatures CALLS below was checked against.
enum { KNOWN_VERSION = 13000, PER_THREAD_FLAG = 2 };

struct flat_array {
  size_t width, height;
  uint32_t format, channels;
};
struct launch_config {
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
};

// In the _ptsz functions, stream 0 is the thread's own.
#define STREAM(given) (!(given) && route->per_thread ? STREAM_PER_THREAD : (given))
#define OK(statement) if (!result) statement
#define SET(field, value) OK(reference_set(t, offsetof(struct descriptors, field), value, sizeof ((struct descriptors *)0)->field))
#define BIND(...) OK(reference_bound(t, (struct resource){__VA_ARGS__}))
#define GRID unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned bytes
// A capture is over unless the call itself was wrong. These codes are INVALIDATED and UNJOINED.
#define ENDED(result) (!(result) || (result) == 901 || (result) == 904)

// Name, suffix, the version that brought this signature, parameters, arguments, and what to do
// before and after the call. The newer of two signatures comes first.
#define STREAM_CALLS(X)                                                                                      \
  X(cuLaunchKernel, , 4000, (handle f, GRID, void *s, void **p, void **extra),                               \
    (f, gx, gy, gz, bx, by, bz, bytes, s, p, extra), launching(f, STREAM(s), p, extra), )                    \
  X(cuLaunchCooperativeKernel, , 9000, (handle f, GRID, void *s, void **p),                                  \
    (f, gx, gy, gz, bx, by, bz, bytes, s, p), launching(f, STREAM(s), p, NULL), )                            \
  X(cuLaunchKernelEx, , 11060, (const struct launch_config *c, handle f, void **p, void **extra),            \
    (c, f, p, extra), if (c) launching(f, STREAM(c->stream), p, extra), )                                    \
  X(cuGraphLaunch, , 10000, (handle graph, void *s), (graph, s),                                             \
    at_graph_launch(STREAM(s), 0), OK(at_graph_launch(STREAM(s), 1)))                                        \
  X(cuStreamBeginCapture, _v2, 10010, (void *s, int mode), (s, mode),                                        \
    count_captures(1), if (result) count_captures(-1))                                                       \
  X(cuStreamBeginCaptureToGraph, , 12030, (void *s, handle graph, void *nodes, void *edges, size_t n, int mode), \
    (s, graph, nodes, edges, n, mode), count_captures(1), if (result) count_captures(-1))                    \
  X(cuStreamEndCapture, , 10000, (void *s, handle *graph), (s, graph), , if (ENDED(result)) count_captures(-1)) \
  X(cuMemFreeAsync, , 11020, (handle p, void *s), (p, s), releasing(OF_MEMORY, p), )                         \
  X(cuGraphicsUnmapResources, , 3000, (unsigned n, handle *all, void *s), (n, all, s), graphics_unmapping(), )

#define CALLS(X)                                                                                             \
  STREAM_CALLS(X)                                                                                            \
  X(cuGetProcAddress, _v2, 12000, (const char *name, void **found, int version, uint64_t flags, int *status), \
    (name, found, version, flags, status), , OK(replace(route, 1, name, found, version, flags)))             \
  X(cuGetProcAddress, , 11030, (const char *name, void **found, int version, uint64_t flags),                \
    (name, found, version, flags), , OK(replace(route, 0, name, found, version, flags)))                     \
  X(cuTexObjectCreate, , 5000, (handle *t, const struct resource *r, const struct sampler *s, const struct view *v), \
    (t, r, s, v), , object_created(result, t, r, s, v))                                                      \
  X(cuTexObjectDestroy, , 5000, (handle t), (t), releasing(OF_OBJECT, t), )                                  \
  X(cuArrayDestroy, , 2000, (handle a), (a), releasing(OF_ARRAY, a), )                                       \
  X(cuMipmappedArrayDestroy, , 5000, (handle a), (a), releasing(OF_MIPMAP, a), )                             \
  X(cuMemFree, _v2, 3020, (handle p), (p), releasing(OF_MEMORY, p), )                                        \
  X(cuMemFreeHost, , 2000, (handle p), (p), releasing(OF_MEMORY, p), )                                       \
  X(cuMemUnmap, , 10020, (handle p, size_t bytes), (p, bytes), releasing(OF_MEMORY, p), )                    \
  X(cuModuleUnload, , 2000, (handle m), (m), releasing(OF_MODULE, m), )                                      \
  X(cuCtxDestroy, _v2, 4000, (handle c), (c), if (c) releasing(OF_CONTEXT, c), )                             \
  X(cuDevicePrimaryCtxReset, _v2, 11000, (int d), (d), releasing(OF_DEVICE, (handle)d), )                    \
  X(cuDevicePrimaryCtxReset, , 7000, (int d), (d), releasing(OF_DEVICE, (handle)d), )                        \
  X(cuDevicePrimaryCtxRelease, _v2, 11000, (int d), (d), , OK(primary_context_released(d)))                  \
  X(cuDevicePrimaryCtxRelease, , 7000, (int d), (d), , OK(primary_context_released(d)))                      \
  X(cuModuleGetTexRef, , 2000, (handle *t, handle m, const char *name), (t, m, name), , OK(reference_found(*t, m))) \
  X(cuTexRefSetArray, , 2000, (handle t, handle a, unsigned flags), (t, a, flags), , BIND(.kind = ARRAY, .handle = a)) \
  X(cuTexRefSetMipmappedArray, , 5000, (handle t, handle a, unsigned flags), (t, a, flags), ,                \
    BIND(.kind = MIPMAPPED, .handle = a))                                                                    \
  X(cuTexRefSetAddress, _v2, 3020, (size_t *offset, handle t, handle p, size_t bytes), (offset, t, p, bytes), , \
    BIND(.kind = LINEAR, .handle = p, .width = bytes))                                                       \
  X(cuTexRefSetAddress2D, _v3, 4010, (handle t, const struct flat_array *a, handle p, size_t pitch), (t, a, p, pitch), , \
    BIND(.kind = PITCH2D, .handle = p, .format = a->format, .channels = a->channels, .width = a->width,      \
         .height = a->height, .pitch = pitch))                                                               \
  X(cuTexRefSetFormat, , 2000, (handle t, int format, int channels), (t, format, channels), ,                \
    SET(resource.format, &format); SET(resource.channels, &channels))                                        \
  X(cuTexRefSetAddressMode, , 2000, (handle t, int axis, int mode), (t, axis, mode), ,                       \
    if (axis >= 0 && axis < 3) SET(sampler.address[axis], &mode))                                            \
  X(cuTexRefSetFilterMode, , 2000, (handle t, int mode), (t, mode), , SET(sampler.filter, &mode))            \
  X(cuTexRefSetFlags, , 2000, (handle t, unsigned flags), (t, flags), , SET(sampler.flags, &flags))          \
  X(cuTexRefSetMipmapFilterMode, , 5000, (handle t, int mode), (t, mode), , SET(sampler.mip_filter, &mode))  \
  X(cuTexRefSetMipmapLevelBias, , 5000, (handle t, float bias), (t, bias), , SET(sampler.bias, &bias))       \
  X(cuTexRefSetMipmapLevelClamp, , 5000, (handle t, float least, float most), (t, least, most), ,            \
    SET(sampler.clamp[0], &least); SET(sampler.clamp[1], &most))                                             \
  X(cuTexRefSetMaxAnisotropy, , 5000, (handle t, unsigned ratio), (t, ratio), , SET(sampler.anisotropy, &ratio)) \
  X(cuTexRefSetBorderColor, , 8000, (handle t, float *color), (t, color), , SET(sampler.border, color))

// One name can stand for several functions: the two default streams have one each, a lookup need
// not give the exported one, and drivers may be layered. So each hook has several routes, and each
// route ends at exactly the function that the program would have got. The first two are the linker's.
enum { ROUTES = 8, LINKED_ROUTES = 2 };
struct route {
  void *real;
  int per_thread;
};

struct driver driver;
// Set while a hook runs, so that a driver's calls to itself pass straight through.
static __thread int inside __attribute__((tls_model("initial-exec")));

typedef void *lookup(void *, const char *);
static lookup *real_dlsym(void) {
  static lookup *found;
  if (!found) found = (lookup *)dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
  return found;
}

static int is_ours(void *function) {
  Dl_info own, other;
  return dladdr((void *)is_ours, &own) && dladdr(function, &other) && own.dli_fbase == other.dli_fbase;
}

// Takes the library's own calls from the driver that has this function. The lookups take the
// loader's lock, so they must not be made under ours.
static void meet_driver(void *function) {
  static int met;
  Dl_info place;
  if (__atomic_load_n(&met, __ATOMIC_ACQUIRE)) return;
  void *library = dladdr(function, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
#define FIND(name, ...) driver.name = (int (*)(__VA_ARGS__))real_dlsym()(library, #name);
  if (library) {
    DRIVER_FUNCTIONS(FIND)
  }
  dlerror();
  __atomic_store_n(&met, 1, __ATOMIC_RELEASE);
}

// RTLD_NEXT cannot see a driver that came with a module loaded as RTLD_LOCAL, as Python's are.
static void *linked(const char *symbol) {
  void *found = real_dlsym()(RTLD_NEXT, symbol);
  void *library = found ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library) found = real_dlsym()(library, symbol);
  dlerror();
  return found;
}

static void replace(const struct route *, int has_status, const char *name, void **found, int version, uint64_t flags);

#define THUNK(number, id, parameters, arguments) \
  static int id##_##number parameters { return id##_hook(&id##_routes[number], UNWRAP arguments); }
#define HOOK(id, parameters, arguments, before, after)                                          \
  static struct route id##_routes[ROUTES] = {[1] = {.per_thread = 1}};                          \
  static int id##_hook(const struct route *route, UNWRAP parameters) {                          \
    int(*real) parameters = (int(*) parameters)route->real;                                     \
    if (inside || !real) return real ? real arguments : NOT_FOUND;                              \
    int saved_errno = errno;                                                                    \
    inside = 1;                                                                                 \
    open_log();                                                                                 \
    meet_driver(route->real);                                                                   \
    if (shared) { before; }                                                                     \
    int result = real arguments;                                                                \
    if (shared) { after; }                                                                      \
    inside = 0;                                                                                 \
    errno = saved_errno;                                                                        \
    return result;                                                                              \
  }                                                                                             \
  THUNK(2, id, parameters, arguments) THUNK(3, id, parameters, arguments)                       \
  THUNK(4, id, parameters, arguments) THUNK(5, id, parameters, arguments)                       \
  THUNK(6, id, parameters, arguments) THUNK(7, id, parameters, arguments)
#define EXPORT(symbol, number, id, parameters, arguments)                                       \
  EXPORTED int symbol parameters {                                                              \
    if (!id##_routes[number].real) id##_routes[number].real = linked(#symbol);                  \
    return id##_hook(&id##_routes[number], UNWRAP arguments);                                   \
  }

#define DEFINE(name, suffix, since, parameters, arguments, before, after) \
  HOOK(name##suffix, parameters, arguments, before, after)                \
  EXPORT(name##suffix, 0, name##suffix, parameters, arguments)
#define DEFINE_PER_THREAD(name, suffix, since, parameters, arguments, ...) \
  EXPORT(name##suffix##_ptsz, 1, name##suffix, parameters, arguments)
CALLS(DEFINE)
STREAM_CALLS(DEFINE_PER_THREAD)

#define THUNKS(id) (void *)id##_2, (void *)id##_3, (void *)id##_4, (void *)id##_5, (void *)id##_6, (void *)id##_7
#define ROW(name, suffix, since, ...) {#name, #name #suffix, since, name##suffix##_routes, {NULL, NULL, THUNKS(name##suffix)}},
static const struct hook {
  const char *name, *symbol;
  int since;
  struct route *routes;
  void *thunks[ROUTES];
} hooks[] = {CALLS(ROW)};

static void *unhooked(void *real) {
  open_log();
  if (shared) __atomic_add_fetch(&shared->unhooked, 1, __ATOMIC_RELAXED);
  return real;
}

// The function to hand out in place of a real one. Even routes are for the legacy default stream.
static void *route_to(const struct hook *hook, void *real, int per_thread) {
  if (is_ours(real)) return real;
  for (int number = LINKED_ROUTES + per_thread; number < ROUTES; number += 2) {
    struct route *route = &hook->routes[number];
    void *taken = NULL;
    route->per_thread = per_thread;
    if (__atomic_compare_exchange_n(&route->real, &taken, real, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) || taken == real)
      return hook->thunks[number];
  }
  return unhooked(real);
}

static void replace(const struct route *route, int has_status, const char *name, void **found, int version, uint64_t flags) {
  if (!name || !found || !*found) return;
  for (const struct hook *hook = hooks; hook < hooks + COUNT(hooks); hook++) {
    if (strcmp(name, hook->name) || version < hook->since) continue;
    // A later CUDA may change a signature, and then gives another function than the known one.
    void *known = *found;
    if (version > KNOWN_VERSION && has_status)
      ((int (*)(const char *, void **, int, uint64_t, int *))route->real)(name, &known, KNOWN_VERSION, flags, NULL);
    else if (version > KNOWN_VERSION)
      ((int (*)(const char *, void **, int, uint64_t))route->real)(name, &known, KNOWN_VERSION, flags);
    *found = known == *found ? route_to(hook, known, !!(flags & PER_THREAD_FLAG)) : unhooked(*found);
    return;
  }
}

static __attribute__((noinline)) void *driver_symbol(void *library, const char *symbol) {
  void *real = real_dlsym()(library, symbol);
  for (const struct hook *hook = hooks; real && hook < hooks + COUNT(hooks); hook++) {
    size_t length = strlen(hook->symbol);
    if (strncmp(symbol, hook->symbol, length)) continue;
    if (!symbol[length] || !strcmp(symbol + length, "_ptsz")) return route_to(hook, real, symbol[length] != 0);
  }
  return real;
}

// RTLD_NEXT and RTLD_DEFAULT depend on who asks, which dlsym learns from its return address. So
// the last line must compile to a jump, and build.rs asks for that. Both find the exports above.
EXPORTED void *dlsym(void *library, const char *symbol) {
  if (library != RTLD_NEXT && library != RTLD_DEFAULT && symbol[0] == 'c' && symbol[1] == 'u')
    return driver_symbol(library, symbol);
  return real_dlsym()(library, symbol);
}

static __attribute__((constructor)) void start(void) {
  int saved_errno = errno;
  open_log();
  watch_forks();
  errno = saved_errno;
}
