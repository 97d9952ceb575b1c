/* Asks the C library what a Hopper GPU returns for some fetches. It needs no GPU and no driver.
 * docs/c-library.md says how to build it. */

#include <cuda.h>
#include <stdio.h>
#include <string.h>
#include <texfuzz.h>

int main(void) {
    const float texels[2][4] = {{10, 20, 30, 40}, {50, 60, 70, 80}};

    /* These are the descriptors that a program gives to cuArray3DCreate and cuTexObjectCreate. */
    CUDA_ARRAY3D_DESCRIPTOR array;
    memset(&array, 0, sizeof array);
    array.Width = 4;
    array.Height = 2;
    array.Format = CU_AD_FORMAT_FLOAT;
    array.NumChannels = 1;

    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = CU_RESOURCE_TYPE_ARRAY;

    CUDA_TEXTURE_DESC sampler;
    memset(&sampler, 0, sizeof sampler);
    sampler.addressMode[0] = CU_TR_ADDRESS_MODE_BORDER;
    sampler.addressMode[1] = CU_TR_ADDRESS_MODE_CLAMP;
    sampler.filterMode = CU_TR_FILTER_MODE_LINEAR;

    const float x[] = {1.5f, 1.0f, 0.6f, 4.0f}, y[] = {1.5f, 1.0f, 0.5f, 0.5f};
    float results[4];
    texfuzz_fetches fetches;
    memset(&fetches, 0, sizeof fetches);
    fetches.count = 4;
    fetches.at[0] = x;
    fetches.at[1] = y;

    texfuzz_texture *texture;
    if (texfuzz_texture_create(&texture, &resource, &sampler, NULL, &array, 1, texels, sizeof texels) ||
        texfuzz_fetch(texture, &fetches, results, sizeof results)) {
        fprintf(stderr, "%s\n", texfuzz_error());
        texfuzz_texture_destroy(texture);
        return 1;
    }
    for (size_t i = 0; i < fetches.count; i++) {
        printf("tex2D(%g, %g) = %.9g\n", x[i], y[i], results[i]);
    }
    texfuzz_texture_destroy(texture);
    return 0;
}
