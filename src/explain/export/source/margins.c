/* These replace the C library's functions, for the driver too. Each block ends in a margin of zeros and
 * a label with its size. So a write past its end does no harm, and is seen when the block is freed. */
enum { MARGIN = $margin };
void *__libc_calloc(size_t, size_t), __libc_free(void *);
static size_t *label_of(void *block) {
    return (size_t *)((char *)block + malloc_usable_size(block)) - 2;
}
void *calloc(size_t count, size_t size) {
    size_t bytes = count * size;
    void *block = __libc_calloc(bytes + MARGIN + 2 * sizeof bytes, 1);
    if (block) label_of(block)[0] = bytes, label_of(block)[1] = ~bytes;
    return block;
}
void *malloc(size_t bytes) {
    return calloc(bytes, 1);
}
void free(void *block) {
    volatile size_t *label = block ? label_of(block) : NULL;
    if (label && label[0] == ~label[1]) {
        int reach = MARGIN;
        while (reach > 0 && !((char *)block)[label[0] + reach - 1]) reach--;
        if (reach) {
            fflush(stdout);
            dprintf(1, "WRONG a block of %zu bytes was written up to %d bytes past its end\n", label[0], reach);
            abort();
        }
        label[1] = label[0];
    }
    __libc_free(block);
}
void *realloc(void *old, size_t bytes) {
    void *block = malloc(bytes);
    if (!block || !old) return block;
    memcpy(block, old, bytes < malloc_usable_size(old) ? bytes : malloc_usable_size(old));
    free(old);
    return block;
}
