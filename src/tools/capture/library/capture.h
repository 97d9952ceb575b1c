// What the parts of the preloaded library share. It needs no CUDA header, so that texfuzz builds
// without a toolkit.
#define _GNU_SOURCE
#include "log.h"
#include <dlfcn.h>

// glibc 2.34 gave these a new version. The first one loads with any C library that CUDA supports.
#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif
#define OLDEST(name) __asm__(".symver " #name "," #name "@" FIRST_GLIBC)
OLDEST(dladdr);
OLDEST(dlerror);
OLDEST(dlopen);
OLDEST(dlvsym);

enum { INVALID_HANDLE = 400, NOT_FOUND = 500, NOT_READY = 600 };
#define STREAM_PER_THREAD ((void *)2)

// Arguments are passed on unchanged, so a handle of any kind is an integer here.
typedef uint64_t handle;

// The driver's functions that the library calls itself. Any may be missing.
#define DRIVER_FUNCTIONS(X)                                             \
  X(cuArray3DGetDescriptor_v2, struct array *, handle)                  \
  X(cuMipmappedArrayGetLevel, handle *, handle, unsigned)               \
  X(cuMemGetAddressRange_v2, handle *, size_t *, handle)                \
  X(cuMemcpy3DAsync_v2, const void *, void *)                           \
  X(cuStreamSynchronize, void *)                                        \
  X(cuStreamIsCapturing, void *, int *)                                 \
  X(cuEventCreate, handle *, unsigned)                                  \
  X(cuEventRecord, handle, void *)                                      \
  X(cuEventQuery, handle)                                               \
  X(cuEventDestroy_v2, handle)                                          \
  X(cuCtxGetCurrent, handle *)                                          \
  X(cuCtxGetId, handle, uint64_t *)                                     \
  X(cuCtxGetDevice, int *)                                              \
  X(cuDevicePrimaryCtxGetState, int, unsigned *, int *)                 \
  X(cuFuncGetParamInfo, handle, size_t, size_t *, size_t *)             \
  X(cuKernelGetParamInfo, handle, size_t, size_t *, size_t *)           \
  X(cuFuncGetName, const char **, handle)                               \
  X(cuKernelGetName, const char **, handle)                             \
  X(cuTexRefGetAddressMode, uint32_t *, handle, int)                    \
  X(cuTexRefGetFilterMode, uint32_t *, handle)                          \
  X(cuTexRefGetFormat, uint32_t *, uint32_t *, handle)                  \
  X(cuTexRefGetFlags, uint32_t *, handle)

#define POINTER(name, ...) int (*name)(__VA_ARGS__);
extern struct driver { DRIVER_FUNCTIONS(POINTER) } driver;
#define CALL(name, ...) (driver.name ? driver.name(__VA_ARGS__) : NOT_FOUND)

// texels.c
struct occasion {
  enum moment moment;
  void *stream;
  uint64_t launch, after_graph;
  handle function;
  int is_kernel;
};
extern struct log *shared;
// How many streams of this process are being captured into graphs.
extern int captures;
void open_log(void);
int is_captured(void *stream);
void look_at_texels(struct record *, const struct occasion *);

// textures.c
void watch_forks(void);
void object_created(int result, const handle *, const struct resource *, const struct sampler *, const struct view *);
void launching(handle function, void *stream, void **parameters, void **extra);
void at_graph_launch(void *stream, int after);
void count_captures(int change);
enum release { OF_OBJECT, OF_ARRAY, OF_MIPMAP, OF_MEMORY, OF_MODULE, OF_CONTEXT, OF_DEVICE };
void releasing(enum release, handle);
void primary_context_released(int device);
void graphics_unmapping(void);

void reference_found(handle reference, handle module);
void reference_set(handle reference, size_t offset, const void *value, size_t bytes);
void reference_bound(handle reference, struct resource);
