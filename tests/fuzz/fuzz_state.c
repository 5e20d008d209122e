/* Whatever decodes must encode to the same bytes, and a mixture that follows it must draw from one
 * of its sources. */
#include "harness.h"

#include "base/random.h"
#include "order/mixture.h"

#include <stdlib.h>
#include <string.h>

static void follow(const pinfeed_state *state) {
    pf_mix_parts parts = {.count = state->mix_sources};
    for (size_t i = 0; i < parts.count; i++)
        parts.weights[i] = (double)(state->mix_taken[i] % 100 + !i);
    pf_mixture mixture;
    pf_mixture_init(&mixture, &parts, state->seed, state->source_length);
    if (!pf_mixture_can_follow(&mixture, state))
        return;
    pf_mixture_follow(&mixture, state);
    uint64_t number;
    size_t source = pf_mixture_draw(&mixture, state->epoch, state->position, &number);
    if (source >= parts.count ||
        (mixture.fingerprint != state->mix_fingerprint && number != state->mix_taken[source]))
        abort();
}

static void decode(const uint8_t *data, size_t size) {
    pinfeed_state state = {.struct_size = sizeof state};
    pinfeed_error error = {0};
    uint8_t again[PINFEED_STATE_MAX_BYTES];
    size_t again_size;
    if (pinfeed_state_decode(data, size, &state, &error) != PINFEED_OK) {
        if (!error.message[0])
            abort();
    } else if (pinfeed_state_encode(&state, again, sizeof again, &again_size, &error) !=
                   PINFEED_OK ||
               again_size != size || memcmp(again, data, size) != 0) {
        abort();
    } else if (state.mix_sources) {
        follow(&state);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    decode(data, size);
    /* No mutation would pass the checksum. */
    uint8_t mended[2 * PINFEED_STATE_MAX_BYTES];
    uint64_t checksum;
    if (size < sizeof checksum || size > sizeof mended)
        return 0;
    checksum = pf_hash_bytes(0, data, size - sizeof checksum);
    memcpy(mended, data, size);
    memcpy(mended + size - sizeof checksum, &checksum, sizeof checksum);
    decode(mended, size);
    return 0;
}
