/* Device strings, against made-up devices. No driver is started. */
#include "device/selector.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const pinfeed_backend_device devices[] = {
        {.type = PINFEED_DEVICE_CPU, .name = "cores"},
        {.type = PINFEED_DEVICE_GPU, .name = "card"},
        {.type = PINFEED_DEVICE_ACCELERATOR, .name = ""},
        {.type = PINFEED_DEVICE_GPU, .name = "card"},
    };
    char *string = strndup(size ? (const char *)data : "", size);
    if (!string)
        return 0;
    pf_selector selector;
    pinfeed_error error;
    pinfeed_status status = pf_selector_parse(string, &selector, &error);
    if (status != PINFEED_OK && (status != PINFEED_ERROR_ARGUMENT || !error.message[0]))
        abort();
    if (status == PINFEED_OK) {
        if (!selector.backend[0] || selector.backend[pf_backend_name_span(selector.backend)])
            abort();
        uint32_t index;
        if (pf_selector_pick(&selector, devices, 4, (uint32_t)size, &index) &&
            (index >= 4 || (selector.kind == PF_SELECT_INDEX && index != selector.index)))
            abort();
    }
    free(string);
    return 0;
}
