// A program to capture. It reads texel (1, 1) of a 3 x 2 texture, in the way that its argument names.
#include "driver.h"

#define KERNEL(name, texture)                                                                      \
  ".visible .entry " name "(.param .u64 texture, .param .u64 out) {\n"                             \
  ".reg .b64 %t, %out; .reg .f32 %x, %r, %g, %b, %a;\n"                                            \
  "ld.param.u64 %t, [texture]; ld.param.u64 %out, [out]; mov.f32 %x, 0f3fc00000;\n"                \
  "tex.2d.v4.f32.f32 {%r, %g, %b, %a}, [" texture ", {%x, %x}]; st.global.f32 [%out], %r; ret; }\n"
static const char ptx[] = ".version 7.8\n.target sm_75\n.address_size 64\n.global .texref image;\n"
  KERNEL("by_object", "%t") KERNEL("by_reference", "image")
  ".visible .entry idle(.param .u64 unused, .param .u64 out) { ret; }\n";

static handle context, module, out, array, common;

static void upload(handle to, float first) {
  float texels[6];
  for (int i = 0; i < 6; i++) texels[i] = first + i;
  CU(cuMemcpy3D, _v2, &(Copy){{.kind = 1, .host = texels}, {.kind = 3, .array = to}, 12, 2, 1});
}

static handle object(Resource resource, Sampler sampler) {
  handle texture;
  CU(cuTexObjectCreate, , &texture, &resource, &sampler, NULL);
  return texture;
}

static void launch(const char *kernel, handle texture) {
  handle function;
  CU(cuModuleGetFunction, , &function, module, kernel);
  CU(cuLaunchKernel, , function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&texture, &out}, NULL);
}

static void print(void) {
  float value;
  CU(cuMemcpyDtoH, _v2, &value, out, sizeof value);
  printf("%g\n", value);
  fflush(stdout);
}

static void other_memory(void) {
  handle buffer, mipmap, level, refused;
  float rows[16] = {1, 2, 3, [8] = 4, 55.5, 6};
  CU(cuMemAlloc, _v2, &buffer, sizeof rows);
  CU(cuMemcpyHtoD, _v2, buffer, rows, sizeof rows);
  handle pitched = object((Resource){3, buffer, FLOAT, 1, 3, 2, 32}, (Sampler){{CLAMP, CLAMP, CLAMP}});
  launch("by_object", pitched), print();
  object((Resource){2, buffer, FLOAT, 1, 12}, (Sampler){{CLAMP, CLAMP, CLAMP}});
  CU(cuMipmappedArrayCreate, , &mipmap, &(Array){3, 2, 0, FLOAT, 1}, 2);
  CU(cuMipmappedArrayGetLevel, , &level, mipmap, 0);
  upload(level, 1);
  CU(cuMipmappedArrayGetLevel, , &level, mipmap, 1);
  CU(cuMemcpy3D, _v2, &(Copy){{.kind = 1, .host = &(float){77}}, {.kind = 3, .array = level}, 4, 1, 1});
  object((Resource){1, mipmap}, (Sampler){{CLAMP, CLAMP, CLAMP}, NO_FILTER, NORMALIZED});
  printf("%d\n", TRY(cuTexObjectCreate, , &refused, &(Resource){3, buffer, FLOAT, 1, 3, 2, 12}, &(Sampler){}, NULL));
  printf("%d\n", TRY(cuTexObjectCreate, , &refused, &(Resource){3, buffer, FLOAT, 1, 12, 2, 32}, &(Sampler){}, NULL));
  CU(cuMemFree, _v2, buffer);
  CU(cuMipmappedArrayDestroy, , mipmap);
  launch("idle", pitched);
}

// Each thread reads a texture of its own, and one that the main thread made.
static void *in_thread(void *number) {
  handle own, result, texture, function;
  CU(cuCtxSetCurrent, , context);
  CU(cuMemAlloc, _v2, &result, (size_t)4);
  CU(cuModuleGetFunction, , &function, module, "by_object");
  for (int round = 0; round < 25; round++) {
    CU(cuArray3DCreate, _v2, &own, &(Array){3, 2, 0, FLOAT, 1});
    upload(own, 100 * (long)number + round);
    handle both[] = {texture = object((Resource){0, own}, (Sampler){{CLAMP, CLAMP, CLAMP}}), common};
    for (int i = 0; i < 2; i++) CU(cuLaunchKernel, , function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&both[i], &result}, NULL);
    CU(cuTexObjectDestroy, , texture);
    CU(cuArrayDestroy, , own);
  }
  return NULL;
}

int main(int count, char **arguments) {
  if (IS("fork") && fork()) wait(NULL);
  if (IS("orphan") && fork()) return 0;
  if (IS("orphan")) usleep(300000);
  handle reference, graph;
  CU(cuInit, , 0);
  CU(cuDevicePrimaryCtxRetain, , &context, 0);
  CU(cuCtxSetCurrent, , context);
  CU(cuModuleLoadDataEx, , &module, ptx, 0, NULL, NULL);
  CU(cuMemAlloc, _v2, &out, (size_t)4);
  if (IS("other-memory")) return other_memory(), 0;
  CU(cuArray3DCreate, _v2, &array, &(Array){3, 2, 0, FLOAT, 1});
  upload(array, 0);
  if (IS("reference")) {
    CU(cuModuleGetTexRef, , &reference, module, "image");
    CU(cuTexRefSetArray, , reference, array, 1);
    upload(array, 10.25);
    launch("by_reference", 0), print();
    CU(cuTexRefSetAddressMode, , reference, 1, 3);
    launch("by_reference", 0), print();
    return 0;
  }
  handle texture = object((Resource){0, array}, (Sampler){{WRAP, WRAP, WRAP}});
  if (IS("unused")) abort();
  if (IS("threads")) {
    pthread_t threads[8];
    common = texture;
    for (long i = 0; i < 8; i++) pthread_create(&threads[i], NULL, in_thread, (void *)(i + 1));
    for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
    return 0;
  }
  if (IS("late")) launch("idle", 0);
  upload(array, 10.25);
#ifdef RUNTIME
  if (IS("graph")) {
    CU(cuStreamBeginCapture, _v2, NULL, 0);
    object((Resource){0, array}, (Sampler){{WRAP, WRAP, WRAP}});
    launch("by_object", texture);
    CU(cuStreamEndCapture, , NULL, &graph);
    upload(array, 20.25);
    CU(cuGraphLaunch, , graph, NULL);
    return print(), 0;
  }
#endif
  launch("by_object", texture), print();
  for (int frame = 0; IS("frames") && frame < 99; frame++) upload(array, frame), launch("by_object", texture);
  for (int again = 0; IS("again") && again < 999; again++) {
    CU(cuTexObjectDestroy, , texture);
    launch("by_object", texture = object((Resource){0, array}, (Sampler){{WRAP, WRAP, WRAP}}));
  }
  upload(array, -1);
  if (IS("crash")) abort();
  if (IS("wait")) pause();
  if (IS("exit")) exit(7);
  CU(cuTexObjectDestroy, , texture);
  CU(cuArrayDestroy, , array);
}
