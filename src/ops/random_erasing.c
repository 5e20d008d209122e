#include "ops/routines/patch.h"

#include <math.h>
#include <string.h>

enum { ATTEMPTS = 10 };

static const pinfeed_option schema[] = {
    PF_CHANCE_ARGUMENT,
    PINFEED_OPTION(REALS, "scale", .default_value = "0.02,0.33", .min_count = 2, .max_count = 2,
                   .ascending = true, .max = 1, .help = "the least and the most of the area"),
    PINFEED_OPTION(REALS, "ratio", .default_value = "0.3,3.3", .min_count = 2, .max_count = 2,
                   .ascending = true, .min = 0.001, .max = 1000,
                   .help = "the least and the most of its height over its width"),
    PINFEED_OPTION(REALS, "value", .default_value = "0", .max_count = 4,
                   .choices = "random|random-colour",
                   .help = "after normalising; or noise in each pixel, or in the whole region"),
    PINFEED_OPTION(BOOL, "inplace", .help = "makes no difference"),
    PINFEED_OPTION(REALS, "count", .default_value = "1,1", .min_count = 2, .max_count = 2,
                   .ascending = true, .min = 1, .max = 16,
                   .help = "the least and the most regions, which share the area, as in timm"),
};

typedef struct erasing {
    double chance;
    pf_range scale, log_ratio, count;
    bool has_noise, has_random_colour;
    pf_fill fill;
} erasing;

static void configure(void *config, const pinfeed_settings *arguments) {
    const char *word = pinfeed_settings_text(arguments, "value");
    pf_range ratio = pf_range_argument(arguments, "ratio", 0);
    *(erasing *)config =
        (erasing){pinfeed_settings_real(arguments, "p"), pf_range_argument(arguments, "scale", 0),
                  {log(ratio.low), log(ratio.high)},     pf_range_argument(arguments, "count", 0),
                  word && !strcmp(word, "random"),       word && !strcmp(word, "random-colour"),
                  pf_fill_argument(arguments, "value")};
}

static bool draw_region(const erasing *self, pf_random *random, pf_extent size, double area,
                        pinfeed_patch *patch) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        double erased = area * pf_uniform(random, self->scale);
        double ratio = exp(pf_uniform(random, self->log_ratio));
        int64_t height = llrint(sqrt(erased * ratio)), width = llrint(sqrt(erased / ratio));
        if (height >= size.height || width >= size.width)
            continue;
        patch->y = (uint32_t)pf_random_below(random, size.height - height + 1);
        patch->x = (uint32_t)pf_random_below(random, size.width - width + 1);
        patch->height = (uint32_t)height;
        patch->width = (uint32_t)width;
        return height && width;
    }
    return false;
}

static void draw(const void *config, uint64_t key, pf_actions *actions) {
    const erasing *self = config;
    if (!pf_by_chance(&self->chance, key))
        return;
    pf_random random = {key};
    pf_extent size = actions->form.size;
    uint64_t least = (uint64_t)self->count.low;
    uint64_t count = least + pf_random_below(&random, (uint64_t)self->count.high - least + 1);
    for (uint64_t region = 0; region < count; region++) {
        pinfeed_patch patch = {.kind = self->has_noise ? PINFEED_PATCH_NOISE : PINFEED_PATCH_FILL,
                               .key = pf_random_next(&random)};
        for (size_t i = 0; i < PF_COUNT(patch.values); i++)
            patch.values[i] =
                self->has_random_colour ? pf_noise(patch.key, i) : self->fill.values[i];
        if (draw_region(self, &random, size, (double)(size.width * size.height) / (double)count,
                        &patch))
            pf_add_patch(actions, patch);
    }
}

const pf_op pf_random_erasing_op = {
    .info =
        PF_OP_INFO("random-erasing", "erase a random region after normalising, by chance", schema),
    .config_bytes = sizeof(erasing),
    .configure = configure,
    .phase = PF_ON_ROWS,
    .stream = 42,
    .draw = draw,
};
