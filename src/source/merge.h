/* Makes one description of a field from those that the parts of a concatenation give it. */
#ifndef PF_SOURCE_MERGE_H
#define PF_SOURCE_MERGE_H

#include "base/error.h"
#include "source/source.h"

/* Widens `merged` so that it holds the rows of `own` too, which is that part's. `labels` names each
 * part for messages, or is NULL. */
pinfeed_status pf_merge_field(pinfeed_field *merged, const pinfeed_field *own,
                              const char *const *labels, size_t part, pinfeed_error *error);
/* Whether both name their classes, and differently. */
bool pf_classes_clash(const pinfeed_field *a, const pinfeed_field *b);
void pf_append_part_label(pinfeed_error *error, const char *const *labels, size_t part);

#endif
