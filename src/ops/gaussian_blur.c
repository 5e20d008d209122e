#include "ops/op.h"
#include "ops/pass.h"

#include <math.h>
#include <string.h>

enum { MAX_RADIUS = 31, WEIGHT_BITS = 14, KEPT_BITS = 7 /* of fraction, between the passes */ };

static const pinfeed_option schema[] = {
    PINFEED_OPTION(REALS, "kernel_size", .required = true, .max_count = 2, .min = 1, .max = 9999,
                   .help = "an odd side, or a width and a height"),
    PINFEED_OPTION(REALS, "sigma", .default_value = "0.1,2", .max_count = 2, .ascending = true,
                   .positive = true, .help = "the standard deviation, or its least and most"),
};

typedef struct blur_config {
    int32_t radii[2];
    pf_range sigma;
} blur_config;

/* One axis. Weights go by the distance from the centre, and those that round to zero are cut. */
typedef struct bell {
    int32_t radius;
    uint16_t weights[MAX_RADIUS + 1];
} bell;

_Static_assert(2 * sizeof(bell) <= PF_PARAMETER_BYTES, "a blur fits an action");

static void configure(void *config, const pinfeed_settings *arguments) {
    size_t sides, count;
    const double *size = pinfeed_settings_numbers(arguments, "kernel_size", &sides);
    const double *sigma = pinfeed_settings_numbers(arguments, "sigma", &count);
    *(blur_config *)config = (blur_config){{(int32_t)size[0] / 2, (int32_t)size[sides - 1] / 2},
                                           {sigma[0], sigma[count - 1]}};
}

static const char *problem(const pinfeed_settings *arguments) {
    size_t sides;
    const double *size = pinfeed_settings_numbers(arguments, "kernel_size", &sides);
    blur_config blur;
    configure(&blur, arguments);
    if (fmod(size[0], 2) != 1 || fmod(size[sides - 1], 2) != 1)
        return "kernel_size must be odd";
    if (PF_MAX(blur.radii[0], blur.radii[1]) > MAX_RADIUS && blur.sigma.high > 8)
        return "with a sigma above 8, kernel_size can be at most 63";
    return NULL;
}

static bell make_bell(int32_t radius, double sigma) {
    double heights[MAX_RADIUS + 1], total = 1;
    radius = PF_MIN(radius, MAX_RADIUS);
    for (int32_t i = 1; i <= radius; i++)
        total += 2 * (heights[i] = exp(-0.5 * (i / sigma) * (i / sigma)));
    bell made = {.weights = {1 << WEIGHT_BITS}};
    for (int32_t i = 1; i <= radius; i++) {
        made.weights[i] = (uint16_t)lround(heights[i] / total * (1 << WEIGHT_BITS));
        made.weights[0] -= 2 * made.weights[i];
        made.radius = made.weights[i] ? i : made.radius;
    }
    return made;
}

/* The image is mirrored about its first and last pixels. */
PF_INLINE int64_t mirrored(int64_t at, int64_t length) {
    while (length > 1 && (at < 0 || at >= length))
        at = at < 0 ? -at : 2 * (length - 1) - at;
    return length > 1 ? at : 0;
}

PF_INLINE void blur_down(const bell *down, const pf_picture *input, int64_t y, size_t count,
                         uint32_t *restrict sums, uint16_t *restrict line) {
    const uint8_t *in = pf_picture_at(input, 0, y);
    for (size_t i = 0; i < count; i++)
        sums[i] = (uint32_t)in[i] * down->weights[0];
    for (int32_t tap = 1; tap <= down->radius; tap++) {
        const uint8_t *above = pf_picture_at(input, 0, mirrored(y - tap, input->area.height));
        const uint8_t *below = pf_picture_at(input, 0, mirrored(y + tap, input->area.height));
        uint16_t weight = down->weights[tap];
        for (size_t i = 0; i < count; i++)
            sums[i] += (uint32_t)(uint16_t)(above[i] + below[i]) * weight;
    }
    for (size_t i = 0; i < count; i++)
        line[i] = (uint16_t)(sums[i] >> (WEIGHT_BITS - KEPT_BITS));
}

PF_INLINE void blur_across(const bell *across, uint16_t *restrict line, int64_t width,
                           size_t channels, uint32_t *restrict sums, uint8_t *restrict out) {
    size_t count = (size_t)width * channels;
    for (size_t i = 0; i < count; i++)
        sums[i] = (uint32_t)line[i] * across->weights[0] + (1 << (WEIGHT_BITS + KEPT_BITS - 1));
    for (int64_t tap = 1; tap <= across->radius; tap++) {
        uint16_t *left = line - (size_t)tap * channels, *right = line + (size_t)tap * channels;
        memcpy(left, line + (size_t)mirrored(-tap, width) * channels, channels * sizeof *line);
        memcpy(right + count - channels, line + (size_t)mirrored(width - 1 + tap, width) * channels,
               channels * sizeof *line);
        uint16_t weight = across->weights[tap];
        for (size_t i = 0; i < count; i++)
            sums[i] += (uint32_t)(uint16_t)(left[i] + right[i]) * weight;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = (uint8_t)(sums[i] >> (WEIGHT_BITS + KEPT_BITS));
}

PF_INLINE void blur(const pf_action *action, const pf_picture *input, void *scratch,
                    uint8_t *restrict out) {
    const bell *bells = (const bell *)action->parameters;
    size_t channels = input->type.channels, count = (size_t)input->area.width * channels;
    uint32_t *sums = scratch;
    uint16_t *line = (uint16_t *)(sums + count) + MAX_RADIUS * channels;
    for (int64_t y = 0; y < input->area.height; y++, out += count) {
        blur_down(&bells[1], input, y, count, sums, line);
        blur_across(&bells[0], line, input->area.width, channels, sums, out);
    }
}

PF_DEFINE_VARIANTS(blur)

static size_t scratch_bytes(const pf_action *action) {
    size_t width = (size_t)action->output.size.width + (size_t)2 * MAX_RADIUS;
    return width * action->output.type.channels * (sizeof(uint32_t) + sizeof(uint16_t));
}

static void add_passes(const pf_action *action, pf_passes *passes) {
    const bell *bells = (const bell *)action->parameters;
    pf_pass down = {.kernel = PF_KERNEL_gaussian_blur, .output = passes->image}, across = down;
    down.output.value_bytes = sizeof(uint16_t);
    across.phase = 1;
    pf_add_pass(passes, down, &bells[1], sizeof *bells);
    pf_add_pass(passes, across, &bells[0], sizeof *bells);
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    static const pf_routine routine = {PF_VARIANTS(blur), .scratch_bytes = scratch_bytes,
                                       .add_passes = add_passes};
    const blur_config *self = config;
    double sigma = pf_uniform(&(pf_random){key}, self->sigma);
    bell bells[] = {make_bell(self->radii[0], sigma), make_bell(self->radii[1], sigma)};
    if (bells[0].radius || bells[1].radius)
        pf_add_routine(actions, &routine, bells, sizeof bells);
}

const pf_op pf_gaussian_blur_op = {
    .info = PF_OP_INFO("gaussian-blur", "blur by a random amount", schema),
    .config_bytes = sizeof(blur_config),
    .configure = configure,
    .problem = problem,
    .input = PF_BYTE_PIXELS,
    .stream = 13,
    .draw = draw,
};
