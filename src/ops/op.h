/* What an op provides. NAME.c defines pf_NAME_op.
 *
 * An op is a pure function of its arguments, its input and a key. Saved state stands for the random
 * choices that it makes from a key, so once released they can never change. */
#ifndef PF_OPS_OP_H
#define PF_OPS_OP_H

#include "base/error.h"
#include "base/random.h"
#include "base/util.h"
#include "ops/action.h"
#include "ops/fill.h"

#include <pinfeed/ops.h>

#include <math.h>

typedef enum pf_op_input {
    PF_ANY_PIXELS,
    PF_REAL_PIXELS,  /* integers, float32 or float64 */
    PF_FLOAT_PIXELS, /* float16, bfloat16 or float32 */
    PF_BYTE_PIXELS,  /* uint8 */
    PF_COLOUR_PIXELS /* uint8, grey or RGB */
} pf_op_input;

/* Ops come in this order. The last two follow the field's plan, and draw only patches. */
typedef enum pf_phase { PF_ON_PIXELS, PF_ON_ROWS, PF_ON_BATCHES } pf_phase;

/* Some of a group's members, in their order. */
typedef struct pf_choice {
    size_t first;
    size_t count;
} pf_choice;

typedef struct pf_op {
    pinfeed_op_info info;
    /* Copies the arguments, which the schema has checked, into `config_bytes` zeroed bytes. */
    size_t config_bytes;
    void (*configure)(void *config, const pinfeed_settings *arguments);
    /* Optional. What is wrong with the arguments, beyond what the schema can say; or NULL. */
    const char *(*problem)(const pinfeed_settings *arguments);
    pf_phase phase; /* a group has that of its members */
    pf_op_input input;
    /* 0 if it draws nothing. Else it names the op's random stream, so no two ops share one. */
    uint64_t stream;
    bool (*draws_nothing)(const void *config); /* optional: though it has a stream */
    /* NULL if it keeps the size. For an input of 0x0, which stands for any, it gives 0x0 unless the
     * size is always the same. It also gives 0x0 if the size depends on chance. */
    pf_extent (*output_size)(const void *config, pf_extent input);
    size_t (*output_channels)(const void *config); /* NULL if it keeps them */

    /* An op has one of the next four. This one only says where pixels go, by changing `geometry`
     * from pf_unchanged(). The pipeline decodes only the part that such ops keep. */
    pinfeed_status (*place)(const void *config, pf_extent input, uint64_t key,
                            pf_geometry *geometry, pinfeed_error *error);
    /* This one adds any number of actions, for an input of actions->form. */
    void (*draw)(const void *config, uint64_t key, pf_actions *actions);
    /* The same, for an op that a program has registered. */
    void (*draw_added)(const struct pf_op *op, const void *config, uint64_t key,
                       pf_actions *actions);
    /* This one makes it a group of the ops in its argument "transforms". */
    pf_choice (*choose)(const void *config, uint64_t key, size_t members);
    bool chooses_one; /* else all or none */

    /* If place() draws the size of its box: no box is narrower or lower than this. */
    pf_extent (*smallest_box)(const void *config, pf_extent input);
} pf_op;

#define PF_OP_INFO(name, help, schema)                                                             \
    { name, help, schema, PF_COUNT(schema) }

/* The arguments that many ops share, and how they are read. */

#define PF_SIZE_ARGUMENT(text) PINFEED_OPTION(EXTENT, "size", .required = true, .help = (text))

/* A single side stands for a square. */
static inline pf_extent pf_size_argument(const pinfeed_settings *arguments) {
    size_t count;
    const double *sides = pinfeed_settings_numbers(arguments, "size", &count);
    return (pf_extent){(int64_t)sides[count - 1], (int64_t)sides[0]};
}

/* For an op whose config begins with its size. */
static inline pf_extent pf_fixed_size(const void *config, pf_extent input) {
    (void)input;
    return *(const pf_extent *)config;
}

#define PF_INTERPOLATION_ARGUMENT                                                                  \
    PINFEED_OPTION(CHOICE, "interpolation",                                                        \
                   .choices = "bilinear|bicubic|nearest|nearest-exact|nearest-pillow|random",      \
                   .default_value = "bilinear",                                                    \
                   .help = "the filter; random is bilinear or bicubic")
#define PF_ANTIALIAS_ARGUMENT                                                                      \
    PINFEED_OPTION(BOOL, "antialias", .default_value = "on",                                       \
                   .help = "widen the filter when reducing, as Pillow always does")

typedef struct pf_resampling {
    pf_interpolation filter;
    bool aliased;
} pf_resampling;

static inline pf_resampling pf_resampling_argument(const pinfeed_settings *arguments) {
    return (pf_resampling){(pf_interpolation)pinfeed_settings_whole(arguments, "interpolation"),
                           !pinfeed_settings_whole(arguments, "antialias")};
}

/* Resizes the box to `size`. The filter's draw leaves the op's other draws as they are. */
static inline void pf_place_resized(pf_geometry *geometry, pf_extent size, pf_resampling how,
                                    uint64_t key) {
    geometry->resized = size;
    geometry->window = pf_whole(size);
    geometry->aliased = how.aliased;
    geometry->filter = how.filter;
    if (how.filter == PF_EITHER_BLEND)
        geometry->filter = pf_derive(key, PF_EITHER_BLEND) >> 63 ? PF_BICUBIC : PF_BILINEAR;
}

#define PF_CHANCE_ARGUMENT                                                                         \
    PINFEED_OPTION(REAL, "p", .default_value = "0.5", .max = 1, .help = "the probability")

/* For an op whose config is that probability, as a double. */
static inline void pf_configure_chance(void *config, const pinfeed_settings *arguments) {
    *(double *)config = pinfeed_settings_real(arguments, "p");
}

#define PF_MEMBERS_ARGUMENT                                                                        \
    PINFEED_OPTION(TEXTS, "transforms", .required = true, .placeholder = "[OP;OP...]",             \
                   .help = "the ops")

typedef struct pf_range {
    double low, high;
} pf_range;

/* A pair as it is; a single number stands for that far on either side of `centre`. */
static inline pf_range pf_range_argument(const pinfeed_settings *arguments, const char *name,
                                         double centre) {
    size_t count;
    const double *given = pinfeed_settings_numbers(arguments, name, &count);
    if (count > 1)
        return (pf_range){given[0], given[1]};
    return (pf_range){centre - (count ? *given : 0), centre + (count ? *given : 0)};
}

static inline double pf_uniform(pf_random *random, pf_range range) {
    return range.low + (range.high - range.low) * pf_random_unit(random);
}

static inline double pf_normal(pf_random *random) {
    double radius = sqrt(-2 * log(1 - pf_random_unit(random)));
    return radius * cos(2 * M_PI * pf_random_unit(random));
}

static inline bool pf_by_chance(const void *config, uint64_t key) {
    return (double)(key >> 11) * 0x1p-53 >= 1 - *(const double *)config;
}

#endif
