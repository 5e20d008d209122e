#include "formats/shards/text.h"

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

/* Of the character that begins these bytes, in its shortest form; else 0. */
static size_t character_bytes(const uint8_t *bytes, size_t size) {
    uint8_t lead = bytes[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    uint8_t least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (lead < 0xc2 || lead > 0xf4 || length > size || bytes[1] < least || bytes[1] > most)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

pinfeed_status pf_shard_text_put(const pf_encoded *content, const pinfeed_field *field,
                                 pf_sink *sink, uint32_t row, pinfeed_error *error) {
    const uint8_t *bytes = content->size ? content->bytes : (const uint8_t *)"";
    size_t size = content->size;
    if (size > (uint64_t)field->shape[0])
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it is longer than any was when the shard was opened; the shard must not "
                       "change while it is read");
    for (size_t at = 0, length; at < size; at += length)
        if (!(length = character_bytes(bytes + at, size - at)))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the text is not UTF-8, from byte %zu on; save it as UTF-8", at);
    size_t mark = size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
    pf_put_row(sink, field, row, (uint32_t)(size - mark), 0, bytes + mark);
    return PINFEED_OK;
}
