#include "ops/op.h"

static const pinfeed_option schema[] = {PF_CHANCE_ARGUMENT};

static void run(const void *config, const pf_picture *input, uint64_t key, uint8_t *out) {
    uint8_t flipped_bits = pf_by_chance(config, key) ? 0xff : 0;
    size_t row_bytes = (size_t)input->area.width * input->type.bytes;
    for (int64_t y = 0; y < input->area.height; y++, out += row_bytes) {
        const uint8_t *in = pf_picture_at(input, 0, y);
        for (size_t i = 0; i < row_bytes; i++)
            out[i] = in[i] ^ flipped_bits;
    }
}

const pf_op pf_random_invert_op = {
    .info = PF_OP_INFO("random-invert", "invert the colours, by chance", schema),
    .config_bytes = sizeof(double),
    .configure = pf_configure_chance,
    .stream = 5,
    .run = run,
};
