// Mistakes through the runtime API that do a GPU no harm, and sound programs that come close to
// them. The argument picks one.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call) if (cudaError_t code = (call)) printf("%s: %s\n", #call, cudaGetErrorName(code)), exit(9)
#define IS(scene) !strcmp(arguments[1], scene)

__device__ float result;
__global__ void in_1d(cudaTextureObject_t texture) { result = tex1D<float>(texture, 1); }
__global__ void in_2d(cudaTextureObject_t texture) { result = tex2D<float>(texture, 2.5f, 1.5f); }
__global__ void in_3d(cudaTextureObject_t texture) { result = tex3D<float>(texture, 500.3f, 100.6f, 400.9f); }
__global__ void in_layers(cudaTextureObject_t texture) { result = tex1DLayered<float>(texture, 0.5f, 1); }
__global__ void count(size_t size, unsigned long long seed) { result = size + seed; }

static const float tens[] = {10, 20, 30, 40, 50, 60, 70, 80};
static const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();

static cudaTextureObject_t object(cudaArray_t array, cudaTextureDesc sampler = {}) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
  return texture;
}

static void upload(cudaArray_t array, const float *texels, cudaExtent extent) {
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = {(void *)texels, extent.width * sizeof(float), extent.width, extent.height};
  copy.dstArray = array, copy.extent = extent, copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
}

// The scenes with a 4 x 2 array.
static void image(char **arguments) {
  cudaArray_t array;
  cudaStream_t first, second;
  cudaEvent_t event;
  CHECK(cudaMallocArray(&array, &floats, 4, 2));
  CHECK(cudaStreamCreate(&first));
  CHECK(cudaStreamCreate(&second));
  CHECK(cudaEventCreate(&event));
  cudaTextureObject_t texture = object(array);
  size_t row_bytes = IS("short-rows") ? 4 : IS("padding") ? 12 : 16;
  if (!IS("never-written")) CHECK(cudaMemcpy2DToArrayAsync(array, 0, 0, tens, 16, row_bytes, 2, cudaMemcpyHostToDevice, first));
  CHECK(cudaEventRecord(event, first));
  if (!IS("unordered")) CHECK(cudaStreamWaitEvent(second, event));
  in_2d<<<1, 1, 0, second>>>(texture);
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaDestroyTextureObject(texture));
  if (IS("equal-number")) count<<<1, 1>>>(texture, texture);
}

int main(int, char **arguments) {
  cudaArray_t array;
  cudaTextureDesc linear = {};
  linear.filterMode = cudaFilterModeLinear;
  if (IS("border-table")) {
    CHECK(cudaMallocArray(&array, &floats, 4));
    upload(array, tens, {4, 1, 1});
    linear.addressMode[0] = linear.addressMode[1] = cudaAddressModeBorder;
    in_1d<<<1, 1>>>(object(array, linear));
  } else if (IS("level")) {
    // The next arguments are the number of levels, and the level.
    cudaMipmappedArray_t levels;
    size_t level = atoi(arguments[3]);
    CHECK(cudaMallocMipmappedArray(&levels, &floats, {4, 0, 2}, atoi(arguments[2]), cudaArrayLayered));
    CHECK(cudaGetMipmappedArrayLevel(&array, levels, level));
    upload(array, tens, {4u >> level, 1, 2});
    in_layers<<<1, 1>>>(object(array));
  } else if (IS("pitched-short-rows")) {
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    auto &memory = resource.res.pitch2D = {nullptr, floats, 4, 2};
    cudaTextureObject_t texture;
    CHECK(cudaMallocPitch(&memory.devPtr, &memory.pitchInBytes, 16, 2));
    CHECK(cudaMemcpy2D(memory.devPtr, memory.pitchInBytes, tens, 16, 4, 2, cudaMemcpyHostToDevice));
    CHECK(cudaCreateTextureObject(&texture, &resource, &linear, nullptr));
    in_2d<<<1, 1>>>(texture);
  } else if (IS("volume")) {
    size_t edge = 512;
    std::vector<float> texels(edge * edge * edge);
    for (size_t i = 0; i < texels.size(); i++) texels[i] = i % edge + 2 * (i / edge % edge) + 3 * (i / edge / edge);
    CHECK(cudaMalloc3DArray(&array, &floats, {edge, edge, edge}));
    upload(array, texels.data(), {edge, edge, edge});
    in_3d<<<1, 1>>>(object(array, linear));
  } else {
    image(arguments);
  }
  float value;
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpyFromSymbol(&value, result, sizeof value));
  printf("%.9g\n", value);
}
