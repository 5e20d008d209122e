/* One compressed chunk, after the two bytes of its HDF5 filter's number. */
#include "harness.h"

#include "codec/bytes.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 1000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const pf_byte_codec *codec =
        size < 2 ? NULL : pf_byte_codec_of_hdf5_filter((uint16_t)pf_load_big(data, 2));
    uint8_t *out = malloc(CHUNK_BYTES + PF_BYTE_SLACK);
    pf_byte_chain chain = {.steps = {{.codec = codec, .parameter = 4}}, .count = 1};
    pf_byte_decoder decoder = {0};
    pinfeed_error error;
    if (out && codec && codec->decode)
        pf_byte_chain_decode(&decoder, &chain, 1, data + 2, size - 2, out, CHUNK_BYTES, &error);
    pf_byte_decoder_free(&decoder);
    free(out);
    return 0;
}
