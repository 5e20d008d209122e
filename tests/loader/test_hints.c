/* What a source is told ahead of its reads. */
#include "source/source.h"

#include "fixture.h"

enum { LENGTH = 20000, BATCH = 48 };

typedef struct spy {
    pinfeed_source base;
    atomic_bool hinted[LENGTH];
    atomic_int hints;
    atomic_int reads;
    atomic_int surprises; /* reads of a sample that was never hinted */
    atomic_bool slow_hint;
    int read_ms;
    atomic_int reads_with_the_first, hints_before_the_first;
} spy;

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    (void)reader;
    spy *self = (spy *)source;
    /* Meanwhile the other workers reach the rows whose hints this one has taken. */
    if (atomic_exchange(&self->slow_hint, false))
        sleep_ms(30);
    for (size_t i = 0; i < count; i++)
        self->hints += !atomic_exchange(&self->hinted[samples[i].index], true);
}

static pinfeed_status read_rows(pinfeed_source *source, void *reader, const pf_request *request,
                                pinfeed_error *cause) {
    (void)reader, (void)cause;
    spy *self = (spy *)source;
    if (self->read_ms)
        sleep_ms(request->samples->index ? self->read_ms : 30);
    if (request->samples->index == 0) {
        self->reads_with_the_first = self->reads;
        self->hints_before_the_first = self->hints;
    }
    for (const pf_sample *sample = request->samples; sample < request->samples + request->count;
         sample++) {
        self->reads++;
        self->surprises += !self->hinted[sample->index];
        request->sinks[0]->put(request->sinks[0], sample->row, &sample->index);
    }
    return PINFEED_OK;
}

static void destroy(pinfeed_source *source) {
    free(source);
}

static spy *make_spy(pf_hint_use use) {
    static const pf_source_ops ops = {.destroy = destroy, .read = read_rows, .hint = hint};
    static const pinfeed_field field = {.name = "y", .dtype = PINFEED_INT64};
    spy *self = calloc(1, sizeof *self);
    require(self);
    pf_source_init(&self->base, &ops, "spy");
    self->base.length = LENGTH;
    self->base.fields = &field;
    self->base.field_count = 1;
    self->base.traits.hints = use;
    return self;
}

#define LOADER(self, ...)                                                                          \
    make_loader(&(self)->base,                                                                     \
                PINFEED_LOADER_OPTIONS(.device = "host", .batch_size = BATCH, __VA_ARGS__))

static void take(pinfeed_loader *loader, int64_t batches) {
    for (; batches > 0; batches--)
        pinfeed_batch_release(next_batch(loader));
}

TEST(every_sample_is_hinted_before_it_is_read) {
    for (uint32_t world_size = 1; world_size <= 3; world_size += 2) {
        spy *self = make_spy(PF_HINTS_ALWAYS);
        self->slow_hint = true;
        pinfeed_loader *loader =
            LOADER(self, .shuffle = true, .workers = 4, .last_batch = PINFEED_LAST_BATCH_PAD,
                   .ranks = PINFEED_RANKS(.rank = world_size - 1, .world_size = world_size));
        take(loader, pinfeed_loader_get_info(loader)->epoch_batches);
        assert_true(self->reads >= LENGTH / (int)world_size);
        assert_int_equal(self->surprises, 0);
        pinfeed_loader_destroy(loader);
    }
}

static void expect_hinted(const spy *self, int first, int count) {
    for (int sample = first; sample < first + count; sample++)
        assert_true(self->hinted[sample]);
    assert_false(self->hinted[first + count]);
}

TEST(hints_run_a_bounded_stretch_ahead_from_the_first_run_on) {
    enum { STRETCH = BATCH + 4096, FAR = 10000 };
    spy *self = make_spy(PF_HINTS_ALWAYS);
    pinfeed_loader *loader = LOADER(self, .workers = PINFEED_WORKERS_NONE);
    take(loader, 1);
    assert_int_equal(self->reads, BATCH);
    expect_hinted(self, 0, STRETCH);
    take(loader, 2);
    expect_hinted(self, 0, STRETCH + 2 * BATCH);

    assert_ok(pinfeed_loader_seek(loader, 0, FAR, &error));
    take(loader, 1);
    expect_hinted(self, FAR, STRETCH);
    assert_int_equal(self->hints, 2 * STRETCH + 2 * BATCH);
    pinfeed_loader_destroy(loader);
}

TEST(a_local_disk_serves_the_first_batch_alone) {
    spy *self = make_spy(PF_HINTS_WHEN_COLD);
    self->read_ms = 1;
    pinfeed_loader *loader = LOADER(self, .workers = 4);
    take(loader, 8);
    assert_int_equal(self->reads_with_the_first, 0);
    assert_int_equal(self->hints_before_the_first, BATCH);
    pinfeed_loader_destroy(loader);
}

TEST(a_source_that_wants_no_hints_gets_none) {
    spy *self = make_spy(PF_HINTS_NEVER);
    pinfeed_loader *loader = LOADER(self, .shuffle = true, .workers = 2);
    take(loader, pinfeed_loader_get_info(loader)->epoch_batches);
    assert_true(self->reads >= LENGTH);
    assert_int_equal(self->hints, 0);
    pinfeed_loader_destroy(loader);
}

static void expect_advice(pf_hint_use use, const char *start) {
    spy *self = make_spy(use);
    self->read_ms = 2;
    pinfeed_loader *loader = LOADER(self, .workers = PINFEED_WORKERS_NONE);
    take(loader, 20);
    pinfeed_stats stats = {.struct_size = sizeof stats};
    assert_ok(pinfeed_loader_get_stats(loader, &stats, &error));
    assert_int_equal(stats.bottleneck, PINFEED_STAGE_READ);
    assert_memory_equal(stats.advice, start, strlen(start));
    pinfeed_loader_destroy(loader);
}

TEST(reading_a_source_that_is_always_hinted_counts_as_storage) {
    expect_advice(PF_HINTS_ALWAYS, "Reading from storage");
    expect_advice(PF_HINTS_NEVER, "Reading samples");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_is_hinted_before_it_is_read),
        cmocka_unit_test(hints_run_a_bounded_stretch_ahead_from_the_first_run_on),
        cmocka_unit_test(a_local_disk_serves_the_first_batch_alone),
        cmocka_unit_test(a_source_that_wants_no_hints_gets_none),
        cmocka_unit_test(reading_a_source_that_is_always_hinted_counts_as_storage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
