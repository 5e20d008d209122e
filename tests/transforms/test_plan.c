/* The shapes of plans, and what they refuse. */
#include "support/check.h"

#include "base/dtype.h"
#include "pipeline/plan/plan.h"

#include <math.h>

#define AXES(...) .ndim = sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), .shape = {__VA_ARGS__}
#define DENSE(type, ...) (&PINFEED_FIELD(.name = "x", .dtype = PINFEED_##type, AXES(__VA_ARGS__)))
#define SPARSE(columns)                                                                            \
    (&PINFEED_FIELD(.name = "X", .kind = PINFEED_FIELD_CSR, .dtype = PINFEED_FLOAT32,              \
                    AXES(columns), .max_stored_values = 5))
#define VALUES(name, ...)                                                                          \
    .name = (float[]){__VA_ARGS__}, .name##_count = sizeof((float[]){__VA_ARGS__}) / sizeof(float)
#define CHW .layout = PINFEED_LAYOUT_CHW
#define NOTHING PINFEED_TRANSFORM(.dtype = PINFEED_DTYPE_AUTO)

static void check_shape(const pinfeed_field *field, const pinfeed_transform *transform,
                        const char *shape, const char *seen_as, bool identity) {
    pf_plan *plan;
    assert_ok(pf_plan_create(field, transform, &plan, &error));
    const pinfeed_plan *description = &plan->description;
    int64_t axes[] = {description->height, description->width, description->channels};
    pf_shape_string output = pf_shape_text(plan->shape, plan->ndim), seen = pf_shape_text(axes, 3);
    assert_string_equal(output.text, shape);
    assert_string_equal(seen.text, seen_as);
    assert_int_equal(plan->identity, identity);
    assert_int_equal(plan->output_row_bytes, plan->output_height * plan->output_width * axes[2] *
                                                 pinfeed_dtype_size(description->output_dtype));
    pf_plan_destroy(plan);
}

TEST(rows_are_seen_as_height_width_and_channels) {
    const pinfeed_field *scalar = &PINFEED_FIELD(.name = "y", .dtype = PINFEED_INT64);
    check_shape(scalar, NOTHING, "()", "(1, 1, 1)", true);
    check_shape(scalar, PINFEED_TRANSFORM(VALUES(mean, 1)), "()", "(1, 1, 1)", false);
    check_shape(DENSE(COMPLEX64, 7), NOTHING, "(7,)", "(1, 1, 7)", true);
    check_shape(DENSE(FLOAT16, 5, 7), PINFEED_TRANSFORM(.dtype = PINFEED_FLOAT16), "(5, 7)",
                "(1, 5, 7)", true);
    check_shape(DENSE(UINT8, 5, 7), PINFEED_TRANSFORM(CHW), "(1, 5, 7)", "(5, 7, 1)", true);
    check_shape(DENSE(UINT8, 5, 7), PINFEED_TRANSFORM(.pad_divisor = 4), "(8, 8)", "(5, 7, 1)",
                false);
    check_shape(DENSE(UINT8, 4, 8, 3), PINFEED_TRANSFORM(.pad_divisor = 4), "(4, 8, 3)",
                "(4, 8, 3)", true);
    check_shape(DENSE(UINT8, 5, 9, 3), PINFEED_TRANSFORM(CHW, .pad_divisor = 4), "(3, 8, 12)",
                "(5, 9, 3)", false);
    check_shape(DENSE(UINT8, 2, 5, 7, 3), PINFEED_TRANSFORM(CHW), "(3, 2, 5, 7)", "(10, 7, 3)",
                false);
    check_shape(DENSE(UINT8, 5, 0), PINFEED_TRANSFORM(VALUES(std, 2)), "(5, 0)", "(1, 5, 0)",
                false);
    check_shape(SPARSE(9), NOTHING, "(9,)", "(1, 1, 9)", false);
}

TEST(a_missing_mean_or_std_changes_nothing) {
    pf_plan *plan;
    assert_ok(pf_plan_create(DENSE(UINT8, 3), PINFEED_TRANSFORM(VALUES(mean, 5)), &plan, &error));
    require(plan->description.mean[2] == 5 && plan->description.scale[2] == 1);
    assert_int_equal(plan->description.output_dtype, PINFEED_FLOAT32);
    pf_plan_destroy(plan);
    assert_ok(pf_plan_create(DENSE(UINT8, 2), PINFEED_TRANSFORM(VALUES(std, 2, 4)), &plan, &error));
    require(plan->description.mean[1] == 0 && plan->description.scale[1] == 0.25f);
    pf_plan_destroy(plan);
}

