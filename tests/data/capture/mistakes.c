// Programs with one mistake each, and sound ones that come close to those. The argument picks one.
// They are for the simulator alone, since some would fault a GPU.
#include "driver.h"

enum { HOST = 1, DEVICE, ARRAY, LAYERED = 1, SURFACE = 2, NON_BLOCKING = 1 };
typedef struct { unsigned format; size_t width, height, depth; unsigned ranges[4], rest[16]; } View;

#define FETCH(name, geometry, at)                                                                  \
  ".visible .entry " name "(.param .u64 texture, .param .u64 out) {\n"                             \
  ".reg .b64 %t, %out; .reg .b32 %one, %layer, %r, %g, %b, %a;\n"                                  \
  "ld.param.u64 %t, [texture]; ld.param.u64 %out, [out]; mov.b32 %one, 0x3f800000; mov.b32 %layer, 1;\n" \
  "tex." geometry ".v4.f32.f32 {%r, %g, %b, %a}, [%t, {" at "}]; st.global.b32 [%out], %r; ret; }\n"
#define IDLE(name) ".visible .entry " name "(.param .u64 number, .param .u64 out) { ret; }\n"
static const char ptx[] = ".version 7.8\n.target sm_75\n.address_size 64\n"
  FETCH("in_1d", "1d", "%one") FETCH("in_layers", "a1d", "%layer, %one") FETCH("in_3d", "3d", "%one, %one, %one, %one")
  FETCH("_Z4bluryPf", "2d", "%one, %one") IDLE("_Z4seedyPf") IDLE("_Z5countmPf");

static const float tens[64] = {10, 20, 30, 40, 50, 60, 70, 80};
static const Sampler CLAMPED = {{CLAMP, CLAMP, CLAMP}};
static handle module, out, data;

static handle allocate(size_t bytes) {
  handle pointer;
  CU(cuMemAlloc, _v2, &pointer, bytes);
  return pointer;
}

static handle array_of(Array shape) {
  handle array;
  CU(cuArray3DCreate, _v2, &array, &shape);
  return array;
}

static Copy from_data(size_t pitch, size_t height, handle array, size_t row_bytes, size_t rows, size_t slices) {
  return (Copy){{.kind = DEVICE, .device = data, .pitch = pitch, .height = height}, {.kind = ARRAY, .array = array}, row_bytes, rows, slices};
}

static void copy(Copy box) { TRY(cuMemcpy3D, _v2, &box); }

static handle object(Resource resource, Sampler sampler) {
  handle texture = 0;
  TRY(cuTexObjectCreate, , &texture, &resource, &sampler, NULL);
  return texture;
}

static void launch_in(handle stream, const char *kernel, handle texture) {
  handle function;
  CU(cuModuleGetFunction, , &function, module, kernel);
  CU(cuLaunchKernel, , function, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&texture, &out}, NULL);
}

static void blur(handle texture) { launch_in(0, "_Z4bluryPf", texture); }

static void print_fetch(const char *kernel, handle array, Sampler sampler) {
  float value;
  launch_in(0, kernel, object((Resource){0, array}, sampler));
  CU(cuMemcpyDtoH, _v2, &value, out, sizeof value);
  printf("%g\n", value);
}

static handle stream(unsigned flags) {
  handle made;
  CU(cuStreamCreate, , &made, flags);
  return made;
}

