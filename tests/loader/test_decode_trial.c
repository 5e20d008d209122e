/* Where `decode=auto` ends up, for jobs that are played on a made-up clock. */
#include "loader/decode_trial.h"
#include "support/check.h"

enum { RING = 4, MILLISECOND = 1000000 };

typedef struct job {
    uint64_t host_ms, device_ms; /* between batches */
    uint64_t step_ms;            /* the consumer's part of that */
    uint64_t pause_at;           /* the batch before which it stops for a minute; or 0 */
} job;

/* The share of 10,000 batches that the device decodes. Each is begun a ring ahead. */
static double play(pf_decode_trial *trial, job how) {
    bool ring[RING] = {0};
    uint64_t now = 0, on_device = 0;
    for (uint64_t batch = 1; batch <= 10000; batch++) {
        bool *slot = &ring[batch % RING];
        now += batch == how.pause_at ? 60000ull * MILLISECOND : 0;
        uint64_t asked_at = now + how.step_ms * MILLISECOND;
        now += (*slot ? how.device_ms : how.host_ms) * MILLISECOND;
        on_device += *slot;
        pf_decode_trial_note(trial, *slot, RING, asked_at, now);
        *slot = trial->on_device;
    }
    return (double)on_device / 10000;
}

TEST(the_device_is_kept_only_for_a_clear_gain) {
    assert_true(play(&(pf_decode_trial){0}, (job){100, 80, 50, 0}) > 0.95);
    assert_true(play(&(pf_decode_trial){0}, (job){100, 97, 50, 0}) < 0.02);
    assert_true(play(&(pf_decode_trial){0}, (job){100, 900, 50, 0}) < 0.02);
}

TEST(a_consumer_that_never_waits_is_never_disturbed) {
    assert_true(play(&(pf_decode_trial){0}, (job){100, 100, 99, 0}) == 0);
}

TEST(a_pause_is_not_taken_for_a_slow_host) {
    for (uint64_t batch = 1; batch < 70; batch++)
        assert_true(play(&(pf_decode_trial){0}, (job){100, 110, 50, batch}) < 0.02);
}

TEST(the_choice_follows_the_job) {
    pf_decode_trial trial = {0};
    assert_true(play(&trial, (job){200, 100, 50, 0}) > 0.95);
    assert_true(play(&trial, (job){60, 100, 50, 0}) < 0.2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_is_kept_only_for_a_clear_gain),
        cmocka_unit_test(a_consumer_that_never_waits_is_never_disturbed),
        cmocka_unit_test(a_pause_is_not_taken_for_a_slow_host),
        cmocka_unit_test(the_choice_follows_the_job)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
