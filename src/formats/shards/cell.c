#include "formats/shards/cell.h"

#include "base/error.h"
#include "base/util.h"

#include <stdlib.h>

#define MAX_INFLATED_BYTES (256 * PF_MIB)

void pf_cell_reader_clear(pf_cell_reader *reader) {
    free(reader->stored.data);
    free(reader->inflated.data);
    pf_inflater_destroy(reader->inflater);
}

pinfeed_status pf_cell_missing(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "this member is missing, though other samples have theirs; add it, or remove "
                   "the sample");
}

static pinfeed_status gunzip(pf_cell_reader *reader, pf_encoded *content, pinfeed_error *error) {
    pf_deflated data = {PF_GZIP, content->bytes, content->size};
    pinfeed_status status = pf_inflate_unsized(&reader->inflater, data, pf_gzip_claim(data),
                                               MAX_INFLATED_BYTES, &reader->inflated);
    *content = (pf_encoded){reader->inflated.data, reader->inflated.size, true};
    if (status == PINFEED_END)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "it inflates past the limit of %s; unless it is damaged, store it without gzip",
            pf_size_text(MAX_INFLATED_BYTES).text);
    if (status == PINFEED_ERROR_DATA)
        return PF_FAIL(error, status, "the gzip data is damaged or truncated; fetch it again");
    return status == PINFEED_OK ? status : PF_NO_MEMORY(error);
}

pinfeed_status pf_cell_load(const pf_shard_index *index, size_t sample, size_t column,
                            size_t enough, pf_cell_reader *reader, pf_encoded *content,
                            pinfeed_error *error) {
    const pf_cell *cell = pf_shard_cell(index, sample, column);
    if (!cell->offset)
        return pf_cell_missing(error);
    if (cell->size > PF_MAX_ENCODED_BYTES)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the member is %s, past the limit of %s",
                       pf_size_text(cell->size).text, pf_size_text(PF_MAX_ENCODED_BYTES).text);
    bool gzipped = pf_shard_cell_is_gzipped(index, cell);
    if (cell->is_held) {
        *content = (pf_encoded){reader->labels + cell->offset - 1, cell->size, true};
        return gzipped ? gunzip(reader, content, error) : PINFEED_OK;
    }
    pf_file *shard = pf_shard_of(index, sample);
    const uint8_t *mapped = pf_file_data(shard);
    size_t size = gzipped || mapped ? cell->size : PF_MIN(cell->size, enough);
    if (!mapped) {
        if (!pf_bytes_reserve(&reader->stored, size))
            return PF_NO_MEMORY(error);
        PF_TRY(pf_file_read(shard, cell->offset, reader->stored.data, size, error));
    }
    if (enough < size)
        pf_file_expect(shard, cell->offset, enough);
    pf_file_fault_in(shard, cell->offset, PF_MIN(size, enough));
    *content = (pf_encoded){mapped ? mapped + cell->offset : reader->stored.data, size,
                            size == cell->size};
    return gzipped ? gunzip(reader, content, error) : PINFEED_OK;
}
