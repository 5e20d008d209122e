#include "support/check.h"

#include "base/random.h"
#include "base/util.h"
#include "container/chunked/pack.h"
#include "formats/array_tree/numbers.h"

#include <math.h>

enum { COUNT = 1500, CAPACITY = 4 * COUNT };

static uint8_t packed[CAPACITY];

static void check_round_trip(const uint16_t *numbers, size_t count, pinfeed_dtype dtype, bool rises,
                             pf_random *random) {
    size_t size = pinfeed_dtype_size(dtype);
    uint8_t *values = malloc(COUNT * size), *back = malloc(COUNT * size);
    require(values && back);
    pf_widen_numbers(numbers, PINFEED_UINT16, count, values, dtype);
    require(pf_pack_values(values, count, dtype, rises, packed, CAPACITY));
    pf_unpack_values(packed, dtype, rises, 0, count, back);
    assert_memory_equal(back, values, count * size);
    size_t first = pf_random_below(random, count), length = pf_random_below(random, count - first);
    pf_unpack_values(packed, dtype, rises, first, length, back);
    assert_memory_equal(back, values + first * size, length * size);
    free(values);
    free(back);
}

TEST(every_width_and_type_comes_back) {
    static const pinfeed_dtype dtypes[] = {PINFEED_UINT16, PINFEED_INT32, PINFEED_UINT64,
                                           PINFEED_FLOAT32, PINFEED_FLOAT64};
    pf_random random = {1};
    for (unsigned round = 0; round < 17 * 2 * 5 * 6; round++) {
        bool rises = round % 2;
        uint16_t numbers[COUNT], last = 0;
        size_t count = 1 + pf_random_below(&random, COUNT);
        for (size_t i = 0; i < count; i++) {
            unsigned bits = pf_random_below(&random, 30) ? round % 17 : 16;
            last = numbers[i] = (rises ? last + 1 : 3) + pf_random_below(&random, 1u << bits);
        }
        check_round_trip(numbers, count, dtypes[round % PF_COUNT(dtypes)], rises, &random);
    }
}

TEST(small_counts_take_few_bits) {
    float counts[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        counts[i] = (float)(i % 100 ? 1 + i % 4 : 900);
    assert_in_range(pf_pack_values(counts, COUNT, PINFEED_FLOAT32, false, packed, CAPACITY), 1,
                    COUNT * 3 / 8);
    assert_int_equal(pf_pack_values(counts, COUNT, PINFEED_FLOAT32, false, packed, 100), 0);
}

TEST(values_that_would_change_are_refused) {
    static const double reals[] = {0.5, -0.0, -1, 65536, 1e-40, 0x1p23, 0x1p52, INFINITY, NAN};
    for (size_t i = 0; i < PF_COUNT(reals); i++) {
        float single = (float)reals[i];
        assert_int_equal(pf_pack_values(&single, 1, PINFEED_FLOAT32, false, packed, CAPACITY), 0);
        assert_int_equal(pf_pack_values(&reals[i], 1, PINFEED_FLOAT64, false, packed, CAPACITY), 0);
    }
    for (unsigned bit = 16; bit < 64; bit++) {
        uint64_t wide = (uint64_t)1 << bit;
        uint32_t narrow = (uint32_t)1 << (16 + bit % 16);
        assert_int_equal(pf_pack_values(&wide, 1, PINFEED_INT64, true, packed, CAPACITY), 0);
        assert_int_equal(pf_pack_values(&narrow, 1, PINFEED_INT32, true, packed, CAPACITY), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_width_and_type_comes_back),
        cmocka_unit_test(small_counts_take_few_bits),
        cmocka_unit_test(values_that_would_change_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
