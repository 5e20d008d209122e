/* What the formats h5ad and zarr share: all but how they recognise an input. */
#ifndef PF_ARRAY_TREE_OPEN_H
#define PF_ARRAY_TREE_OPEN_H

#include "formats/format.h"

extern const pf_format pf_h5ad_format;

pinfeed_status pf_cells_spell_out(pf_input *input, pinfeed_error *error);
pinfeed_status pf_cells_list_members(const pf_input *input, pinfeed_contents_visitor *visit,
                                     void *user, pinfeed_error *error);
pinfeed_status pf_cells_open(const pf_input *inputs, size_t count, pf_open_context *context,
                             pinfeed_source **out, pinfeed_error *error);

#endif
