/* The bottleneck and its advice, from times that are made up, so that no clock plays a part. */
#include "base/util.h"
#include "loader/statistics.h"

#include "support/check.h"

/* Each batch of a run takes these times, in any unit. */
typedef struct story {
    pinfeed_stage bottleneck;
    const char *advice;

    pf_work_times work;
    uint64_t copy, kernel;
    uint64_t kernel_late; /* between the copy's end and the kernel's start */
    uint64_t wait, step;  /* the consumer's */
    pf_wait cause;
    pf_cache_state cache;
    bool one_batch, no_workers, short_ring, staged, blocking, shuffle, on_device;
    pinfeed_dtype dtype; /* of a transform */
} story;

#define WAITS_FOR(what) .cause = PF_WAIT_##what, .wait = 90, .step = 10
#define EXPECT(stage, text) .bottleneck = PINFEED_STAGE_##stage, .advice = text

/* clang-format off */
static const story stories[] = {
    {EXPECT(READ, "faster storage"), WAITS_FOR(WORKERS), .work = {.read = 90, .storage = 90, .decode = 80}},
    {EXPECT(READ, "`block_size=256`"), WAITS_FOR(WORKERS), .work = {.read = 90, .storage = 90}, .shuffle = true},
    {EXPECT(READ, "larger `batch_size`"), WAITS_FOR(WORKERS), .work = {.read = 90}, .no_workers = true},
    {EXPECT(READ, "`workers`"), WAITS_FOR(WORKERS), .work = {.read = 90}, .copy = 80},
    {EXPECT(DECODE, "try `cache`"), WAITS_FOR(WORKERS), .work = {.read = 10, .decode = 80}},
    {EXPECT(DECODE, "later epochs"), WAITS_FOR(WORKERS), .work = {.decode = 90}, .cache = PF_CACHE_ON},
    {EXPECT(DECODE, "short of room"), WAITS_FOR(WORKERS), .work = {.decode = 90}, .cache = PF_CACHE_FULL},
    {EXPECT(DECODE, "Inflating"), WAITS_FOR(WORKERS), .work = {.read = 40, .decode = 20, .inflate = 30}},
    {EXPECT(TRANSFORM, "`dtype=float16`"), WAITS_FOR(WORKERS), .work = {.transform = 90}, .dtype = PINFEED_FLOAT32},
    {EXPECT(TRANSFORM, "try more `workers`"), WAITS_FOR(WORKERS), .work = {.transform = 90}, .dtype = PINFEED_FLOAT16},

    {EXPECT(TRANSFER, "fewer bytes (uint8"), WAITS_FOR(TRANSFER), .copy = 90, .work = {.read = 50}},
    {EXPECT(TRANSFER, "smaller samples"), WAITS_FOR(TRANSFER), .copy = 80, .kernel = 10, .on_device = true},
    {EXPECT(TRANSFER, "`non_blocking=off`"), WAITS_FOR(TRANSFER), .copy = 90, .blocking = true},
    {EXPECT(TRANSFER, "`workers=0`"), WAITS_FOR(TRANSFER), .copy = 90, .no_workers = true},
    {EXPECT(TRANSFER, "`prefetch`"), WAITS_FOR(TRANSFER), .copy = 90, .short_ring = true},
    {EXPECT(TRANSFER, "`transfer=zero-copy`"), WAITS_FOR(TRANSFER), .copy = 90, .staged = true},
    /* The device's own times miss the delay. */
    {EXPECT(TRANSFER, "fewer bytes"), WAITS_FOR(TRANSFER), .copy = 1, .kernel = 2},
    {EXPECT(TRANSFORM, "try `device_transforms=off`"), WAITS_FOR(KERNEL), .copy = 2, .kernel = 1, .kernel_late = 80},
    {EXPECT(TRANSFORM, "`dtype=float16`"), WAITS_FOR(KERNEL), .kernel = 90, .on_device = true, .dtype = PINFEED_FLOAT32},
    /* Workers that never rest set the pace, though the consumer only meets transfers. */
    {EXPECT(DECODE, "Decoding"), WAITS_FOR(TRANSFER), .copy = 90, .work = {.decode = 200}},

    {EXPECT(CONSUMER, "no option"), .wait = 4, .step = 96, .work = {.read = 90}, .copy = 90},
    {EXPECT(READ, "`workers`"), .wait = 6, .step = 94, .work = {.read = 90}},
    {EXPECT(CONSUMER, "no option"), WAITS_FOR(FENCE), .work = {.read = 50}},
    {EXPECT(TRANSFER, "more `epochs`"), WAITS_FOR(WORKERS), .copy = 90, .work = {.read = 50}, .one_batch = true},
};
/* clang-format on */

