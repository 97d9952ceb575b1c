/* texfuzz: the bits that a Hopper GPU returns for texture fetches, computed on the CPU.
 *
 * A texture is described by the driver API's own structs. Only pointers to them appear here, so this
 * header needs no cuda.h, and the library needs no driver. Any thread may call any function, and
 * several may fetch from one texture at once. */

#ifndef TEXFUZZ_H
#define TEXFUZZ_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUDA_RESOURCE_DESC_st;
struct CUDA_TEXTURE_DESC_st;
struct CUDA_RESOURCE_VIEW_DESC_st;
struct CUDA_ARRAY3D_DESCRIPTOR_st;

typedef enum texfuzz_status {
    TEXFUZZ_OK = 0,
    /* An argument is missing or out of range, or does not fit another. */
    TEXFUZZ_INVALID_ARGUMENT = 1,
    /* CUDA forbids such a texture or fetch, so it has no defined result. */
    TEXFUZZ_MISUSE = 2
} texfuzz_status;

typedef struct texfuzz_texture texfuzz_texture;

/* Many fetches by one instruction. Zero the struct, and set what the instruction has. Every pointer
 * that is not NULL leads to `count` values. */
typedef struct texfuzz_fetches {
    size_t count;
    /* x, y and z, as many as the texture has axes. A cubemap takes the three of a direction. */
    const float *at[3];
    /* Integer coordinates in place of `at`, as tex1Dfetch takes them. */
    const int *index[3];
    /* For a layered texture. */
    const int *layer;
    /* The level of detail, as tex2DLod takes it. */
    const float *lod;
    /* The gradients, as tex2DGrad takes them, with a component for each coordinate. */
    const float *dx[3];
    const float *dy[3];
    /* If not 0, each fetch gathers the channel `component`, as tex2Dgather does. */
    int gather;
    unsigned component;
    /* -8 to 7 texels to add on each axis. */
    int offset[3];
    /* How many of the four result words to return. 0 means one a channel, or four for a gather. */
    unsigned words;
    /* The most threads to use. 0 means all cores for large arrays. */
    unsigned threads;
} texfuzz_fetches;

/* Makes a texture from the arguments of cuTexObjectCreate. `view` may be NULL.
 *
 * The handle or device pointer in `resource` is never followed. For an array, `array` is the descriptor
 * that it was created with, and `levels` the count of a mipmapped one. Otherwise both are ignored.
 *
 * The `bytes` of `texels` are host memory, and are copied. Those of an array are packed in the order
 * level, layer, face or slice, row, texel and channel. Pitched rows lie pitchInBytes apart. */
texfuzz_status texfuzz_texture_create(texfuzz_texture **texture,
                                      const struct CUDA_RESOURCE_DESC_st *resource,
                                      const struct CUDA_TEXTURE_DESC_st *sampler,
                                      const struct CUDA_RESOURCE_VIEW_DESC_st *view,
                                      const struct CUDA_ARRAY3D_DESCRIPTOR_st *array, unsigned levels,
                                      const void *texels, size_t bytes);

/* Does nothing with NULL. */
void texfuzz_texture_destroy(texfuzz_texture *texture);

/* Writes the 32-bit words of each fetch side by side. They are floats, unless the texture is read as
 * integers. `results` has exactly `bytes` bytes for them, and overlaps no operand. */
texfuzz_status texfuzz_fetch(const texfuzz_texture *texture, const texfuzz_fetches *fetches,
                             void *results, size_t bytes);

/* The cause of this thread's latest error. The text lasts until its next one. */
const char *texfuzz_error(void);

#ifdef __cplusplus
}
#endif

#endif