// The scenes in which the upload is queued in one stream and the kernel in another.
static void two_streams(char **arguments, handle array, handle texture) {
  handle event, first = stream(IS("order-legacy") ? 0 : NON_BLOCKING), second = IS("order-legacy") ? 0 : stream(0);
  Copy upload = from_data(16, 2, array, 16, IS("order-part") ? 1 : 2, 1);
  copy(from_data(16, 2, array, 16, 2, 1));
  CU(cuEventCreate, , &event, 0);
  if (IS("order-early-event")) CU(cuEventRecord, , event, first);
  CU(cuMemcpy3DAsync, _v2, &upload, first);
  if (!IS("order-early-event")) CU(cuEventRecord, , event, first);
  if (IS("order-event") || IS("order-early-event")) CU(cuStreamWaitEvent, , second, event, 0);
  if (IS("order-host-event")) CU(cuEventSynchronize, , event);
  if (IS("order-stream")) CU(cuStreamSynchronize, , first);
  if (IS("order-wrong-stream")) CU(cuStreamSynchronize, , second);
  if (IS("order-context")) CU(cuCtxSynchronize, );
  if (IS("order-flag")) launch_in(first, "_Z5countmPf", 0);
  if (IS("order-chain")) {
    handle third = stream(NON_BLOCKING);
    CU(cuStreamWaitEvent, , third, event, 0);
    CU(cuEventRecord, , event, third);
    CU(cuStreamWaitEvent, , second, event, 0);
  }
  launch_in(IS("order-same") ? first : second, "_Z4bluryPf", texture);
}

// The scenes with a 4 x 2 array of floats.
static void image(char **arguments) {
  handle array = array_of((Array){4, 2, 0, FLOAT, 1, SURFACE}), texture = object((Resource){0, array}, CLAMPED), surface;
  if (!strncmp(arguments[1], "order-", 6)) return two_streams(arguments, array, texture);
  if (IS("padding")) copy(from_data(16, 2, array, 12, 2, 1));
  if (IS("surface")) CU(cuSurfObjectCreate, , &surface, &(Resource){0, array});
  if (IS("never-given")) return launch_in(0, "_Z5countmPf", 0);
  if (IS("padding") || IS("surface") || IS("never-written")) return blur(texture);
  for (size_t column = 0; IS("tiles") && column < 4; column++) {
    Copy tile = from_data(16, 2, array, 4, 2, 1);
    tile.to.place[0] = 4 * column;
    copy(tile), blur(texture);
  }
  if (IS("late-upload")) blur(texture);
  if (!IS("tiles")) copy(from_data(16, 2, array, IS("wide-copy") ? 64 : 16, 2, 1));
  blur(texture);
  if (IS("destroyed-array")) CU(cuArrayDestroy, , array), blur(texture);
  if (IS("destroyed-array")) return;
  CU(cuTexObjectDestroy, , texture);
  if (IS("destroyed-object")) blur(texture);
  if (IS("destroyed-twice")) TRY(cuTexObjectDestroy, , texture);
  if (IS("equal-number")) launch_in(0, "_Z5countmPf", texture), launch_in(0, "_Z4seedyPf", texture);
  if (IS("handle-reused")) object((Resource){0, array}, CLAMPED), blur(texture);
}

// The scenes with 4 x 2 floats of pitched memory.
static void pitched(char **arguments) {
  handle memory = allocate(64), texture = object((Resource){3, memory, FLOAT, 1, 4, 2, 32}, CLAMPED);
  size_t row_bytes = IS("pitched-freed") ? 16 : 4;
  copy((Copy){{.kind = HOST, .host = tens}, {.kind = DEVICE, .device = memory, .pitch = 32}, row_bytes, 2, 1});
  if (IS("pitched-after-kernel")) launch_in(0, "_Z5countmPf", 0);
  if (IS("pitched-cleared")) CU(cuMemsetD8, _v2, memory, 0, (size_t)64);
  if (IS("pitched-freed")) CU(cuMemFree, _v2, memory);
  blur(texture);
}

static void refusals(void) {
  handle made, array = array_of((Array){4, 2, 0, FLOAT, 1});
  TRY(cuArray3DCreate, _v2, &made, &(Array){4, 2, 0, FLOAT, 3});
  TRY(cuArray3DCreate, _v2, &made, &(Array){4, 70000, 0, FLOAT, 1});
  TRY(cuSurfObjectCreate, , &made, &(Resource){2, data});
  object((Resource){2, data + 4, FLOAT, 1, 16}, CLAMPED);
  object((Resource){2, data, FLOAT, 1, 4096}, CLAMPED);
  TRY(cuTexObjectCreate, , &made, &(Resource){0, array}, &CLAMPED, &(View){0x16, 2, 4});
  TRY(cuTexObjectCreate, , &made, &(Resource){0, array}, &CLAMPED, &(View){0, 4, 2});
  copy(from_data(512, 2, array, 16, 2, 1));
  CU(cuArrayDestroy, , array);
  copy(from_data(16, 2, array, 16, 2, 1));
}

