/* A tar's table of contents: its members, and the content of those that look like labels.
 *
 * A tar stores none, so making one takes a walk over every header. It is plain bytes, which the
 * disk cache keeps for a tar that is remote or large. */
#ifndef PF_FORMATS_SHARDS_TOC_H
#define PF_FORMATS_SHARDS_TOC_H

#include "container/tar.h"
#include "formats/format.h"

/* One for each input's file, from the cache or by walks that overlap. `tocs` start zeroed, and need
 * freeing after a failure too. */
pinfeed_status pf_tocs_read(const pf_input *tars, size_t count, const pinfeed_settings *settings,
                            pf_bytes *tocs, pinfeed_error *error);

/* Gives the member at *at, which starts as 0, and moves on. False after the last. *content is NULL
 * unless the table has it. */
bool pf_toc_next(const pf_bytes *toc, size_t *at, pf_tar_member *member, const uint8_t **content);
bool pf_toc_has_end_mark(const pf_bytes *toc);

#endif
