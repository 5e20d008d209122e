/* Inflating whole files and archive members into memory, within a budget. */
#ifndef PF_CONTAINER_INFLATE_H
#define PF_CONTAINER_INFLATE_H

#include "storage/file.h"

/* Deflate cannot shrink anything by more than this factor. */
enum { PF_DEFLATE_BEST_RATIO = 1032, PF_PEEK_MOST = 128 << 10 };

static inline bool pf_is_gzip(const uint8_t *head, size_t size) {
    return size >= 3 && head[0] == 0x1f && head[1] == 0x8b && head[2] == 8;
}

/* Inflates every member of a gzip file, and takes the size from *budget_left. `expected` is the
 * size that the content's own header gives, or 0: much more than that is an error. */
pinfeed_status pf_file_gunzip(pf_file *file, uint64_t expected, uint64_t *budget_left,
                              pf_file **out, pinfeed_error *error);

/* Inflates a raw deflate stream, which must give exactly `size` bytes. */
pinfeed_status pf_file_inflate(pf_file *file, uint64_t size, uint64_t *budget_left, pf_file **out,
                               pinfeed_error *error);

/* The first bytes of a gzip or raw deflate stream, at a bounded cost and with no checksum. *size
 * is the room in `head`, up to PF_PEEK_MOST, and becomes the number of bytes. */
pinfeed_status pf_file_peek(pf_file *file, bool gzip, uint8_t *head, size_t *size,
                            pinfeed_error *error);

/* The CRC-32 of zip and gzip. Works in every build. */
pinfeed_status pf_file_crc32(pf_file *file, uint64_t offset, uint64_t size, uint32_t *crc,
                             pinfeed_error *error);

#endif