static void refuses(const pinfeed_field *field, const pinfeed_transform *transform,
                    pinfeed_status status, const char *text) {
    pf_plan *plan;
    assert_fails(pf_plan_create(field, transform, &plan, &error), status, text);
    assert_null(plan);
}

#define MALFORMED(text, ...)                                                                       \
    refuses(DENSE(UINT8, 4, 4, 3), PINFEED_TRANSFORM(__VA_ARGS__), PINFEED_ERROR_ARGUMENT, text)
#define MISFITS(field, text, ...)                                                                  \
    refuses(field, PINFEED_TRANSFORM(__VA_ARGS__), PINFEED_ERROR_DATA, text)

TEST(a_malformed_transform_is_an_argument_error) {
    MALFORMED("std[1] is zero", VALUES(std, 1, 0, 1));
    MALFORMED("finite", VALUES(std, INFINITY));
    MALFORMED("finite", VALUES(std, 1e-45f));
    MALFORMED("finite", VALUES(mean, NAN));
    MALFORMED("mean_count", .mean_count = 3);
    MALFORMED("std_count", .std = (float[]){1});
    MALFORMED("cannot convert to int16", .dtype = PINFEED_INT16);
    MALFORMED("fractions", .dtype = PINFEED_INT32, .log1p = true);
    MALFORMED("unknown layout", .layout = (pinfeed_layout)7);
    MALFORMED("positive", .normalize_total = -1);
}

TEST(a_transform_that_misfits_is_a_data_error) {
    MISFITS(DENSE(UINT8, 4, 4, 3), "field \"x\": mean has 2 values", VALUES(mean, 1, 2));
    MISFITS(DENSE(UINT8, 4, 3), "have 1 channel;", CHW, VALUES(std, 1, 2, 3));
    MISFITS(DENSE(UINT8, 4, 4, 2), "3 or 4 channels", .swap_rb = true);
    MISFITS(DENSE(FLOAT32, 9), "would lose their fractions", .dtype = PINFEED_INT64);
    MISFITS(SPARSE(3), "sparse", .swap_rb = true);
    MISFITS(SPARSE(9), "height and a width", CHW);
    MISFITS(DENSE(UINT8, 9), "padding needs", .pad_divisor = 2);
    MISFITS(DENSE(UINT8, 2, 2, 2, 3), "padding needs", .pad_divisor = 2);
    MISFITS(DENSE(COMPLEX64, 9), "complex64", .dtype = PINFEED_FLOAT32);
    MISFITS(DENSE(UINT8, 1, 1, 3), "too large", .pad_divisor = UINT32_MAX);
    MISFITS(DENSE(UINT8, INT64_MAX / 2), "too large", .dtype = PINFEED_FLOAT32);
    MISFITS(SPARSE(INT64_C(1) << 32), "columns", .log1p = true);
}

TEST(the_output_type_must_hold_the_pad_value) {
    MISFITS(DENSE(UINT8, 3, 3), "uint8 cannot hold", .pad_value = 256);
    MISFITS(DENSE(UINT8, 3, 3), "cannot hold", .pad_value = -1);
    MISFITS(DENSE(INT8, 3, 3), "cannot hold", .pad_value = 128);
    MISFITS(DENSE(INT32, 3, 3), "cannot hold", .pad_value = 0.5f);
    MISFITS(DENSE(INT64, 3, 3), "cannot hold", .pad_value = 0x1p63f);
    MISFITS(DENSE(UINT64, 3, 3), "cannot hold", .pad_value = NAN);
    MISFITS(DENSE(BOOL, 3, 3), "cannot hold", .pad_value = 2);
    MISFITS(DENSE(UINT8, 3, 3), "float16 cannot", .dtype = PINFEED_FLOAT16, .pad_value = 65520);
    check_shape(DENSE(INT8, 3), PINFEED_TRANSFORM(.pad_value = -128), "(3,)", "(1, 1, 3)", true);
    check_shape(DENSE(FLOAT16, 3), PINFEED_TRANSFORM(.pad_value = NAN), "(3,)", "(1, 1, 3)", true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_seen_as_height_width_and_channels),
        cmocka_unit_test(a_missing_mean_or_std_changes_nothing),
        cmocka_unit_test(a_malformed_transform_is_an_argument_error),
        cmocka_unit_test(a_transform_that_misfits_is_a_data_error),
        cmocka_unit_test(the_output_type_must_hold_the_pad_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
