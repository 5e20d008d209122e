/* A shard's member as a row of text. */
#ifndef PF_FORMATS_SHARDS_TEXT_H
#define PF_FORMATS_SHARDS_TEXT_H

#include "formats/shards/cell.h"
#include "source/source.h"

/* Whether FIELD=PATH:MEMBER asks for text, and not for the labels that the member spells. */
bool pf_shard_asks_for_text(const pf_input *input);

/* Lengthens the field to hold this member. Only a gzipped one is read for that. */
pinfeed_status pf_shard_text_survey(const pf_shard_index *index, size_t sample, size_t column,
                                    pf_cell_reader *reader, pinfeed_field *field,
                                    pinfeed_error *error);
/* Drops a byte order mark, and refuses what is not UTF-8. */
pinfeed_status pf_shard_text_put(const pf_encoded *content, const pinfeed_field *field,
                                 pf_sink *sink, uint32_t row, pinfeed_error *error);

#endif
