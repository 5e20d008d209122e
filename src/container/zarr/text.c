#include "container/zarr/text.h"

#include "base/progress.h"
#include "base/utf8.h"
#include "base/util.h"
#include "container/chunked/reader.h"

#include <stdlib.h>

typedef struct loader {
    const pf_chunked_array *array;
    const pf_zarr_element *element;
    pf_json fill;
    uint64_t limit;
    pf_names *strings;
    pf_byte_decoder decoder;
    pf_bytes stored, decoded, text;
    pinfeed_error *error;
} loader;

static pinfeed_status check_limit(const loader *self) {
    return pf_names_bytes(self->strings) > self->limit
               ? pf_vector_is_too_large(self->limit, self->error)
               : PINFEED_OK;
}

static pinfeed_status add_fill(loader *self, size_t count) {
    bool is_text = pf_json_kind(self->fill) == '"' && !pf_json_is(self->fill, "");
    if (is_text && self->element->kind == PF_ZARR_BYTES)
        return PF_FAIL(self->error, PINFEED_ERROR_UNSUPPORTED,
                       "its fill_value is in base64; write it again with an empty one");
    for (size_t i = 0; i < count; i++) {
        PF_TRY(is_text ? pf_json_add_string(self->fill, self->strings, self->error)
                       : pf_names_add(self->strings, "", 0, self->error));
        PF_TRY(check_limit(self));
    }
    return PINFEED_OK;
}

static pinfeed_status add_utf32(loader *self, const uint8_t *units) {
    size_t size = self->element->size;
    if (!pf_bytes_reserve(&self->text, size))
        return PF_NO_MEMORY(self->error);
    char *start = self->text.data, *out = start;
    for (const uint8_t *at = units; at < units + size; at += 4) {
        uint32_t code = self->element->big_endian ? pf_load_big(at, 4) : pf_load_little(at, 4);
        if (code > 0x10ffff)
            return PF_FAIL(self->error, PINFEED_ERROR_DATA, "its text is not UTF-32");
        out = pf_put_utf8(out, code);
    }
    return pf_names_add(self->strings, start, (size_t)(out - start), self->error);
}

static pinfeed_status add_fixed(loader *self, size_t count) {
    size_t size = self->element->size;
    if (self->decoded.size != self->array->chunk_bytes)
        return PF_FAIL(self->error, PINFEED_ERROR_DATA, "it has the wrong size");
    for (const uint8_t *at = self->decoded.data; count--; at += size)
        PF_TRY(self->element->kind == PF_ZARR_UTF32
                   ? add_utf32(self, at)
                   : pf_names_add(self->strings, (const char *)at, size, self->error));
    return PINFEED_OK;
}

/* The number of strings, and then each one after its length. */
static pinfeed_status add_varying(loader *self, size_t count) {
    const uint8_t *at = self->decoded.data, *end = at + self->decoded.size;
    if (end - at < 4 || pf_load_little(at, 4) != self->array->chunk_shape[0])
        return PF_FAIL(self->error, PINFEED_ERROR_DATA, "it has the wrong number of strings");
    for (at += 4; count--; at += 4 + pf_load_little(at, 4)) {
        if (end - at < 4 || pf_load_little(at, 4) > (size_t)(end - at) - 4)
            return PF_FAIL(self->error, PINFEED_ERROR_DATA, "it ends within a string");
        PF_TRY(
            pf_names_add(self->strings, (const char *)at + 4, pf_load_little(at, 4), self->error));
    }
    return PINFEED_OK;
}

static pinfeed_status add_chunk(loader *self, size_t number) {
    const pf_chunked_array *array = self->array;
    size_t count = PF_MIN(array->chunk_shape[0], array->count - number * array->chunk_shape[0]);
    pf_chunk *chunk;
    pf_encoded stored = {0};
    PF_TRY(pf_progress_check(self->error));
    PF_TRY(pf_chunked_find(array, number, &chunk, self->error));
    if (chunk->steps)
        PF_TRY(pf_chunked_load(array, chunk, &self->stored, &stored, self->error));
    if (!stored.bytes)
        return add_fill(self, count);
    bool varies = self->element->kind == PF_ZARR_VARYING;
    size_t most = varies ? PF_MIN(self->limit, PF_MAX_ENCODED_BYTES) : array->chunk_bytes;
    pinfeed_status status =
        pf_byte_chain_decode_unsized(&self->decoder, &array->chain, stored, array->chunk_bytes,
                                     most, &self->decoded, self->error);
    if (status == PINFEED_ERROR_DATA && varies)
        pf_error_append(self->error, ", or it holds more than %s", pf_size_text(most).text);
    if (status == PINFEED_OK)
        status = varies ? add_varying(self, count) : add_fixed(self, count);
    if (status == PINFEED_ERROR_DATA)
        array->finder->name(array, number, self->error);
    return status == PINFEED_OK ? check_limit(self) : status;
}

pinfeed_status pf_zarr_load_strings(const pf_chunked_array *array, const pf_zarr_element *element,
                                    pf_json fill, uint64_t limit, pf_vector *vector,
                                    pinfeed_error *error) {
    *vector = (pf_vector){.type = {.size = element->size}, .count = array->count};
    PF_TRY(pf_vector_check_rank(array, error));
    if (array->count > limit / sizeof(size_t) || array->chunk_bytes > limit)
        return pf_vector_is_too_large(limit, error);
    if (pf_chunked_hint_use(array) == PF_HINTS_ALWAYS)
        pf_chunked_hint(array, 0, array->count);
    loader self = {array, element, fill, limit, &vector->strings, .error = error};
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; status == PINFEED_OK && i < array->chunk_count; i++)
        status = add_chunk(&self, i);
    pf_byte_decoder_free(&self.decoder);
    free(self.stored.data);
    free(self.decoded.data);
    free(self.text.data);
    return status;
}
