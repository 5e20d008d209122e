#include "ops/margins.h"

static const pinfeed_option schema[] = {PF_PADDING_ARGUMENT(.required = true),
                                        PF_FILL_ARGUMENT("0"), PF_PADDING_MODE_ARGUMENT};

static void configure(void *config, const pinfeed_settings *arguments) {
    *(pf_margins *)config = pf_margins_argument(arguments);
}

/* Where nothing is left, place() says so. */
static pf_extent output_size(const void *config, pf_extent input) {
    pf_extent size = pf_padded_size(config, input);
    return input.width ? (pf_extent){PF_MAX(size.width, 1), PF_MAX(size.height, 1)} : input;
}

static pinfeed_status place(const void *config, pf_extent input, uint64_t key,
                            pf_geometry *geometry, pinfeed_error *error) {
    (void)key;
    return pf_place_margins(config, input, geometry, error);
}

const pf_op pf_pad_op = {
    .info = PF_OP_INFO("pad", "add a border", schema),
    .config_bytes = sizeof(pf_margins),
    .configure = configure,
    .problem = pf_margins_problem,
    .output_size = output_size,
    .place = place,
};
