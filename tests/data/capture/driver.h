// The driver API without NVIDIA's header. A program finds the driver through the linker, through
// dlsym (-DDLSYM), or as the runtime does (-DRUNTIME).
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef uint64_t handle;
typedef struct { unsigned kind; handle memory; unsigned format, channels; size_t width, height, pitch; int rest[24]; } Resource;
typedef struct { unsigned address[3], filter, flags, anisotropy, mip_filter; float bias, clamp[2], border[4]; int rest[12]; } Sampler;
typedef struct { size_t width, height, depth; unsigned format, channels, flags; } Array;
typedef struct { size_t place[4]; unsigned kind; const void *host; handle device, array, reserved; size_t pitch, height; } Side;
typedef struct { Side from, to; size_t row_bytes, height, depth; } Copy;
enum { FLOAT = 0x20, WRAP = 0, CLAMP = 1, BORDER = 3, NORMALIZED = 2, NO_FILTER = 0, LINEAR_FILTER = 1 };

#if defined(RUNTIME)
static void *find(const char *name, const char *symbol) {
  int (*get)(const char *, void **, int, uint64_t, int *) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
  void *found;
  get("cuGetProcAddress", (void **)&get, 12000, 0, NULL);
  get(name, &found, 13000, 2, NULL);
  return found;
}
#elif defined(DLSYM)
static void *find(const char *name, const char *symbol) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol); }
#endif

#if defined(RUNTIME) || defined(DLSYM)
#define TRY(name, suffix, ...) ({ static int (*found)(); (found ?: (found = find(#name, #name #suffix)))(__VA_ARGS__); })
#else
#define TRY(name, suffix, ...) ({ extern int name##suffix(); name##suffix(__VA_ARGS__); })
#endif
#define CU(name, ...) ({ int code = TRY(name, __VA_ARGS__); if (code) printf(#name " returned %d\n", code), exit(9); })
#define IS(scene) !strcmp(arguments[1], scene)
