/* Inflating one gzipped member of a shard into reused memory. */
#ifndef PF_IMAGES_GUNZIP_H
#define PF_IMAGES_GUNZIP_H

#include "base/bytes.h"

#include <pinfeed/core.h>

#define PF_MAX_INFLATED_MEMBER ((size_t)256 << 20)

/* `*inflater` starts as NULL. Sets out->size. */
pinfeed_status pf_gunzip_member(void **inflater, const uint8_t *packed, size_t size, pf_bytes *out,
                                pinfeed_error *error);
void pf_inflater_destroy(void *inflater);

#endif
