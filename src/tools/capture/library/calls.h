// The driver's functions that the library watches, and what it does around each.
//
// A row has the name, its suffix, the version that brought this signature, the parameters, the
// arguments, and what to do before and after the call. The newer of two signatures comes first.
#include "capture.h"
#include <string.h>

struct flat_array {
  size_t width, height;
  uint32_t format, channels;
};
struct launch_config {
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
};

enum { MAP_ENTRY_BYTES = 96 };

#define OK(statement) if (!result) statement
// Stream 0 is the call's default stream, which is the thread's own in the _ptsz functions.
#define IN(given) call->stream = (given) ? (given) : call->stream; call->timing = is_captured(call->stream) ? IN_GRAPH : QUEUED
#define GRID unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned bytes
#define LAUNCH(s, f, p, extra) struct launch launch; IN(s); launching(&launch, call, f, p, extra)
// A capture is over unless the call itself was wrong. These codes are INVALIDATED and UNJOINED.
#define ENDED(result) (!(result) || (result) == 901 || (result) == 904)
#define BEGINS_CAPTURE(X, name, suffix) ANY(X, name, suffix, count_captures(1), if (result) count_captures(-1))

// A function of which at most the first argument matters. It takes only integers and pointers, so
// passing ten words on suits any of its versions, even a later one.
enum { ANY_VERSION = 0 };
#define ANY(X, name, suffix, before, after)                                                                  \
  X(name, suffix, ANY_VERSION, (handle a, handle b, handle c, handle d, handle e, handle f, handle g, handle h, handle i, handle j), \
    (a, b, c, d, e, f, g, h, i, j), before, after)
// One that may order work, or write memory, in a way that is not followed.
#define ORDERS(X, name, suffix) ANY(X, name, suffix, , NOTE(UNSEEN_ORDER))
#define WRITES(X, name, suffix) ANY(X, name, suffix, , NOTE(UNSEEN_WRITES))
// A release is noted before it is made, since another thread may get the same handle at once.
#define RELEASED(object) if (result) NOTE(NOT_RELEASED, object)

#define AT_HOST(p) {.memory = HOST, .host = p}
#define AT_DEVICE(p) {.memory = DEVICE, .device = p}
#define AT_EITHER(p) {.memory = UNIFIED, .device = p}
#define AT_ARRAY(a, at) {.memory = IN_ARRAY, .array = a, .x = at}
#define COPY(box) if (box) NOTE_WITH(box, sizeof *box, COPIED)
#define ROW_COPY(source, target) \
  struct copy row = {.from = source, .to = target, .row_bytes = n, .rows = 1, .slices = 1}; NOTE_WITH(&row, sizeof row, COPIED)

// Each of these has a form that takes a stream too. FORM writes the row of one or the other.
#define COPIES(X, FORM)                                                                                      \
  FORM(X, cuMemcpy, , 4000, (handle to, handle from, size_t n), (to, from, n), ROW_COPY(AT_EITHER(from), AT_EITHER(to))) \
  FORM(X, cuMemcpyPeer, , 4000, (handle to, handle c, handle from, handle d, size_t n), (to, c, from, d, n), \
       ROW_COPY(AT_DEVICE(from), AT_DEVICE(to)))                                                             \
  FORM(X, cuMemcpyHtoD, _v2, 3020, (handle to, void *from, size_t n), (to, from, n), ROW_COPY(AT_HOST(from), AT_DEVICE(to))) \
  FORM(X, cuMemcpyDtoH, _v2, 3020, (void *to, handle from, size_t n), (to, from, n), ROW_COPY(AT_DEVICE(from), AT_HOST(to))) \
  FORM(X, cuMemcpyDtoD, _v2, 3020, (handle to, handle from, size_t n), (to, from, n), ROW_COPY(AT_DEVICE(from), AT_DEVICE(to))) \
  FORM(X, cuMemcpyHtoA, _v2, 3020, (handle to, size_t at, void *from, size_t n), (to, at, from, n),          \
       ROW_COPY(AT_HOST(from), AT_ARRAY(to, at)))                                                            \
  FORM(X, cuMemcpyAtoH, _v2, 3020, (void *to, handle from, size_t at, size_t n), (to, from, at, n),          \
       ROW_COPY(AT_ARRAY(from, at), AT_HOST(to)))                                                            \
  FORM(X, cuMemcpy2D, _v2, 3020, (const struct flat_copy *c), (c), note_flat_copy(call, c))                  \
  FORM(X, cuMemcpy3D, _v2, 3020, (const struct copy *c), (c), COPY(c))                                       \
  FORM(X, cuMemcpy3DPeer, , 4000, (const struct copy *c), (c), COPY(c))                                      \
  FILLS(X, FORM, 8, uint8_t) FILLS(X, FORM, 16, uint16_t) FILLS(X, FORM, 32, uint32_t)
