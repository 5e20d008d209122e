/* A file's checkpoints: places in its scan where decoding can begin.
 *
 * Making them reads every symbol of the file. A file gets them only if libjpeg would decode it with
 * no warning and no overflow, so that a later decode needs no check to give libjpeg's pixels. */
#ifndef PF_CODEC_JPEG_INDEX_H
#define PF_CODEC_JPEG_INDEX_H

#include "base/error.h"
#include "codec/jpeg/baseline.h"
#include "codec/jpeg/huffman.h"

typedef struct __attribute__((packed)) pf_jpeg_checkpoint {
    uint32_t bit; /* in the file, stuffing included */
    int16_t dc[3];
} pf_jpeg_checkpoint;

/* One checkpoint before every `spacing` MCUs, and a last one at the scan's end. */
typedef struct __attribute__((packed)) pf_jpeg_index {
    uint16_t spacing;
    pf_jpeg_checkpoint checkpoints[];
} pf_jpeg_index;

static inline size_t pf_jpeg_index_bytes(uint32_t mcus, uint32_t spacing) {
    return sizeof(pf_jpeg_index) + ((mcus - 1) / spacing + 2) * sizeof(pf_jpeg_checkpoint);
}

/* The index lies in the arena, and has at most `room` bytes. It is empty if the file gets none. */
pinfeed_status pf_jpeg_make_index(pf_jpeg_lookups *lookups, pf_arena *arena, const pf_encoded *file,
                                  size_t room, pf_encoded *index, pinfeed_error *error);

#endif
