// Every field of texfuzz.h, each kind of resource, and the errors, from C++.

#include <cuda.h>
#include <texfuzz.h>

#include <cassert>
#include <cstring>
#include <vector>

using Floats = std::vector<float>;

struct Descriptors {
    CUDA_RESOURCE_DESC resource{};
    CUDA_TEXTURE_DESC sampler{};
    CUDA_ARRAY3D_DESCRIPTOR array{2, 2, 0, CU_AD_FORMAT_FLOAT, 1, 0};
    const CUDA_RESOURCE_VIEW_DESC *view = nullptr;
    unsigned levels = 1;
    Floats texels{1, 2, 3, 4};

    texfuzz_status create(texfuzz_texture **texture) const {
        return texfuzz_texture_create(texture, &resource, &sampler, view, &array, levels, texels.data(),
                                      4 * texels.size());
    }

    bool returns(const texfuzz_fetches &fetches, const Floats &expected) const {
        texfuzz_texture *texture;
        Floats results(expected.size());
        assert(create(&texture) == TEXFUZZ_OK);
        texfuzz_status status = texfuzz_fetch(texture, &fetches, results.data(), 4 * results.size());
        texfuzz_texture_destroy(texture);
        return status == TEXFUZZ_OK && results == expected;
    }
};

static bool says(const char *words) { return std::strstr(texfuzz_error(), words); }

static const float ZERO[] = {0}, HALF[] = {0.5f}, ONE[] = {1};
static const int FIRST[] = {0}, SECOND[] = {1};

static texfuzz_fetches at(const float *x, const float *y) {
    texfuzz_fetches fetches{};
    fetches.count = 1;
    fetches.at[0] = x;
    fetches.at[1] = y;
    return fetches;
}

static void arrays() {
    Descriptors it;
    texfuzz_fetches fetches = at(HALF, HALF);
    fetches.offset[1] = fetches.threads = 1;
    fetches.words = 2;
    assert(it.returns(fetches, {3, 0}));

    it.array = {1, 1, 0, CU_AD_FORMAT_FLOAT, 4, CUDA_ARRAY3D_TEXTURE_GATHER};
    fetches = at(ONE, ONE);
    fetches.gather = 1;
    fetches.component = 2;
    assert(it.returns(fetches, {3, 3, 3, 3}));

    it.array = {2, 0, 2, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_LAYERED};
    fetches = at(HALF, nullptr);
    fetches.layer = SECOND;
    assert(it.returns(fetches, {3}));

    CUDA_RESOURCE_VIEW_DESC view{};
    view.format = CU_RES_VIEW_FORMAT_FLOAT_1X32;
    view.firstLayer = view.lastLayer = 1;
    it.view = &view;
    fetches.layer = FIRST;
    assert(it.returns(fetches, {3}));
}

static void mip_levels() {
    Descriptors it;
    it.resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    it.levels = 2;
    it.texels.push_back(9);
    texfuzz_texture *texture;
    assert(it.create(&texture) == TEXFUZZ_MISUSE && says("normalized") && !texture);

    it.sampler.flags = CU_TRSF_NORMALIZED_COORDINATES;
    it.sampler.maxMipmapLevelClamp = 1;
    texfuzz_fetches fetches = at(ZERO, ZERO);
    assert(it.returns(fetches, {1}));
    fetches.dx[0] = fetches.dy[1] = ONE;
    fetches.dx[1] = fetches.dy[0] = ZERO;
    assert(it.returns(fetches, {9}));
    fetches = at(ZERO, ZERO);
    fetches.lod = ONE;
    assert(it.returns(fetches, {9}));
}

static void device_memory() {
    Descriptors it;
    it.resource.resType = CU_RESOURCE_TYPE_LINEAR;
    it.resource.res.linear = {0x10000, CU_AD_FORMAT_FLOAT, 2, 16};
    texfuzz_fetches fetches = at(nullptr, nullptr);
    fetches.index[0] = SECOND;
    assert(it.returns(fetches, {3, 4}));
    assert(!it.returns(at(ONE, nullptr), {3, 4}) && says("integer coordinates only"));

    it.resource.resType = CU_RESOURCE_TYPE_PITCH2D;
    it.resource.res.pitch2D = {0x10000, CU_AD_FORMAT_FLOAT, 1, 2, 2, 32};
    texfuzz_texture *texture;
    assert(it.create(&texture) == TEXFUZZ_INVALID_ARGUMENT && says("32 bytes apart"));
    it.texels = {1, 2, 0, 0, 0, 0, 0, 0, 5, 6};
    assert(it.returns(at(ONE, ONE), {6}));
    it.resource.res.pitch2D.devPtr += 4;
    assert(it.create(&texture) == TEXFUZZ_MISUSE && says("OBJ-2"));
}

static void bad_arguments() {
    Descriptors it;
    assert(!it.returns(at(ONE, nullptr), {0}) && says("takes 2 coordinates"));
    assert(!it.returns(at(nullptr, ONE), {0}) && says("at[0] is NULL"));
    assert(!it.returns(at(ONE, ONE), {0, 0}) && says("take 4 bytes, not 8"));
    assert(it.create(nullptr) == TEXFUZZ_INVALID_ARGUMENT && says("texture is NULL"));
    assert(texfuzz_fetch(nullptr, nullptr, nullptr, 0) == TEXFUZZ_INVALID_ARGUMENT);
    texfuzz_texture_destroy(nullptr);

    texfuzz_texture *texture;
    it.texels.pop_back();
    assert(it.create(&texture) == TEXFUZZ_INVALID_ARGUMENT && says("take 16 bytes"));
    it.array.NumChannels = 0;
    assert(it.create(&texture) == TEXFUZZ_INVALID_ARGUMENT && says("no array with this format"));
}

int main() {
    arrays();
    mip_levels();
    device_memory();
    bad_arguments();
}
