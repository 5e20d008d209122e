/* What an op provides. NAME.c defines pf_NAME_op.
 *
 * An op is a pure function of its arguments, its input and a key. Saved state stands for the random
 * choices that it makes from a key, so once released they can never change. */
#ifndef PF_OPS_OP_H
#define PF_OPS_OP_H

#include "base/error.h"
#include "base/random.h"
#include "base/util.h"
#include "ops/resample/view.h"

#include <pinfeed/ops.h>

typedef struct pf_op {
    pinfeed_op_info info;
    /* Copies the arguments, which the schema has checked, into `config_bytes` zeroed bytes. */
    size_t config_bytes;
    void (*configure)(void *config, const pinfeed_settings *arguments);
    /* 0 if it draws nothing. Else it names the op's random stream, so no two ops share one. */
    uint64_t stream;
    /* NULL if it keeps the size. For an input of 0x0, which stands for any, it gives 0x0 unless the
     * size is always the same. */
    pf_extent (*output_size)(const void *config, pf_extent input);

    /* An op has one of the next two. This one only says where pixels go, by changing `geometry`
     * from pf_unchanged(). The pipeline fuses such ops, and decodes only the part that they keep.
     */
    pinfeed_status (*place)(const void *config, pf_extent input, uint64_t key,
                            pf_geometry *geometry, pinfeed_error *error);
    /* This one computes uint8 pixels. `out` has no gaps, and is not the input. */
    void (*run)(const void *config, const pf_picture *input, uint64_t key, uint8_t *out);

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
    PINFEED_OPTION(CHOICE, "interpolation", .choices = "bilinear", .default_value = "bilinear",    \
                   .help = "the filter, with antialiasing")

#define PF_CHANCE_ARGUMENT                                                                         \
    PINFEED_OPTION(REAL, "p", .default_value = "0.5", .max = 1, .help = "the probability")

/* For an op whose config is that probability, as a double. */
static inline void pf_configure_chance(void *config, const pinfeed_settings *arguments) {
    *(double *)config = pinfeed_settings_real(arguments, "p");
}

static inline bool pf_by_chance(const void *config, uint64_t key) {
    return (double)(key >> 11) * 0x1p-53 >= 1 - *(const double *)config;
}

#endif
