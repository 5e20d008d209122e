/* Owns the table of byte codecs, and runs chains of them. */
#include "codec/bytes.h"

#include "base/util.h"
#include "tables.h"

#include <stdlib.h>
#include <string.h>

#define DECLARE(name) extern const pf_byte_codec pf_##name##_codec;
#define ADDRESS(name) &pf_##name##_codec,
PF_EACH_BYTE_CODEC(DECLARE)
static const pf_byte_codec *const codecs[] = {PF_EACH_BYTE_CODEC(ADDRESS)};
_Static_assert(PF_COUNT(codecs) <= PF_MOST_BYTE_CODECS, "a decoder keeps a state for each codec");

const pf_byte_codec *pf_byte_codec_of_hdf5_filter(uint16_t filter) {
    for (size_t i = 0; filter && i < PF_COUNT(codecs); i++)
        if (codecs[i]->hdf5_filter == filter)
            return codecs[i];
    return NULL;
}

const pf_byte_codec *pf_byte_codec_of_zarr(const char *name) {
    for (size_t i = 0; i < PF_COUNT(codecs); i++)
        if (codecs[i]->zarr_name && !strcmp(codecs[i]->zarr_name, name))
            return codecs[i];
    return NULL;
}

static void **state_of(pf_byte_decoder *decoder, const pf_byte_codec *codec) {
    size_t i = 0;
    if (!codec->free_state)
        return NULL;
    while (codecs[i] != codec)
        i++;
    return &decoder->states[i];
}

void pf_byte_decoder_free(pf_byte_decoder *decoder) {
    for (size_t i = 0; i < PF_COUNT(codecs); i++)
        if (decoder->states[i])
            codecs[i]->free_state(decoder->states[i]);
    free(decoder->spare.data);
}

bool pf_byte_chain_could_give(const pf_byte_chain *chain, uint32_t used, size_t in_size,
                              size_t size) {
    for (size_t i = 0; i < chain->count; i++) {
        if (!(used >> i & 1))
            continue;
        uint32_t ratio = chain->steps[i].codec->best_ratio;
        size = ratio ? size / ratio : 0;
    }
    return in_size >= size;
}

size_t pf_byte_chain_writers(const pf_byte_chain *chain, uint32_t used) {
    size_t writers = 0;
    for (size_t i = 0; i < chain->count; i++)
        writers += used >> i & 1 && chain->steps[i].codec && !chain->steps[i].codec->is_checksum;
    return writers;
}

/* Replaces *data by the result. That lies in `out`, though perhaps after a checksum, or else in
 * the input. */
static pinfeed_status run_steps(pf_byte_decoder *decoder, const pf_byte_chain *chain, uint32_t used,
                                pf_encoded *data, uint8_t *out, size_t capacity,
                                pinfeed_error *error) {
    /* The steps that write alternate between two buffers, so that the last one writes to `out`. */
    size_t writers = pf_byte_chain_writers(chain, used);
    if (writers > 1 && !pf_bytes_reserve(&decoder->spare, capacity))
        return PF_NO_MEMORY(error);
    for (size_t i = chain->count; i-- > 0;) {
        if (!(used >> i & 1))
            continue;
        const struct pf_byte_step *step = &chain->steps[i];
        pf_byte_job job = {.in = data->bytes,
                           .in_size = data->size,
                           .out = writers % 2 ? out : decoder->spare.data,
                           .capacity = capacity,
                           .parameter = step->parameter,
                           .details = step->details,
                           .checksum_leads = step->checksum_leads,
                           .state = state_of(decoder, step->codec)};
        PF_TRY(step->codec->decode(&job, &data->size, error));
        if (!step->codec->is_checksum) {
            data->bytes = job.out;
            writers--;
        } else if (step->checksum_leads) {
            data->bytes += job.in_size - data->size;
        }
    }
    return PINFEED_OK;
}

pinfeed_status pf_byte_chain_decode(pf_byte_decoder *decoder, const pf_byte_chain *chain,
                                    uint32_t used, const uint8_t *in, size_t in_size, uint8_t *out,
                                    size_t size, pinfeed_error *error) {
    pf_encoded data = {.bytes = in, .size = in_size};
    PF_TRY(run_steps(decoder, chain, used, &data, out, size + PF_BYTE_SLACK, error));
    if (data.size != size)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it has the wrong size");
    if (data.bytes != out)
        memmove(out, data.bytes, size);
    return PINFEED_OK;
}

pinfeed_status pf_byte_chain_decode_unsized(pf_byte_decoder *decoder, const pf_byte_chain *chain,
                                            pf_encoded in, size_t guess, size_t most, pf_bytes *out,
                                            pinfeed_error *error) {
    enum { GROWTH = 8 };
    for (size_t room = PF_MAX(guess, in.size) * GROWTH;; room *= GROWTH) {
        room = PF_MIN(room, most);
        if (!pf_bytes_reserve(out, PF_MAX(room, in.size) + PF_BYTE_SLACK))
            return PF_NO_MEMORY(error);
        pf_encoded data = in;
        pinfeed_status status =
            run_steps(decoder, chain, UINT32_MAX, &data, out->data, room + PF_BYTE_SLACK, error);
        if (status == PINFEED_OK)
            memmove(out->data, data.bytes, out->size = data.size);
        if (status != PINFEED_ERROR_DATA || room == most ||
            !pf_byte_chain_could_give(chain, UINT32_MAX, in.size, room))
            return status;
    }
}
