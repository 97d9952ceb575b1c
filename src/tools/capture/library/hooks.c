// Gets between a program and its driver, whichever way it finds the driver's functions: through
// the linker, through dlsym, or through cuGetProcAddress.
#include "calls.h"
#include <errno.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define UNWRAP(...) __VA_ARGS__
#define COUNT(array) (sizeof(array) / sizeof *(array))

// The newest CUDA whose signatures calls.h was checked against.
enum { KNOWN_VERSION = 13000, PER_THREAD_FLAG = 2 };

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
  static const char *path = "";
  Dl_info place;
  if (__atomic_load_n(&met, __ATOMIC_ACQUIRE)) return note_start(path);
  void *library = dladdr(function, &place) ? dlopen(path = place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
#define FIND(name, ...) driver.name = (int (*)(__VA_ARGS__))real_dlsym()(library, #name);
  if (library) {
    DRIVER_FUNCTIONS(FIND)
  }
  dlerror();
  __atomic_store_n(&met, 1, __ATOMIC_RELEASE);
  note_start(path);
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
#define HOOK(name, id, parameters, arguments, before, ...)                                      \
  static struct route id##_routes[ROUTES] = {[1] = {.per_thread = 1}};                          \
  static __attribute__((noinline)) int id##_hook(const struct route *route, UNWRAP parameters) { \
    int(*real) parameters = (int(*) parameters)route->real;                                     \
    if (inside || !real) return real ? real arguments : NOT_FOUND;                              \
    int saved_errno = errno;                                                                    \
    inside = 1;                                                                                 \
    open_log();                                                                                 \
    if (shared) meet_driver(route->real);                                                       \
    struct call call[1] = {{#name, 0, route->per_thread ? STREAM_PER_THREAD : STREAM_LEGACY, AT_ONCE}}; \
    int result;                                                                                 \
    if (shared) {                                                                               \
      before;                                                                                   \
      result = call->result = real arguments;                                                   \
      __VA_ARGS__;                                                                              \
    } else {                                                                                    \
      result = real arguments;                                                                  \
    }                                                                                           \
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

#define DEFINE(name, suffix, since, parameters, arguments, before, ...) \
  HOOK(name, name##suffix, parameters, arguments, before, __VA_ARGS__)          \
  EXPORT(name##suffix, 0, name##suffix, parameters, arguments)
#define DEFINE_PER_THREAD(name, suffix, since, parameters, arguments, ...) \
  EXPORT(name##suffix##_ptsz, 1, name##suffix, parameters, arguments)
#define DEFINE_IN_DEFAULT_STREAM(name, suffix, since, parameters, arguments, ...) \
  EXPORT(name##suffix##_ptds, 1, name##suffix, parameters, arguments)
CALLS(DEFINE)
STREAM_CALLS(DEFINE_PER_THREAD)
DEFAULT_STREAM_CALLS(DEFINE_IN_DEFAULT_STREAM)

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
    int may_differ = version > KNOWN_VERSION && hook->since != ANY_VERSION;
    if (may_differ && has_status)
      ((int (*)(const char *, void **, int, uint64_t, int *))route->real)(name, &known, KNOWN_VERSION, flags, NULL);
    else if (may_differ)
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
    const char *rest = symbol + length;
    if (!*rest || !strcmp(rest, "_ptsz") || !strcmp(rest, "_ptds")) return route_to(hook, real, *rest != 0);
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
