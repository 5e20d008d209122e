/* Deflated data in memory. zlib streams it, which finds its start or its size at a bounded cost.
 * libdeflate, where it is built in, fills a buffer that is known to be large enough, and is about
 * three times as fast.
 *
 * These set no message, since only the caller can name the data. They give PINFEED_END when the
 * room runs out, PINFEED_ERROR_DATA for damage, or PINFEED_ERROR_MEMORY. */
#ifndef PF_CODEC_INFLATE_H
#define PF_CODEC_INFLATE_H

#include "base/bytes.h"

#include <pinfeed/core.h>

/* Deflate cannot shrink anything by more than this factor. */
enum { PF_DEFLATE_BEST_RATIO = 1032 };

/* gzip may have several members, and zeros after each. */
typedef enum pf_wrapper { PF_RAW_DEFLATE, PF_ZLIB, PF_GZIP } pf_wrapper;

typedef struct pf_deflated {
    pf_wrapper wrapper;
    const uint8_t *bytes;
    size_t size;
} pf_deflated;

/* One thread's state. It starts as NULL. */
typedef struct pf_inflater pf_inflater;
void pf_inflater_destroy(pf_inflater *inflater);

static inline bool pf_is_gzip(const uint8_t *head, size_t size) {
    return size >= 3 && head[0] == 0x1f && head[1] == 0x8b && head[2] == 8;
}

/* All of the data, with its checksums checked. *size is the room, and becomes the size. */
pinfeed_status pf_inflate(pf_inflater **inflater, pf_deflated data, uint8_t *out, size_t *size);
/* The same with no checksums, and `out` is filled even if the room runs out. If it is NULL, the
 * bytes are only counted. */
pinfeed_status pf_inflate_start(pf_deflated data, uint8_t *out, size_t *size);

/* What gzip's trailer gives as the size, or 0 if that cannot be true. It covers the last member
 * alone, and wraps at 4 GiB. */
size_t pf_gzip_claim(pf_deflated data);
/* Inflates at most `limit` bytes into `out`. A false `claim` to their size wastes little memory. */
pinfeed_status pf_inflate_unsized(pf_inflater **inflater, pf_deflated data, size_t claim,
                                  size_t limit, pf_bytes *out);

/* Of zip and gzip. Start `crc` at 0. */
uint32_t pf_crc32(uint32_t crc, const uint8_t *bytes, size_t size);

#endif
