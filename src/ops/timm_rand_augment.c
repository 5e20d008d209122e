/* timm's RandAugment has other changes and strengths than torchvision's, and warps with Pillow. */
#include "ops/routines/policy.h"

#include <math.h>

static const pinfeed_option schema[] = {
    PINFEED_OPTION(REAL, "magnitude", .default_value = "10", .max = 1000,
                   .help = "the strength, of which 10 is full"),
    PINFEED_OPTION(WHOLE, "num_layers", .default_value = "2", .max = 32,
                   .help = "changes to draw for an image"),
    PINFEED_OPTION(REAL, "prob", .default_value = "0.5", .max = 1,
                   .help = "the probability that each is made"),
    PINFEED_OPTION(REAL, "magnitude_std", .default_value = "0", .max = INFINITY,
                   .help = "its standard deviation; above 100, it is uniform from 0"),
    PINFEED_OPTION(REAL, "magnitude_max", .default_value = "10", .positive = true, .max = 1000,
                   .help = "the bound on it"),
    PINFEED_OPTION(BOOL, "increasing", .help = "every change grows with the magnitude"),
    PINFEED_OPTION(CHOICE, "interpolation", .choices = "nearest|bilinear|bicubic|random",
                   .default_value = "random", .help = "the filter; random is one of the last two"),
    PF_FILL_ARGUMENT("128"),
    PINFEED_OPTION(REAL, "translate_pct", .default_value = "0.45", .max = 1,
                   .help = "the share of a side that a full shift is"),
};

typedef struct policy {
    double magnitude, deviation, most, chance, shift;
    uint64_t layers;
    bool increasing;
    pf_warp_style style;
} policy;

static void configure(void *config, const pinfeed_settings *arguments) {
    *(policy *)config = (policy){.magnitude = pinfeed_settings_real(arguments, "magnitude"),
                                 .deviation = pinfeed_settings_real(arguments, "magnitude_std"),
                                 .most = pinfeed_settings_real(arguments, "magnitude_max"),
                                 .chance = pinfeed_settings_real(arguments, "prob"),
                                 .shift = pinfeed_settings_real(arguments, "translate_pct"),
                                 .layers = pinfeed_settings_whole(arguments, "num_layers"),
                                 .increasing = pinfeed_settings_whole(arguments, "increasing"),
                                 .style = pf_warp_style_argument(arguments)};
}

static double draw_strength(const policy *self, pf_random *random) {
    double magnitude = self->deviation > 100
                           ? pf_random_unit(random) * self->magnitude
                           : self->magnitude + self->deviation * pf_normal(random);
    return fmin(fmax(magnitude, 0), self->most) / 10;
}

static double amount_of(const policy *self, pf_change change, double strength, double sign,
                        pf_extent size) {
    double bits = trunc(strength * 4), threshold = fmin(trunc(strength * 256), 256);
    switch (change) {
    case PF_SHEAR_X:
    case PF_SHEAR_Y: return sign * strength * 0.3;
    case PF_SHIFT_X: return sign * strength * self->shift * (double)size.width;
    case PF_SHIFT_Y: return sign * strength * self->shift * (double)size.height;
    case PF_ROTATE: return sign * strength * 30;
    case PF_POSTERIZE: return self->increasing ? 4 - bits : bits;
    case PF_SOLARIZE: return self->increasing ? 256 - threshold : threshold;
    case PF_LIFT_SHADOWS: return strength * 110;
    default: return self->increasing ? fmax(1 + sign * strength * 0.9, 0.1) : 0.1 + strength * 1.8;
    }
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    const policy *self = config;
    pf_random random = {key};
    for (uint64_t layer = 0; layer < self->layers; layer++) {
        pf_change change = (pf_change)pf_random_below(&random, PF_LIFT_SHADOWS + 1);
        if (pf_random_unit(&random) >= self->chance)
            continue;
        pf_warp_style style = self->style;
        style.edges = PF_HARD_EDGES;
        if (style.filter > PF_WARP_BICUBIC)
            style.filter = pf_random_below(&random, 2) ? PF_WARP_BICUBIC : PF_WARP_BILINEAR;
        double sign = pf_random_below(&random, 2) ? 1 : -1;
        double strength = draw_strength(self, &random);
        pf_add_change(actions, change, amount_of(self, change, strength, sign, actions->form.size),
                      &style);
    }
}

const pf_op pf_timm_rand_augment_op = {
    .info = PF_OP_INFO("timm-rand-augment", "make timm's kind of rand-augment", schema),
    .config_bytes = sizeof(policy),
    .configure = configure,
    .input = PF_COLOUR_PIXELS,
    .stream = 19,
    .draw = draw,
};