static bool event_times(void *device, void *event, pinfeed_event_times *times) {
    (void)device;
    *times = *(const pinfeed_event_times *)event;
    return true;
}

static void count_batches(pf_statistics *statistics, const story *s, const pf_layout *layout) {
    uint64_t kernel_start = 1 + s->copy + s->kernel_late;
    pinfeed_event_times copy = {.queued = 1, .started = 1, .ended = 1 + s->copy};
    pinfeed_event_times kernel = {
        .queued = 1, .started = kernel_start, .ended = kernel_start + s->kernel};
    bool waits_for_device = s->cause == PF_WAIT_TRANSFER || s->cause == PF_WAIT_KERNEL;
    pf_slot slot = {.layout = layout,
                    .commands = (pf_command[]){{&copy, false}, {&kernel, true}},
                    .command_count = 2,
                    .stalled_ns = waits_for_device ? s->wait : 0};
    pf_job job = {.slot = &slot, .times = s->work, .image_cache = s->cache};
    uint64_t now = pf_now();
    for (int batch = 0; batch < (s->one_batch ? 1 : 10); batch++, now += s->wait + s->step) {
        pf_count_job(statistics, 0, &job);
        pf_count_wait(statistics, s->cause, NULL, now, now + s->wait);
        pf_count_commands(statistics, &slot);
        pf_count_call(statistics, &slot, now, now + s->wait);
    }
}

static pinfeed_stats judge(const story *s, pinfeed_device *device) {
    pf_plan plan = {0};
    pf_field_layout field = {.largest.dtype = s->dtype, .plan = &plan, .on_device = s->on_device};
    pinfeed_backend backend = {.name = "made up", .event_times = event_times};
    pf_layout layout = {.fields = &field,
                        .field_count = 1,
                        .device = device,
                        .backend = &backend,
                        .zero_copy = !s->staged,
                        .blocking = s->blocking,
                        .has_device_plans = s->on_device};
    pinfeed_loader_info info = {.workers = s->no_workers ? 0 : 2,
                                .ring_batches = s->short_ring ? 2 : 4};
    pf_order order = {.shuffle = s->shuffle};
    pf_statistics *statistics;
    pinfeed_stats stats;
    assert_ok(pf_statistics_create(false, &statistics, &error));
    count_batches(statistics, s, &layout);
    pf_statistics_report(statistics, &(pf_setup){PINFEED_LOADER_OPTIONS(), &info, &order, &layout},
                         &stats);
    pf_statistics_destroy(statistics);
    return stats;
}

TEST(each_story_gets_its_verdict) {
    pinfeed_device *device;
    assert_ok(pinfeed_device_open("host", &device, &error));
    for (size_t i = 0; i < PF_COUNT(stories); i++) {
        pinfeed_stats stats = judge(&stories[i], device);
        if (stats.bottleneck != stories[i].bottleneck || !strstr(stats.advice, stories[i].advice))
            fail_now("story %zu: %s, \"%s\"", i, pinfeed_stage_name(stats.bottleneck),
                     stats.advice);
    }
    pinfeed_device_release(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_story_gets_its_verdict)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
