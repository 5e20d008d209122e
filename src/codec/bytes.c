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

static void **state_of(pf_byte_decoder *decoder, const pf_byte_codec *codec) {
    size_t i = 0;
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

pinfeed_status pf_byte_chain_decode(pf_byte_decoder *decoder, const pf_byte_chain *chain,
                                    uint32_t used, const uint8_t *in, size_t in_size, uint8_t *out,
                                    size_t size, pinfeed_error *error) {
    /* The steps that write alternate between two buffers, so that the last one writes to `out`. */
    size_t writers = pf_byte_chain_writers(chain, used), capacity = size + PF_BYTE_SLACK;
    if (writers > 1 && !pf_bytes_reserve(&decoder->spare, capacity))
        return PF_NO_MEMORY(error);
    for (size_t i = chain->count; i-- > 0;) {
        if (!(used >> i & 1))
            continue;
        const pf_byte_codec *codec = chain->steps[i].codec;
        pf_byte_job job = {.in = in,
                           .in_size = in_size,
                           .out = writers % 2 ? out : decoder->spare.data,
                           .capacity = capacity,
                           .parameter = chain->steps[i].parameter,
                           .state = state_of(decoder, codec)};
        PF_TRY(codec->decode(&job, &in_size, error));
        if (!codec->is_checksum) {
            in = job.out;
            writers--;
        }
    }
    if (in_size != size)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it has the wrong size");
    if (in != out)
        memcpy(out, in, size);
    return PINFEED_OK;
}