int main(int count, char **arguments) {
  handle context, array, levels;
  CU(cuInit, , 0);
  CU(cuDevicePrimaryCtxRetain, , &context, 0);
  CU(cuCtxSetCurrent, , context);
  CU(cuModuleLoadDataEx, , &module, ptx, 0, NULL, NULL);
  out = allocate(4);
  CU(cuMemcpyHtoD, _v2, data = allocate(sizeof tens), tens, sizeof tens);
  if (IS("short-rows")) {
    copy(from_data(16, 2, array = array_of((Array){4, 2, 0, FLOAT, 4}), 16, 2, 1));
    print_fetch("_Z4bluryPf", array, CLAMPED);
  } else if (IS("small-pitch")) {
    copy(from_data(4, 1, array = array_of((Array){2, 1, 2, FLOAT, 1}), 8, 1, 2));
    print_fetch("in_3d", array, CLAMPED);
  } else if (IS("spaced-layers") || IS("packed-layers")) {
    copy(from_data(8, IS("spaced-layers") ? 2 : 1, array = array_of((Array){2, 0, 2, FLOAT, 1, LAYERED}), 8, 1, 2));
    print_fetch("in_layers", array, CLAMPED);
  } else if (IS("border-table") || IS("point-table")) {
    copy(from_data(16, 1, array = array_of((Array){4, 0, 0, FLOAT, 1}), 16, 1, 1));
    print_fetch("in_1d", array, (Sampler){{BORDER, BORDER, BORDER}, IS("border-table") ? LINEAR_FILTER : NO_FILTER});
  } else if (IS("one-level")) {
    CU(cuMipmappedArrayCreate, , &levels, &(Array){4, 0, 2, FLOAT, 1, LAYERED}, 2);
    CU(cuMipmappedArrayGetLevel, , &array, levels, 1);
    copy(from_data(8, 1, array, 8, 1, 2));
    print_fetch("in_layers", array, CLAMPED);
  } else if (IS("no-mips")) {
    CU(cuMipmappedArrayCreate, , &levels, &(Array){4, 2, 0, FLOAT, 1}, 3);
    CU(cuMipmappedArrayGetLevel, , &array, levels, 0);
    copy(from_data(16, 2, array, 16, 2, 1));
    blur(object((Resource){1, levels}, (Sampler){.flags = NORMALIZED, .clamp = {0, 2}}));
  } else if (IS("volume")) {
    // Texel (x, y, z) is x + 2y + 3z.
    size_t edge = 256, texels = edge * edge * edge;
    float *volume = malloc(4 * texels);
    for (size_t i = 0; i < texels; i++) volume[i] = i % edge + 2 * (i / edge % edge) + 3 * (i / edge / edge);
    array = array_of((Array){edge, edge, edge, FLOAT, 1});
    copy((Copy){{.kind = HOST, .host = volume}, {.kind = ARRAY, .array = array}, 4 * edge, edge, edge});
    print_fetch("in_3d", array, CLAMPED);
  } else if (IS("many")) {
    for (size_t width = 1; width <= 30; width++) {
      copy(from_data(4 * width, 2, array = array_of((Array){width, 2, 0, FLOAT, 1}), 4 * width, 2, 1));
      blur(object((Resource){0, array}, (Sampler){}));
    }
  } else if (IS("busy")) {
    // These calls fill the journal many times over, and the mistake comes last.
    for (int i = 0; i < 200000; i++) CU(cuMemcpyHtoD, _v2, out, tens, (size_t)4);
    TRY(cuMemcpyHtoD, _v2, out, tens, (size_t)8);
  } else if (IS("refusals")) {
    refusals();
  } else if (!strncmp(arguments[1], "pitched-", 8)) {
    pitched(arguments);
  } else {
    image(arguments);
  }
}
