/* Codecs from bytes to bytes, such as a chunk of an array goes through. NAME.c defines
 * pf_NAME_codec. */
#ifndef PF_CODEC_BYTES_H
#define PF_CODEC_BYTES_H

#include "base/bytes.h"
#include "codec/byte_codec.h"

enum {
    PF_MOST_BYTE_CODECS = 16,
    PF_MOST_BYTE_STEPS = 8,
    /* The room that a chain needs past the end of its result, for checksums that were compressed.
     */
    PF_BYTE_SLACK = 4 * PF_MOST_BYTE_STEPS
};

/* NULL if the table has none. */
const pf_byte_codec *pf_byte_codec_of_zarr(const char *name);
const pf_byte_codec *pf_byte_codec_of_hdf5_filter(uint16_t filter);

/* The codecs that some bytes went through, in the order of encoding. */
typedef struct pf_byte_chain {
    struct pf_byte_step {
        const pf_byte_codec *codec;
        uint32_t parameter;
        bool checksum_leads;
        const void *details; /* borrowed */
    } steps[PF_MOST_BYTE_STEPS];
    size_t count;
} pf_byte_chain;

/* One thread's scratch. A zeroed one is ready. */
typedef struct pf_byte_decoder {
    void *states[PF_MOST_BYTE_CODECS];
    pf_bytes spare;
} pf_byte_decoder;

void pf_byte_decoder_free(pf_byte_decoder *decoder);

/* In these, `used` has a bit for each step of the chain that these bytes went through. */

/* Whether so few bytes could decode to `size`. Ask before allocating for a size that a file claims.
 */
bool pf_byte_chain_could_give(const pf_byte_chain *chain, uint32_t used, size_t in_size,
                              size_t size);
/* The steps that write bytes. With more than one, decoding needs the decoder's `spare`. */
size_t pf_byte_chain_writers(const pf_byte_chain *chain, uint32_t used);
/* The result must be `size` bytes, and `out` has room for PF_BYTE_SLACK more. */
pinfeed_status pf_byte_chain_decode(pf_byte_decoder *decoder, const pf_byte_chain *chain,
                                    uint32_t used, const uint8_t *in, size_t in_size, uint8_t *out,
                                    size_t size, pinfeed_error *error);
/* Through every step, to a size that is not known. It tries ever more room, from `guess` to `most`,
 * since a codec does not tell damage from a lack of room. */
pinfeed_status pf_byte_chain_decode_unsized(pf_byte_decoder *decoder, const pf_byte_chain *chain,
                                            pf_encoded in, size_t guess, size_t most, pf_bytes *out,
                                            pinfeed_error *error);

#endif
