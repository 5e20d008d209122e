/* Rows of one length that whole documents share, with the fields position_ids and segment_ids. */
#ifndef PF_SOURCE_PACK_H
#define PF_SOURCE_PACK_H

#include "source/source.h"

/* Packs the sequence `name`, or for NULL the main one, and every field with the same lengths. It
 * warns of the fields that it leaves out. It measures every document, and reports progress. */
pinfeed_status pf_source_pack(pinfeed_source *source, const char *name, uint32_t row_length,
                              pinfeed_source **out, pinfeed_error *error);

#endif
