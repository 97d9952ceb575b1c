// Calls that the simulator lacks, as a library in front of it. It aborts where NVIDIA's driver would
// read released memory or spoil a graph. Its owners and their parts are the simulator's own arrays
// and allocations, which it marks as released and never frees.
#include "driver.h"

#define NEXT(name) ((int (*)())dlsym(RTLD_NEXT, name))
enum { SPARSE = 0x40, SLOW_STREAM = 2 };

static handle part, stream_context;
static int is_released, is_capturing, is_waiting, is_awaited;

static int new_array(handle *made) {
  Array shape = {3, 2, 0, FLOAT, 1};
  float texels[] = {1, 2, 3, 4, 5, 6};
  NEXT("cuArray3DCreate_v2")(made, &shape);
  return NEXT("cuMemcpy3D_v2")(&(Copy){{.kind = 1, .host = texels}, {.kind = 3, .array = part = *made}, 12, 2, 1});
}

static int new_memory(handle *made) {
  float texels[] = {1, 2, 3, [8] = 4, 5, 6};
  NEXT("cuMemAlloc_v2")(made, (size_t)64);
  return NEXT("cuMemcpyHtoD_v2")(part = *made, texels, sizeof texels);
}

int cuArrayGetPlane(handle *plane) { return new_array(plane); }
int cuGraphicsSubResourceGetMappedArray(handle *array) { return new_array(array); }
int cuExternalMemoryGetMappedBuffer(handle *pointer) { return new_memory(pointer); }
int cuIpcOpenMemHandle_v2(handle *pointer) { return new_memory(pointer); }
int cuLibraryGetGlobal(handle *pointer, size_t *bytes) { return *bytes = 64, new_memory(pointer); }
int cuMemHostRegister_v2(void) { return new_memory(&part); }
int cuMemHostGetDevicePointer_v2(handle *pointer) { return *pointer = part, 0; }

#define RELEASES(name) int name(void) { return is_released = 1, 0; }
RELEASES(cuArrayDestroy) RELEASES(cuGraphicsUnmapResources) RELEASES(cuGraphicsUnregisterResource)
RELEASES(cuDestroyExternalMemory) RELEASES(cuIpcCloseMemHandle) RELEASES(cuLibraryUnload) RELEASES(cuMemHostUnregister)

// A sparse array has no memory to read, and its descriptor is not relied on to say so.
int cuArray3DCreate_v2(handle *array, Array *shape) {
  is_released = shape->flags & SPARSE;
  return is_released ? new_array(array) : NEXT("cuArray3DCreate_v2")(array, shape);
}

int cuStreamBeginCaptureToCig(void) { return is_capturing = 1, 0; }
int cuStreamBeginRecaptureToGraph(void) { return is_capturing = 1, 0; }
int cuStreamEndCaptureToCig(void) { return is_capturing = 0; }
int cuStreamEndCapture(void) { return is_capturing = 0; }

int cuMemcpy3DAsync_v2(Copy *copy, handle stream) {
  if (is_capturing || (is_released && (copy->from.array == part || copy->from.device == part))) abort();
  return NEXT("cuMemcpy3DAsync_v2")(copy, stream);
}

// The work in the slow stream goes on until a kernel is launched in another. An event is its stream.
int cuEventRecord(handle event, handle stream) { return is_awaited = is_waiting && stream == SLOW_STREAM, 0; }
int cuEventQuery(void) { return __atomic_load_n(&is_waiting, __ATOMIC_SEQ_CST) && is_awaited ? 600 : 0; }
void make_stream_wait(void) { is_waiting = 1; }
int is_stream_awaited(void) { return __atomic_load_n(&is_awaited, __ATOMIC_SEQ_CST); }

int cuStreamCreate(handle *stream, unsigned flags) {
  NEXT("cuCtxGetCurrent")(&stream_context);
  return NEXT("cuStreamCreate")(stream, flags);
}
int cuStreamGetCtx(handle stream, handle *context) { return *context = stream_context, 0; }

// The kernels do nothing.
int cuFuncGetParamInfo(handle function, size_t index, size_t *offset, size_t *size) { return *size = 8, index >= 1; }
int cuLaunchKernel(handle function, int gx, int gy, int gz, int bx, int by, int bz, int bytes, handle stream) {
  if (stream != SLOW_STREAM) __atomic_store_n(&is_waiting, 0, __ATOMIC_SEQ_CST);
  return 0;
}
