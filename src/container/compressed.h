/* Inflating whole files and archive members into memory, within a budget. */
#ifndef PF_CONTAINER_COMPRESSED_H
#define PF_CONTAINER_COMPRESSED_H

#include "codec/inflate.h"
#include "storage/file.h"

/* Takes the size from *budget_left. `expected` is the size that an archive or the content's own
 * header gives, or 0: much more than that is an error. */
pinfeed_status pf_file_inflate(pf_file *file, pf_wrapper wrapper, uint64_t expected,
                               uint64_t *budget_left, pf_file **out, pinfeed_error *error);
/* The first bytes, at a bounded cost and with no checksum. *size is the room in `head`, and becomes
 * the number of bytes. */
pinfeed_status pf_file_peek(pf_file *file, pf_wrapper wrapper, uint8_t *head, size_t *size,
                            pinfeed_error *error);

#endif
