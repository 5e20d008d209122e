/* Whatever decodes must encode to the same bytes. */
#include "harness.h"

#include <pinfeed/state.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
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
    }
    return 0;
}
