/* Memory that grows and is then reused. Each type starts zeroed. */
#ifndef PF_BASE_BYTES_H
#define PF_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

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

#define PF_STARTS_WITH(bytes, size, literal)                                                       \
    ((size) >= sizeof(literal) - 1 && memcmp(bytes, literal, sizeof(literal) - 1) == 0)

static inline uint32_t pf_load_big(const uint8_t *bytes, size_t count) {
    uint32_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

static inline uint32_t pf_load_little(const uint8_t *bytes, size_t count) {
    uint32_t value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}

/* Borrowed bytes that have yet to be decoded. */
typedef struct pf_encoded {
    const uint8_t *bytes;
    size_t size;
    bool whole; /* or only their start */
} pf_encoded;

#define PF_MAX_ENCODED_BYTES ((size_t)1 << 31)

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
