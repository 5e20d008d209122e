/* An array that is stored in chunks: its shape, where each chunk's bytes lie, and how they are
 * encoded. A container fills this in, and reader.h reads it. Nothing here knows the container.
 *
 * Chunks tile the array in C order. Each holds its elements in C order and has the full chunk
 * shape, even where it reaches past the array's edge. A container either adds every chunk at the
 * start, or gives a finder, which is asked for each chunk when that is first read. */
#ifndef PF_CONTAINER_CHUNKED_ARRAY_H
#define PF_CONTAINER_CHUNKED_ARRAY_H

#include "codec/bytes.h"
#include "storage/file.h"

#include <stdatomic.h>

enum { PF_CHUNKED_MAX_RANK = 8 };

typedef struct pf_chunk {
    pf_file
        *file; /* borrowed; NULL if it was never written or, with steps, if the finder loads it */
    uint64_t offset;
    uint32_t size;
    uint16_t steps; /* a bit for each step of the array's chain that it went through */
    /* With a finder: whether the above are set, and whether it was hinted since its last load. */
    atomic_bool is_found, is_hinted;
    /* The cache owns these. */
    _Atomic(struct pf_chunk_cache_segment *) segment;
    _Atomic(struct pf_chunk_cache_entry *) entry;
} pf_chunk;

/* The steps of a chunk that has no codec, but that cannot be read where it lies. */
enum { PF_CHUNK_COPIED = 1 << PF_MOST_BYTE_STEPS };

typedef struct pf_chunked_array pf_chunked_array;

/* A container embeds this as its first member. All but destroy() may run on several threads. */
typedef struct pf_chunk_finder {
    /* Sets the chunk, and perhaps others, each with `is_found` last. */
    pinfeed_status (*find)(const pf_chunked_array *array, size_t number, pinfeed_error *error);
    /* For an encoded chunk with no file. Leaves `stored` zeroed if it was never written. */
    pinfeed_status (*load)(const pf_chunked_array *array, size_t number, pf_bytes *room,
                           pf_encoded *stored, pinfeed_error *error);
    /* The chunk will be loaded soon. */
    void (*hint_load)(const pf_chunked_array *array, size_t number);
    /* Puts the chunk's name before the message. */
    void (*name)(const pf_chunked_array *array, size_t number, pinfeed_error *error);
    void (*destroy)(struct pf_chunk_finder *finder);
    pf_hint_use hint_use;
} pf_chunk_finder;

/* It owns `fill`, `memory` and `chunks`, which come from malloc(), and its finder. A zeroed one may
 * be closed. */
struct pf_chunked_array {
    size_t element_size;
    pinfeed_dtype dtype; /* AUTO unless each element is one number */
    bool big_endian;
    bool rises;    /* a hint for the cache: most values are just above the one before */
    uint8_t *fill; /* the element where nothing was written; NULL for zeros */

    size_t rank;
    uint64_t shape[PF_CHUNKED_MAX_RANK];
    uint64_t count;     /* of elements */
    uint64_t row_count; /* of elements for each index of the first axis */

    /* One of these three holds the values. Without any, every value is the fill. */
    uint8_t *memory;
    pf_file *file; /* borrowed; they lie in one plain piece, from `offset` */
    uint64_t offset;
    pf_chunk *chunks;
    pf_chunk_finder *finder; /* or NULL */

    pf_byte_chain chain;
    uint64_t chunk_shape[PF_CHUNKED_MAX_RANK];
    uint64_t grid[PF_CHUNKED_MAX_RANK]; /* chunks along each axis */
    size_t chunk_count, chunk_bytes;
    size_t written_chunks, encoded_chunks; /* with a finder, the most that may be encoded */
    size_t largest_stored;                 /* the room that loading a chunk needs; or a guess */
};

/* Starts an array of elements that are not numbers, or with a `dtype` of numbers, which all have
 * the fill value so far. Its size in bytes must fit an int64_t. */
void pf_chunked_init(pf_chunked_array *array, pinfeed_dtype dtype, size_t element_size,
                     const uint64_t *shape, size_t rank);
/* Numbers that are already in memory. It takes over `bytes`. */
void pf_chunked_from_memory(pf_chunked_array *array, void *bytes, pinfeed_dtype dtype,
                            const uint64_t *shape, size_t rank);
void pf_chunked_close(pf_chunked_array *array);

/* Divides the array into chunks, with none written yet. Fails past the limits. */
pinfeed_status pf_chunked_divide(pf_chunked_array *array, const uint64_t *chunk_shape,
                                 pinfeed_error *error);
/* Says where the chunk at `place` in the grid lies. Each of its `steps` must have a codec that can
 * decode. Fails if there is no such place, if it is taken, or if the bytes cannot be the chunk. */
pinfeed_status pf_chunked_add(pf_chunked_array *array, const uint64_t *place, pf_file *file,
                              uint64_t offset, uint64_t size, uint32_t steps, pinfeed_error *error);

static inline bool pf_chunked_has_found(const pf_chunked_array *array, size_t number) {
    return !array->finder ||
           atomic_load_explicit(&array->chunks[number].is_found, memory_order_acquire);
}

/* The chunk, if that is known without asking the storage; else NULL. */
static inline pf_chunk *pf_chunked_peek(const pf_chunked_array *array, size_t number) {
    return pf_chunked_has_found(array, number) ? &array->chunks[number] : NULL;
}

static inline pinfeed_status pf_chunked_find(const pf_chunked_array *array, size_t number,
                                             pf_chunk **chunk, pinfeed_error *error) {
    *chunk = &array->chunks[number];
    if (!array->finder)
        return PINFEED_OK;
    if (!pf_chunked_has_found(array, number))
        PF_TRY(array->finder->find(array, number, error));
    /* No source keeps a finder's files, so nobody else asks this. */
    return !(*chunk)->steps && (*chunk)->file ? pf_file_check_whole((*chunk)->file, error)
                                              : PINFEED_OK;
}

/* An encoded chunk's bytes: in its mapped file, or in `room`. They are NULL if it turns out that
 * the chunk was never written. Fails if they are too few to be the chunk. */
pinfeed_status pf_chunked_load(const pf_chunked_array *array, pf_chunk *chunk, pf_bytes *room,
                               pf_encoded *stored, pinfeed_error *error);
/* `out` has room for a chunk and PF_BYTE_SLACK more. */
pinfeed_status pf_chunked_decode(const pf_chunked_array *array, const pf_chunk *chunk,
                                 const pf_encoded *stored, pf_byte_decoder *decoder, uint8_t *out,
                                 pinfeed_error *error);
/* Writes the fill value `count` times. */
void pf_chunked_fill(const pf_chunked_array *array, size_t count, uint8_t *out);
/* That range of the chunk's decoded bytes will be read soon. It may wait for an index. */
void pf_chunked_hint_chunk(const pf_chunked_array *array, size_t number, uint64_t offset,
                           uint64_t size);

/* For the traits of a source, which has no file to keep for an array with a finder. */
static inline pf_hint_use pf_chunked_hint_use(const pf_chunked_array *array) {
    return array->finder ? array->finder->hint_use : PF_HINTS_NEVER;
}

uint64_t pf_chunked_held_bytes(const pf_chunked_array *array);
/* Saved state depends on this. */
pinfeed_status pf_chunked_fingerprint(const pf_chunked_array *array, uint64_t *hash,
                                      pinfeed_error *error);

#endif