#define FILLS(X, FORM, bits, type)                                                                           \
  FORM##_FILL(X, cuMemsetD##bits, (handle to, type value, size_t n), (to, value, n),                         \
              OK(NOTE(FILLED, to, 0, n * sizeof value, 1)))                                                  \
  FORM##_FILL(X, cuMemsetD2D##bits, (handle to, size_t pitch, type value, size_t n, size_t rows),            \
              (to, pitch, value, n, rows), OK(NOTE(FILLED, to, pitch, n * sizeof value, rows)))
#define PLAIN(X, name, suffix, since, parameters, arguments, ...) X(name, suffix, since, parameters, arguments, , __VA_ARGS__)
#define ASYNC(X, name, suffix, since, parameters, arguments, ...) \
  X(name##Async, suffix, since, (UNWRAP parameters, void *s), (UNWRAP arguments, s), IN(s), __VA_ARGS__)
#define PLAIN_FILL(X, name, ...) PLAIN(X, name, _v2, 3020, __VA_ARGS__)
#define ASYNC_FILL(X, name, ...) ASYNC(X, name, , 3020, __VA_ARGS__)

// These have a second symbol that ends in _ptds.
#define DEFAULT_STREAM_CALLS(X)                                                                              \
  COPIES(X, PLAIN)                                                                                           \
  PLAIN(X, cuMemcpy2DUnaligned, _v2, 3020, (const struct flat_copy *c), (c), note_flat_copy(call, c))        \
  PLAIN(X, cuMemcpyDtoA, _v2, 3020, (handle to, size_t at, handle from, size_t n), (to, at, from, n),        \
        ROW_COPY(AT_DEVICE(from), AT_ARRAY(to, at)))                                                         \
  PLAIN(X, cuMemcpyAtoD, _v2, 3020, (handle to, handle from, size_t at, size_t n), (to, from, at, n),        \
        ROW_COPY(AT_ARRAY(from, at), AT_DEVICE(to)))                                                         \
  PLAIN(X, cuMemcpyAtoA, _v2, 3020, (handle to, size_t at, handle from, size_t start, size_t n), (to, at, from, start, n), \
        ROW_COPY(AT_ARRAY(from, start), AT_ARRAY(to, at)))

// These have a second symbol that ends in _ptsz.
#define STREAM_CALLS(X)                                                                                      \
  COPIES(X, ASYNC)                                                                                           \
  X(cuMemcpy3DBatchAsync, _v2, 13000, (size_t n, const char *all, uint64_t flags, void *s), (n, all, flags, s), \
    IN(s), note_batch(call, all, n))                                                                         \
  X(cuMemcpy3DBatchAsync, , 12080, (size_t n, const char *all, size_t *failed, uint64_t flags, void *s),     \
    (n, all, failed, flags, s), IN(s), note_batch(call, all, n))                                             \
  X(cuMemMapArrayAsync, , 11010, (const char *list, unsigned n, void *s), (list, n, s),                      \
    /* Noted first, since some lists crash the call. */                                                      \
    if (list) NOTE_WITH(list, (size_t)n * MAP_ENTRY_BYTES, ARRAYS_MAPPED), )                                 \
  WRITES(X, cuMemcpyBatchAsync, _v2) WRITES(X, cuMemcpyBatchAsync, ) WRITES(X, cuMemBatchDecompressAsync, )  \
  WRITES(X, cuMemcpyWithAttributesAsync, ) WRITES(X, cuMemcpy3DWithAttributesAsync, )                        \
  X(cuLaunchKernel, , 4000, (handle f, GRID, void *s, void **p, void **extra),                               \
    (f, gx, gy, gz, bx, by, bz, bytes, s, p, extra), LAUNCH(s, f, p, extra), launched(&launch, call, f))     \
  X(cuLaunchCooperativeKernel, , 9000, (handle f, GRID, void *s, void **p),                                  \
    (f, gx, gy, gz, bx, by, bz, bytes, s, p), LAUNCH(s, f, p, NULL), launched(&launch, call, f))             \
  X(cuLaunchKernelEx, , 11060, (const struct launch_config *c, handle f, void **p, void **extra),            \
    (c, f, p, extra), LAUNCH(c ? c->stream : NULL, f, p, extra), launched(&launch, call, f))                 \
  X(cuGraphLaunch, , 10000, (handle graph, void *s), (graph, s), LAUNCH(s, 0, NULL, NULL), launched(&launch, call, 0)) \
  BEGINS_CAPTURE(X, cuStreamBeginCapture, _v2) BEGINS_CAPTURE(X, cuStreamBeginCaptureToGraph, )              \
  BEGINS_CAPTURE(X, cuStreamBeginCaptureToCig, ) BEGINS_CAPTURE(X, cuStreamBeginRecaptureToGraph, )          \
  ANY(X, cuStreamEndCapture, , , if (ENDED(result)) count_captures(-1))                                      \
  ANY(X, cuStreamEndCaptureToCig, , , if (ENDED(result)) count_captures(-1))                                 \
  X(cuMemAllocAsync, , 11020, (handle *p, size_t n, void *s), (p, n, s), IN(s), OK(NOTE(ALLOCATED, *p, n)))  \
  X(cuMemAllocFromPoolAsync, , 11020, (handle *p, size_t n, handle pool, void *s), (p, n, pool, s), IN(s),   \
    OK(NOTE(ALLOCATED, *p, n, 1)))                                                                           \
  X(cuMemFreeAsync, , 11020, (handle p, void *s), (p, s), IN(s); releasing_allocation(p); NOTE(FREED, p), RELEASED(0)) \
  X(cuGraphicsUnmapResources, , 3000, (unsigned n, handle *all, void *s), (n, all, s),                       \
    for (unsigned k = 0; all && k < n; k++) releasing(OF_OWNER, all[k], 0); releasing(OF_OWNER, UNKNOWN_OWNER, 0), \
    NOTE(UNSEEN_ORDER))                                                                                      \
  X(cuEventRecord, , 2000, (handle e, void *s), (e, s), IN(s), OK(NOTE(EVENT_RECORDED, e)))                  \
  X(cuEventRecordWithFlags, , 11010, (handle e, void *s, unsigned flags), (e, s, flags), IN(s), OK(NOTE(EVENT_RECORDED, e))) \
  X(cuStreamWaitEvent, , 3020, (void *s, handle e, unsigned flags), (s, e, flags), IN(s), OK(NOTE(EVENT_AWAITED, e))) \
  ANY(X, cuStreamSynchronize, , if (a) call->stream = (void *)a, OK(NOTE(STREAM_DONE)))                      \
  ANY(X, cuStreamQuery, , if (a) call->stream = (void *)a, OK(NOTE(STREAM_DONE)))                            \
  ORDERS(X, cuLaunchHostFunc, _v2) ORDERS(X, cuLaunchHostFunc, ) ORDERS(X, cuStreamAddCallback, )            \
  ORDERS(X, cuStreamWriteValue32, _v2) ORDERS(X, cuStreamWriteValue32, ) ORDERS(X, cuStreamWriteValue64, _v2) \
  ORDERS(X, cuStreamWriteValue64, ) ORDERS(X, cuStreamWaitValue32, _v2) ORDERS(X, cuStreamWaitValue32, )     \
  ORDERS(X, cuStreamWaitValue64, _v2) ORDERS(X, cuStreamWaitValue64, ) ORDERS(X, cuStreamBatchMemOp, _v2)    \
  ORDERS(X, cuStreamBatchMemOp, ) ORDERS(X, cuSignalExternalSemaphoresAsync, )                               \
  ORDERS(X, cuWaitExternalSemaphoresAsync, ) ORDERS(X, cuGraphicsMapResources, ) ORDERS(X, cuStreamAttachMemAsync, )

#define SET(field, value) OK(reference_set(t, offsetof(struct descriptors, field), value, sizeof ((struct descriptors *)0)->field))
#define SETTER(X, name, since, parameters, arguments, ...) \
  X(name, , since, parameters, arguments, , __VA_ARGS__; if (result) NOTE(SETTING_REFUSED))
#define BIND(...) reference_bound(call, t, (struct resource){__VA_ARGS__})
// The texture references, which the runtime had before CUDA 12.
#define REFERENCE_CALLS(X)                                                                                   \
  X(cuModuleGetTexRef, , 2000, (handle *t, handle m, const char *name), (t, m, name), , OK(reference_found(*t, m))) \
  X(cuTexRefSetArray, , 2000, (handle t, handle a, unsigned flags), (t, a, flags), , BIND(.kind = ARRAY, .handle = a)) \
  X(cuTexRefSetMipmappedArray, , 5000, (handle t, handle a, unsigned flags), (t, a, flags), ,                \
    BIND(.kind = MIPMAPPED, .handle = a))                                                                    \
  X(cuTexRefSetAddress, _v2, 3020, (size_t *offset, handle t, handle p, size_t bytes), (offset, t, p, bytes), , \
    BIND(.kind = LINEAR, .handle = p, .width = bytes))                                                       \
  X(cuTexRefSetAddress2D, _v3, 4010, (handle t, const struct flat_array *a, handle p, size_t pitch), (t, a, p, pitch), , \
    if (a) BIND(.kind = PITCH2D, .handle = p, .format = a->format, .channels = a->channels, .width = a->width, \
                .height = a->height, .pitch = pitch))                                                        \
  SETTER(X, cuTexRefSetFormat, 2000, (handle t, int format, int channels), (t, format, channels),            \
         SET(resource.format, &format); SET(resource.channels, &channels))                                   \
  SETTER(X, cuTexRefSetAddressMode, 2000, (handle t, int axis, int mode), (t, axis, mode),                   \
         if (axis >= 0 && axis < 3) SET(sampler.address[axis], &mode))                                       \
  SETTER(X, cuTexRefSetFilterMode, 2000, (handle t, int mode), (t, mode), SET(sampler.filter, &mode))        \
  SETTER(X, cuTexRefSetFlags, 2000, (handle t, unsigned flags), (t, flags), SET(sampler.flags, &flags))      \
  SETTER(X, cuTexRefSetMipmapFilterMode, 5000, (handle t, int mode), (t, mode), SET(sampler.mip_filter, &mode)) \
  SETTER(X, cuTexRefSetMipmapLevelBias, 5000, (handle t, float bias), (t, bias), SET(sampler.bias, &bias))   \
  SETTER(X, cuTexRefSetMipmapLevelClamp, 5000, (handle t, float least, float most), (t, least, most),        \
         SET(sampler.clamp[0], &least); SET(sampler.clamp[1], &most))                                        \
  SETTER(X, cuTexRefSetMaxAnisotropy, 5000, (handle t, unsigned ratio), (t, ratio), SET(sampler.anisotropy, &ratio)) \
  SETTER(X, cuTexRefSetBorderColor, 8000, (handle t, float *color), (t, color), SET(sampler.border, color))  \
  X(cuSurfRefSetArray, , 3000, (handle s, handle a, unsigned flags), (s, a, flags), , NOTE(SURFACE_MADE, 0, 0, a, ARRAY))

#define GETTER(X, name, type) \
  X(name, , 5000, (type *got, handle t), (got, t), , OK(NOTE_WITH(got, sizeof *got, READ_BACK, t, identity(0))))
#define OBJECT_CALLS(X)                                                                                      \
  X(cuTexObjectCreate, , 5000, (handle *t, const struct resource *r, const struct sampler *s, const struct view *v), \
    (t, r, s, v), , object_created(call, t, r, s, v))                                                        \
  X(cuSurfObjectCreate, , 5000, (handle *s, const struct resource *r), (s, r), , surface_created(call, s, r)) \
  ANY(X, cuTexObjectDestroy, , releasing(OF_OBJECT, a, 0); NOTE(OBJECT_DESTROYED, a, identity(0)), RELEASED(a)) \
  ANY(X, cuSurfObjectDestroy, , NOTE(OBJECT_DESTROYED, a, identity(0), 1), RELEASED(a))                         \
  GETTER(X, cuTexObjectGetResourceDesc, struct resource) GETTER(X, cuTexObjectGetTextureDesc, struct sampler) \
  GETTER(X, cuTexObjectGetResourceViewDesc, struct view)

// A function whose first argument owns arrays, memory or references, which end with it.
#define ENDS_OWNER(X, name, after) ANY(X, name, , releasing(OF_OWNER, a, 0), after)
#define DESTROYS_ARRAY(X, name) ANY(X, name, , releasing(OF_OWNER, a, 0); forget_part(a); NOTE(ARRAY_DESTROYED, a), RELEASED(a))
#define MAPPED(part, bytes, resource) OK((part_given(part, bytes, resource, 0), mapped_again(part, resource), NOTE(PART_GIVEN, part, resource)))
#define MEMORY_CALLS(X)                                                                                      \
  X(cuArrayCreate, _v2, 3020, (handle *a, const struct flat_array *d), (a, d), ,                             \
    if (d) array_made(call, a, (struct array){d->width, d->height, 0, d->format, d->channels, 0}, 0, 0))     \
  X(cuArray3DCreate, _v2, 3020, (handle *a, const struct array *d), (a, d), , if (d) array_made(call, a, *d, 0, 0)) \
  X(cuMipmappedArrayCreate, , 5000, (handle *a, const struct array *d, unsigned n), (a, d, n), ,             \
    if (d) array_made(call, a, *d, 1, n))                                                                    \
  X(cuMipmappedArrayGetLevel, , 5000, (handle *a, handle whole, unsigned level), (a, whole, level), ,        \
    OK(part_given(*a, 1, whole, 1)); NOTE(PART_GIVEN, result ? 0 : *a, whole, 1, level))                     \
  X(cuArrayGetPlane, , 11020, (handle *a, handle whole, unsigned plane), (a, whole, plane), ,                \
    OK(plane_given(*a, whole, plane)); NOTE(PART_GIVEN, result ? 0 : *a, whole, 0, plane))                   \
  DESTROYS_ARRAY(X, cuArrayDestroy) DESTROYS_ARRAY(X, cuMipmappedArrayDestroy)                               \
  X(cuGraphicsSubResourceGetMappedArray, , 3000, (handle *a, handle r, unsigned layer, unsigned level), (a, r, layer, level), , \
    MAPPED(*a, 1, r))                                                                                        \
  X(cuGraphicsResourceGetMappedMipmappedArray, , 5000, (handle *a, handle r), (a, r), , MAPPED(*a, 1, r))    \
  X(cuGraphicsResourceGetMappedPointer, _v2, 3020, (handle *p, size_t *n, handle r), (p, n, r), ,            \
    if (p) MAPPED(*p, n ? *n : 1, r))                                                                        \
  X(cuExternalMemoryGetMappedMipmappedArray, , 10000, (handle *a, handle m, void *d), (a, m, d), , MAPPED(*a, 1, m)) \
  X(cuExternalMemoryGetMappedBuffer, , 10000, (handle *p, handle m, const uint64_t *place), (p, m, place), , \
    MAPPED(*p, place[1], m))                                                                                 \
  ENDS_OWNER(X, cuDestroyExternalMemory, )                                                                   \
  ANY(X, cuGraphicsUnregisterResource, , releasing(OF_OWNER, a, 0); releasing(OF_OWNER, UNKNOWN_OWNER, 0), ) \
  X(cuMemAlloc, _v2, 3020, (handle *p, size_t n), (p, n), , OK(NOTE(ALLOCATED, *p, n)))                      \
  X(cuMemAllocPitch, _v2, 3020, (handle *p, size_t *pitch, size_t width, size_t rows, unsigned element),     \
    (p, pitch, width, rows, element), , OK(NOTE(ALLOCATED, *p, *pitch * rows)))                              \
  X(cuMemFree, _v2, 3020, (handle p), (p), releasing_allocation(p); NOTE(FREED, p), RELEASED(0))                \
  X(cuMemUnmap, , 10020, (handle p, size_t n), (p, n), releasing(OF_RANGE, p, n), )                          \
  ANY(X, cuMemFreeHost, , releasing_host_memory(a), NOTE(UNSEEN_ORDER))                                      \
  ANY(X, cuMemHostUnregister, , releasing_host_memory(a), NOTE(UNSEEN_ORDER))                                \
  ANY(X, cuIpcCloseMemHandle, , releasing_allocation(a), )                                                   \
  WRITES(X, cuIpcGetMemHandle, ) WRITES(X, cuPointerSetAttribute, ) WRITES(X, cuMemGetHandleForAddressRange, ) \
  WRITES(X, cuMemPoolExportPointer, )

#define MODULE_CALLS(X)                                                                                      \
  X(cuModuleLoadData, , 2000, (handle *m, const char *image), (m, image), , OK(note_module(call, *m, image))) \
  X(cuModuleLoadDataEx, , 2010, (handle *m, const char *image, unsigned n, void *options, void *values),     \
    (m, image, n, options, values), , OK(note_module(call, *m, image)))                                      \
  X(cuModuleGetFunction, , 2000, (handle *f, handle m, const char *name), (f, m, name), ,                    \
    if (name) NOTE_WITH(name, strlen(name), FUNCTION_SOUGHT, result ? 0 : *f, m))                            \
  X(cuModuleGetGlobal, _v2, 3020, (handle *p, size_t *n, handle m, const char *name), (p, n, m, name), ,     \
    if (p) OK(part_given(*p, n ? *n : 1, m, 0)))                                                             \
  X(cuLibraryGetGlobal, , 12000, (handle *p, size_t *n, handle l, const char *name), (p, n, l, name), ,      \
    if (p) OK(part_given(*p, n ? *n : 1, l, 0)))                                                             \
  X(cuLibraryGetModule, , 12000, (handle *m, handle l), (m, l), , OK(part_given(*m, 1, l, 0)))               \
  ENDS_OWNER(X, cuModuleUnload, ) ENDS_OWNER(X, cuLibraryUnload, )

#define ENDS_CONTEXT(X, name, suffix, since, type, kind) \
  X(name, suffix, since, (type c), (c), releasing(kind, (handle)c, 0); NOTE(CONTEXT_ENDED), )
#define CALLS(X)                                                                                             \
  STREAM_CALLS(X) DEFAULT_STREAM_CALLS(X) OBJECT_CALLS(X) REFERENCE_CALLS(X) MEMORY_CALLS(X) MODULE_CALLS(X) \
  X(cuGetProcAddress, _v2, 12000, (const char *name, void **found, int version, uint64_t flags, int *status), \
    (name, found, version, flags, status), , OK(replace(route, 1, name, found, version, flags)))             \
  X(cuGetProcAddress, , 11030, (const char *name, void **found, int version, uint64_t flags),                \
    (name, found, version, flags), , OK(replace(route, 0, name, found, version, flags)))                     \
  ENDS_CONTEXT(X, cuCtxDestroy, _v2, 4000, handle, OF_CONTEXT)                                               \
  ENDS_CONTEXT(X, cuDevicePrimaryCtxReset, _v2, 11000, int, OF_DEVICE)                                       \
  ENDS_CONTEXT(X, cuDevicePrimaryCtxReset, , 7000, int, OF_DEVICE)                                           \
  X(cuDevicePrimaryCtxRelease, _v2, 11000, (int d), (d), , OK(primary_context_released(call, d)))            \
  X(cuDevicePrimaryCtxRelease, , 7000, (int d), (d), , OK(primary_context_released(call, d)))                \
  X(cuGraphAddMemcpyNode, , 10000, (handle *node, handle graph, void *after, size_t n, const struct copy *c, handle context), \
    (node, graph, after, n, c, context), call->timing = IN_GRAPH, COPY(c))                                   \
  WRITES(X, cuGraphAddNode, _v2) WRITES(X, cuGraphAddNode, ) WRITES(X, cuGraphNodeSetParams, )               \
  WRITES(X, cuGraphExecNodeSetParams, ) WRITES(X, cuGraphMemcpyNodeSetParams, )                              \
  WRITES(X, cuGraphExecMemcpyNodeSetParams, ) WRITES(X, cuLaunch, ) WRITES(X, cuLaunchGrid, )                \
  WRITES(X, cuLaunchGridAsync, ) WRITES(X, cuLaunchCooperativeKernelMultiDevice, )                           \
  X(cuStreamCreate, , 2000, (handle *s, unsigned flags), (s, flags), , OK(NOTE(STREAM_MADE, *s, flags)))     \
  X(cuStreamCreateWithPriority, , 5050, (handle *s, unsigned flags, int priority), (s, flags, priority), ,   \
    OK(NOTE(STREAM_MADE, *s, flags)))                                                                        \
  ANY(X, cuEventSynchronize, , , OK(NOTE(EVENT_DONE, a))) ANY(X, cuEventQuery, , , OK(NOTE(EVENT_DONE, a)))  \
  ORDERS(X, cuCtxSynchronize, _v2) ORDERS(X, cuCtxSynchronize, ) ORDERS(X, cuEventElapsedTime, _v2)          \
  ORDERS(X, cuEventElapsedTime, ) ORDERS(X, cuCtxRecordEvent, ) ORDERS(X, cuCtxWaitEvent, )                  \
  ORDERS(X, cuGreenCtxRecordEvent, ) ORDERS(X, cuGreenCtxWaitEvent, )                                        \
  WRITES(X, cuIpcGetEventHandle, )
