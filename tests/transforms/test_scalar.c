/* Rounding and log1p, against their definitions. */
#include "support/check.h"

#include "pipeline/plan/scalar.h"

#include <float.h>

static double float16_value(unsigned bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    return exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
}

static double bfloat16_value(unsigned bits) {
    int exponent = bits >> 7 & 255, fraction = bits & 127;
    return exponent ? ldexp(128 + fraction, exponent - 134) : ldexp(fraction, -133);
}

/* Every finite value, and both sides of the tie with the next one. */
static void check_rounding(double (*value_of)(unsigned), uint16_t (*narrow)(float),
                           float (*widen)(uint16_t), unsigned infinity) {
    for (unsigned bits = 0; bits < infinity; bits++) {
        float value = (float)value_of(bits);
        float tie = (float)((value_of(bits) + value_of(bits + 1)) / 2);
        require(widen(bits) == value && widen(bits | 0x8000) == -value);
        assert_int_equal(narrow(value), bits);
        assert_int_equal(narrow(-value), bits | 0x8000);
        assert_int_equal(narrow(nextafterf(tie, 0)), bits);
        assert_int_equal(narrow(tie), bits + (bits & 1));
        assert_int_equal(narrow(nextafterf(tie, INFINITY)), bits + 1);
    }
    assert_int_equal(narrow(FLT_MAX), infinity);
    assert_int_equal(narrow(-INFINITY), infinity | 0x8000);
    require(widen(infinity) == INFINITY);
    require(isnan(widen(narrow(pf_float_from_bits(0x7f800001)))));
    require(isnan(widen(narrow(pf_float_from_bits(0xffffffff)))));
}

TEST(float16_rounds_to_nearest_even) {
    check_rounding(float16_value, pf_to_float16, pf_from_float16, 0x7c00);
}

TEST(bfloat16_rounds_to_nearest_even) {
    check_rounding(bfloat16_value, pf_to_bfloat16, pf_from_bfloat16, 0x7f80);
}

static void check_log1p(float x) {
    double wanted = log1p((double)x);
    if (!(fabs(pf_log1p(x) - wanted) <= 5e-7 * fabs(wanted)))
        fail_now("log1p(%a) is %a, not %a", x, pf_log1p(x), wanted);
}

TEST(log1p_is_close_to_libm) {
    for (uint32_t bits = 0; bits < 0x7f800000; bits += 4099) {
        check_log1p(pf_float_from_bits(bits));
        if (bits < 0x3f800000)
            check_log1p(-pf_float_from_bits(bits));
    }
    check_log1p(FLT_MAX);
    check_log1p(nextafterf(-1, 0));
    require(pf_log1p(-1) == -INFINITY && pf_log1p(INFINITY) == INFINITY);
    require(isnan(pf_log1p(-1.5f)) && isnan(pf_log1p(-INFINITY)) && isnan(pf_log1p(NAN)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(float16_rounds_to_nearest_even),
        cmocka_unit_test(bfloat16_rounds_to_nearest_even),
        cmocka_unit_test(log1p_is_close_to_libm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
