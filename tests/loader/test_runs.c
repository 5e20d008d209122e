/* Which run of a slot each CPU is dealt. */
#include "loader/runs.h"

#include "fixture.h"

#include "base/random.h"

TEST(every_run_is_dealt_once) {
    pf_random random = {1};
    pf_runs runs = {0};
    for (int round = 0; round < 2000; round++) {
        bool dealt[2 * PF_REMEMBERED_RUNS] = {false};
        uint32_t count = (uint32_t)pf_random_below(&random, sizeof dealt + 1);
        pf_runs_reset(&runs, count);
        for (uint32_t i = 0; i < count; i++) {
            assert_true(pf_runs_remain(&runs));
            uint32_t run = pf_runs_claim(&runs, (int)pf_random_below(&random, 5) + PF_ANY_CPU);
            require(run < count && !dealt[run]);
            dealt[run] = true;
        }
        assert_false(pf_runs_remain(&runs));
    }
}

static void expect_deal(pf_runs *runs, const int cpus[4], const uint32_t wanted[4]) {
    pf_runs_reset(runs, 4);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pf_runs_claim(runs, cpus[i]), wanted[i]);
}

TEST(a_cpu_takes_its_own_runs_and_then_the_last) {
    pf_runs runs = {0};
    expect_deal(&runs, (int[]){0, 7, 0, 7}, (uint32_t[]){0, 1, 2, 3});
    expect_deal(&runs, (int[]){7, 7, 0, 0}, (uint32_t[]){1, 3, 0, 2});
    expect_deal(&runs, (int[]){7, 7, 7, 0}, (uint32_t[]){1, 3, 2, 0});
    expect_deal(&runs, (int[]){PF_ANY_CPU, PF_ANY_CPU, PF_ANY_CPU, PF_ANY_CPU},
                (uint32_t[]){0, 1, 2, 3});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_run_is_dealt_once),
        cmocka_unit_test(a_cpu_takes_its_own_runs_and_then_the_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
