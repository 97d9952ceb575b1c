// The program of docs/wrong-value.md. It means to print texel (1, 1), which is 60, and has a mistake.
//   cc second-row.c -lcuda -o second-row
#include <cuda.h>
#include <stdio.h>

// With -DROW_BYTES=4 it has a second one: the upload counts a row in texels, where CUDA takes bytes.
#ifndef ROW_BYTES
#define ROW_BYTES sizeof texels[0]
#endif

#define CHECK(call) if (call) return fprintf(stderr, "%s failed\n", #call), 1

// *out = tex2D<float>(texture, 1.0f, 1.0f);
static const char kernel[] =
    ".version 6.3\n.target sm_75\n.address_size 64\n"
    ".visible .entry fetch(.param .u64 texture, .param .u64 out) {\n"
    "  .reg .b64 %texture, %out; .reg .f32 %one, %r, %g, %b, %a;\n"
    "  ld.param.u64 %texture, [texture]; ld.param.u64 %out, [out]; mov.f32 %one, 0f3f800000;\n"
    "  tex.2d.v4.f32.f32 {%r, %g, %b, %a}, [%texture, {%one, %one}];\n"
    "  st.global.f32 [%out], %r; ret;\n}\n";

int main(void) {
    float texels[2][4] = {{10, 20, 30, 40}, {50, 60, 70, 80}}, value;
    CUcontext context;
    CUmodule module;
    CUfunction fetch;
    CUarray array;
    CUtexObject texture;
    CUdeviceptr out;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadDataEx(&module, kernel, 0, NULL, NULL));
    CHECK(cuModuleGetFunction(&fetch, module, "fetch"));

    CUDA_ARRAY3D_DESCRIPTOR shape = {.Width = 4, .Height = 2, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    CHECK(cuArray3DCreate(&array, &shape));
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = texels, .srcPitch = sizeof texels[0],
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY, .dstArray = array,
                          .WidthInBytes = ROW_BYTES, .Height = 2, .Depth = 1};
    CHECK(cuMemcpy3D(&copy));
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY, .res.array.hArray = array};
    CUDA_TEXTURE_DESC settings = {.filterMode = CU_TR_FILTER_MODE_LINEAR};
    CHECK(cuTexObjectCreate(&texture, &resource, &settings, NULL));

    CHECK(cuMemAlloc(&out, sizeof value));
    CHECK(cuLaunchKernel(fetch, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&texture, &out}, NULL));
    CHECK(cuMemcpyDtoH(&value, out, sizeof value));
    printf("%g\n", value);
}
