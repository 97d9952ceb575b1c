// A program for newer.c. Its texture is over the kind of memory that its argument names, and a
// launch follows the release of that memory.
#include "driver.h"

enum { OWNER = 0x7777777, SPARSE = 0x40, SLOW_STREAM = 2 };
extern void make_stream_wait(void);
extern int is_stream_awaited(void);

static handle context, texture;

static void launch(handle stream, handle given) { CU(cuLaunchKernel, , (handle)1, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&given}, NULL); }

// It makes the launch that the slow stream waits for, once capture is waiting for that stream.
static void *in_thread(void *unused) {
  CU(cuCtxSetCurrent, , context);
  while (!is_stream_awaited()) usleep(1000);
  launch(0, 0);
  return NULL;
}

int main(int count, char **arguments) {
  handle memory = 0, owner = OWNER, stream = 0, own_stream, other;
  size_t bytes;
  CU(cuInit, , 0);
  CU(cuDevicePrimaryCtxRetain, , &context, 0);
  CU(cuCtxSetCurrent, , context);
  // The first call that is watched tells capture which library is the driver.
  CU(cuStreamCreate, , &own_stream, 0);
  if (IS("external")) CU(cuExternalMemoryGetMappedBuffer, , &memory, owner, (uint64_t[]){0, 64});
  if (IS("ipc")) CU(cuIpcOpenMemHandle, _v2, &memory);
  if (IS("library")) CU(cuLibraryGetGlobal, , &memory, &bytes, owner, "table");
  if (IS("host")) CU(cuMemHostRegister, _v2), CU(cuMemHostGetDevicePointer, _v2, &memory);
  Resource resource = {3, memory, FLOAT, 1, 3, 2, 32};
  if (IS("unmapped") || IS("unregistered")) CU(cuGraphicsSubResourceGetMappedArray, , &memory, owner, 0, 0), resource = (Resource){0, memory};
  if (IS("sparse")) CU(cuArray3DCreate, _v2, &memory, &(Array){3, 2, 0, FLOAT, 1, SPARSE}), resource = (Resource){0, memory};
  if (!memory) CU(cuArrayGetPlane, , &memory, owner, 1), resource = (Resource){0, memory};
  CU(cuTexObjectCreate, , &texture, &resource, &(Sampler){}, NULL);

  if (IS("plane")) CU(cuArrayDestroy, , owner);
  if (IS("unmapped")) CU(cuGraphicsUnmapResources, , 1, &owner, NULL);
  if (IS("unregistered")) CU(cuGraphicsUnregisterResource, , owner);
  if (IS("external")) CU(cuDestroyExternalMemory, , owner);
  if (IS("ipc")) CU(cuIpcCloseMemHandle, , memory);
  if (IS("library")) CU(cuLibraryUnload, , owner);
  if (IS("host")) CU(cuMemHostUnregister, , &bytes);
  if (IS("cig")) CU(cuStreamBeginCaptureToCig, ), launch(0, texture), CU(cuStreamEndCaptureToCig, );
  if (IS("recapture")) CU(cuStreamBeginRecaptureToGraph, ), launch(0, texture), CU(cuStreamEndCapture, );
  if (IS("other-context")) {
    stream = own_stream;
    CU(cuDevicePrimaryCtxRetain, , &other, 1);
    CU(cuCtxSetCurrent, , other);
  }
  pthread_t thread;
  if (IS("waits")) make_stream_wait(), pthread_create(&thread, NULL, in_thread, NULL), stream = SLOW_STREAM;
  launch(stream, texture);
  if (IS("waits")) pthread_join(thread, NULL);
  if (IS("other-context")) CU(cuCtxGetCurrent, , &context), printf("%d\n", context == other);
}
