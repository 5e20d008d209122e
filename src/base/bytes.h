/* Memory that grows and is then reused. Each type starts zeroed. */
#ifndef PF_BASE_BYTES_H
#define PF_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes, or an array of any one type. End it with free(buffer.data). */
typedef struct pf_bytes {
    void *data;
    size_t size;
    size_t capacity;
} pf_bytes;

/* Makes the capacity at least `size`, and keeps the content. False when out of memory. */
bool pf_bytes_reserve(pf_bytes *bytes, size_t size);
bool pf_bytes_append(pf_bytes *bytes, const void *more, size_t size);
/* Appends `length` bytes of text and a NUL. */
bool pf_bytes_append_text(pf_bytes *bytes, const char *text, size_t length);

/* Serves a codec's allocations for one image, so that the next image needs no malloc(). */
typedef struct pf_arena {
    struct pf_arena_block *blocks;
    size_t used; /* of the first block */
} pf_arena;

/* Aligned to 64; NULL when out of memory. */
void *pf_arena_take(pf_arena *arena, size_t size);
/* Ends all that was taken. */
void pf_arena_reset(pf_arena *arena);
void pf_arena_free(pf_arena *arena);

#endif
