#include "ops/op.h"
#include "ops/pass.h"
#include "ops/routines/colour.h"

static const pinfeed_option schema[] = {PINFEED_OPTION(
    WHOLE, "num_output_channels", .default_value = "1", .help = "1, or 3 that are alike")};

static void configure(void *config, const pinfeed_settings *arguments) {
    *(size_t *)config = pinfeed_settings_whole(arguments, "num_output_channels");
}

static const char *problem(const pinfeed_settings *arguments) {
    size_t channels;
    configure(&channels, arguments);
    return channels == 1 || channels == PF_RGB ? NULL : "num_output_channels must be 1 or 3";
}

static size_t output_channels(const void *config) {
    return *(const size_t *)config;
}

PF_INLINE void grey_row(const uint8_t *in, size_t from, uint8_t *restrict out, size_t to,
                        size_t width) {
    for (size_t x = 0; x < width; x++)
        for (size_t channel = 0; channel < to; channel++)
            out[x * to + channel] = from == 1 ? in[x] : (uint8_t)pf_grey_of(in + x * PF_RGB);
}

PF_INLINE void make_grey(const pf_action *action, const pf_picture *input, void *scratch,
                         uint8_t *restrict out) {
    (void)scratch;
    size_t from = input->type.channels, to = action->output.type.channels;
    size_t width = (size_t)input->area.width;
    for (int64_t y = 0; y < input->area.height; y++, out += width * to) {
        const uint8_t *in = pf_picture_at(input, 0, y);
        if (from == PF_RGB && to == 1)
            grey_row(in, PF_RGB, out, 1, width);
        else if (from == PF_RGB)
            grey_row(in, PF_RGB, out, PF_RGB, width);
        else
            grey_row(in, 1, out, to, width);
    }
}

PF_DEFINE_VARIANTS(make_grey)

static void add_passes(const pf_action *action, pf_passes *passes) {
    pf_pass_image grey = pf_byte_image(action->output.size, action->output.type.channels);
    pf_add_pass(passes, (pf_pass){.kernel = PF_KERNEL_grayscale, .output = grey}, NULL, 0);
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    (void)config, (void)key;
    static const pf_routine routine = {PF_VARIANTS(make_grey), .add_passes = add_passes};
    pf_add_routine(actions, &routine, NULL, 0);
}

const pf_op pf_grayscale_op = {
    .info = PF_OP_INFO("grayscale", "take the colour out", schema),
    .config_bytes = sizeof(size_t),
    .configure = configure,
    .problem = problem,
    .input = PF_COLOUR_PIXELS,
    .output_channels = output_channels,
    .draw = draw,
};
