#include "formats/shards/text.h"

#include "base/utf8.h"
#include "base/util.h"
#include "source/fields.h"

#include <string.h>

bool pf_shard_asks_for_text(const pf_input *input) {
    static const char *const labels[] = {"label", "labels", "y", "target", "class"};
    for (size_t i = 0; input->field && i < PF_COUNT(labels); i++)
        if (!strcmp(input->field, labels[i]))
            return false;
    return input->member && !pf_shard_json_key(input->member);
}

pinfeed_status pf_shard_text_survey(const pf_shard_index *index, size_t sample, size_t column,
                                    pf_cell_reader *reader, pinfeed_field *field,
                                    pinfeed_error *error) {
    const pf_cell *cell = pf_shard_cell(index, sample, column);
    pf_encoded content = {.size = cell->size};
    /* Loading is also what refuses a member that is too large. */
    if (pf_shard_cell_is_gzipped(index, cell) || cell->size > PF_MAX_ENCODED_BYTES)
        PF_TRY(pf_cell_load(index, sample, column, SIZE_MAX, reader, &content, error));
    field->shape[0] = PF_MAX(field->shape[0], (int64_t)PF_MIN(content.size, INT32_MAX));
    return PINFEED_OK;
}

pinfeed_status pf_shard_text_put(const pf_encoded *content, const pinfeed_field *field,
                                 pf_sink *sink, uint32_t row, pinfeed_error *error) {
    const uint8_t *bytes = content->size ? content->bytes : (const uint8_t *)"";
    size_t size = content->size;
    if (size > (uint64_t)field->shape[0])
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it is longer than any was when the shard was opened; the shard must not "
                       "change while it is read");
    PF_TRY(pf_check_utf8(bytes, size, error));
    size_t mark = size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
    pf_put_row(sink, field, row, (uint32_t)(size - mark), 0, bytes + mark);
    return PINFEED_OK;
}
