// What the parts of the preloaded library share. It needs no CUDA header, so that texfuzz builds
// without a toolkit.
#define _GNU_SOURCE
#include "log.h"
#include <dlfcn.h>
#include <pthread.h>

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
#define STREAM_LEGACY ((void *)1)
#define STREAM_PER_THREAD ((void *)2)

// Arguments are passed on unchanged, so a handle of any kind is an integer here.
typedef uint64_t handle;

// The driver's functions that the library calls itself. Any may be missing.
#define DRIVER_FUNCTIONS(X)                                             \
  X(cuArray3DGetDescriptor_v2, struct array *, handle)                  \
  X(cuMipmappedArrayGetLevel, handle *, handle, unsigned)               \
  X(cuMemGetAddressRange_v2, handle *, size_t *, handle)                \
  X(cuMemHostGetDevicePointer_v2, handle *, handle, unsigned)           \
  X(cuMemcpy3DAsync_v2, const void *, void *)                           \
  X(cuStreamSynchronize, void *)                                        \
  X(cuStreamIsCapturing, void *, int *)                                 \
  X(cuStreamGetCtx, void *, handle *)                                   \
  X(cuStreamGetCtx_v2, void *, handle *, handle *)                      \
  X(cuEventCreate, handle *, unsigned)                                  \
  X(cuEventRecord, handle, void *)                                      \
  X(cuEventQuery, handle)                                               \
  X(cuEventDestroy_v2, handle)                                          \
  X(cuCtxGetCurrent, handle *)                                          \
  X(cuCtxSetCurrent, handle)                                            \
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

// journal.c
extern struct log *shared;
extern char folder[];
void open_log(void);
void join_after_fork(void);
void note_start(const char *driver_path);

// The program's call that a hook is in.
struct call {
  const char *name;
  int result;
  void *stream;
  enum timing timing;
};
// CUDA_MEMCPY2D
struct flat_side {
  size_t x, y;
  uint32_t memory;
  const void *host;
  handle device, array;
  size_t pitch;
};
struct flat_copy {
  struct flat_side from, to;
  size_t row_bytes, rows;
};
void note(const struct call *, enum kind, const uint64_t numbers[4], const void *details, size_t bytes);
// Notes a call with up to four numbers, in a function that has a `call`.
#define NOTE_WITH(details, bytes, kind, ...) note(call, kind, (uint64_t[4]){__VA_ARGS__}, details, bytes)
#define NOTE(...) NOTE_WITH(NULL, 0, __VA_ARGS__)
void note_flat_copy(const struct call *, const struct flat_copy *);
void note_batch(const struct call *, const char *copies, size_t count);
void note_module(const struct call *, handle module, const char *image);

// owners.c
enum { OWNERS = 4 };
// Stands among the owners of an array that came from a call which is not watched.
#define UNKNOWN_OWNER UINT64_MAX
struct origin {
  // An array or a pointer, then what it is a part of, and so on. Releasing any of them ends it.
  handle owners[OWNERS];
  int is_known, is_level, is_unbacked;
  uint32_t whole_format, plane;
};
void owners_after_fork(void);
void array_made(const struct call *, const handle *array, struct array shape, int is_mipmapped, unsigned levels);
void part_given(handle part, size_t bytes, handle whole, int is_level);
void plane_given(handle part, handle whole, unsigned plane);
void forget_part(handle part);
struct origin origin_of(handle array_or_pointer);

// textures.c
struct texture {
  // A reference ends with its module, or with the library that has the module.
  handle handle, module, library;
  struct origin origin;
  uint64_t context;
  int device, is_reference, freed, in_graph;
  // A reference has none from a change until its next launch.
  struct record *record;
  struct descriptors *pending;
};
void watch_forks(void);
int any_alive(void);
void object_created(const struct call *, const handle *, const struct resource *, const struct sampler *, const struct view *);
void surface_created(const struct call *, const handle *, const struct resource *);
void mapped_again(handle part, handle resource);
enum release { OF_OBJECT, OF_OWNER, OF_RANGE, OF_CONTEXT, OF_DEVICE };
void releasing(enum release, handle, size_t bytes);
void releasing_allocation(handle pointer);
void releasing_host_memory(handle pointer);
void primary_context_released(const struct call *, int device);
void reference_found(handle reference, handle module);
void reference_set(handle reference, size_t offset, const void *value, size_t bytes);
void reference_bound(const struct call *, handle reference, struct resource);

// launches.c
// When a texture's texels are wanted, and the stream that gives them.
struct occasion {
  void *stream;
  // The stream's, if it is not the current one.
  handle context;
  uint64_t launch;
  uint32_t after_graph;
  const char *kernel;
};
enum { MOST_WORDS = 512 };
struct launch {
  struct occasion occasion;
  uint64_t context;
  size_t count;
  struct word words[MOST_WORDS];
};
extern uint64_t launches;
uint64_t identity(handle context);
void handle_issued(handle);
void launching(struct launch *, const struct call *, handle function, void **parameters, void **extra);
void launched(struct launch *, const struct call *, handle function);
// In textures.c.
void look_before_launch(const struct launch *, int is_graph, int is_only_recorded);

// texels.c
// A texture whose texels one thread is about to copy.
struct look {
  struct texture texture;
  enum moment moment;
  int is_cancelled, is_in_driver;
  struct look *next, *next_of_thread;
};
// It guards the textures, their records and the looks. No thread holds it while it waits for the
// device or writes a file.
extern pthread_mutex_t lock;
extern struct look *looks;
void looks_after_fork(void);
void plan_look(struct look **planned, const struct texture *, enum moment);
void take_looks(struct look *planned, const struct occasion *);
void wait_for_cancelled_looks(void);
void count_captures(int change);
int is_captured(void *stream);
