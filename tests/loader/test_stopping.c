/* A gather gives up between rows once its slot is to be discarded, since any row may wait for a
 * disk. */
#include "loader/sinks.h"

#include "fixture.h"

#include <sys/mman.h>

enum { ROWS = 8 };

/* It only moves bytes, so ones stay ones. */
static const pinfeed_transform swapping = {.struct_size = sizeof swapping, .swap_rb = true};

/* One sink, aimed at a slot of its own. */
typedef struct bench {
    pinfeed_source *source;
    pf_layout *layout;
    pf_slot *slot;
    pf_slot_sink sink;
} bench;

static void set_up(bench *self, pinfeed_source *source, const pinfeed_transform *transform) {
    pinfeed_loader_options options = {
        .batch_size = ROWS, .transforms = transform, .transform_count = transform != NULL};
    pinfeed_device *device;
    self->source = source;
    assert_ok(pinfeed_device_open("host", &device, &error));
    assert_ok(pf_layout_create(source, &options, ROWS, &self->layout, &error));
    assert_ok(pf_layout_attach(self->layout, source, device, &options, UINT64_MAX, &error));
    pinfeed_device_release(device);
    assert_ok(pf_slot_create(NULL, self->layout, 0, &self->slot, &error));
    pf_slot_begin(self->slot, &(pf_step){.rows = ROWS});
}

static pf_sink *aim(bench *self, const atomic_bool *stop) {
    assert_ok(pf_sink_init(&self->sink, self->layout, 0, stop, &error));
    pf_sink_aim(&self->sink, self->slot, 0, ROWS);
    return &self->sink.sink;
}

static void tear_down(bench *self) {
    pf_sink_clear(&self->sink);
    pf_slot_destroy(self->slot);
    pf_layout_destroy(self->layout);
    pinfeed_source_release(self->source);
}

/* The flag lies in the third row's staging, so writing that row sets it. */
static void expect_three_rows(const pinfeed_transform *transform) {
    bench self;
    set_up(&self, array_source(ROWS), transform);
    uint8_t *staging = pf_slot_staging(self.slot, 0);
    memset(staging, 0, (size_t)ROWS * ROW_BYTES);
    pf_sink *sink = aim(&self, (const atomic_bool *)&staging[(size_t)2 * ROW_BYTES]);
    uint8_t ones[ROW_BYTES];
    memset(ones, 1, sizeof ones);
    pf_sample samples[ROWS];
    for (uint32_t row = 0; row < ROWS; row++)
        samples[row] = (pf_sample){.row = row};
    sink->gather(sink, ones, ROW_BYTES, samples, ROWS);
    for (int at = 0; at < ROWS * ROW_BYTES; at++)
        assert_int_equal(staging[at], at < 3 * ROW_BYTES);
    tear_down(&self);
}

TEST(a_gather_ends_with_the_row_that_is_under_way) {
    expect_three_rows(NULL);
    expect_three_rows(&swapping);
}

TEST(a_sparse_row_is_refused_once_stopped) {
    bench self;
    atomic_bool stop = false;
    set_up(&self, sparse_source(ROWS), NULL);
    pf_sink *sink = aim(&self, &stop);
    pf_sparse_row row = {&(float){1}, &(int32_t){0}, 1, PINFEED_FLOAT32,
                         .column_dtype = PINFEED_INT32};
    assert_ok(sink->put_sparse(sink, 0, &row, &error));
    stop = true;
    assert_fails(sink->put_sparse(sink, 1, &row, &error), PINFEED_CANCELLED, "cancelled");
    tear_down(&self);
}

/* A source whose reads wait to be stopped, and then gather rows that nobody may touch. */
typedef struct trap {
    pinfeed_source base;
    void *rows;
    atomic_int begun;
    atomic_int ended;
} trap;

static pinfeed_status read_when_stopped(pinfeed_source *source, void *reader,
                                        const pf_request *request, pinfeed_error *cause) {
    (void)reader;
    trap *self = (trap *)source;
    self->begun++;
    while (pf_check_stop(request->context, cause) == PINFEED_OK)
        sleep_ms(1);
    request->sinks[0]->gather(request->sinks[0], self->rows, 0, request->samples, request->count);
    self->ended++;
    return PINFEED_OK;
}

static void keep(pinfeed_source *source) {
    (void)source;
}

TEST(a_seek_and_the_end_interrupt_a_gather) {
    static const pf_source_ops ops = {.destroy = keep, .read = read_when_stopped};
    static const pinfeed_field field = {
        .name = "x", .dtype = PINFEED_UINT8, .ndim = 1, .shape = {ROW_BYTES}};
    trap self = {.base = {.length = 100, .fields = &field, .field_count = 1},
                 .rows = mmap(NULL, ROW_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    require(self.rows != MAP_FAILED);
    pf_source_init(&self.base, &ops, "trap");
    pinfeed_loader *loader =
        make_loader(&self.base, PINFEED_LOADER_OPTIONS(.device = "host", .workers = 1));
    assert_ok(pinfeed_loader_start(loader, &error));
    while (self.begun < 1)
        sleep_ms(1);
    assert_ok(pinfeed_loader_seek(loader, 1, 0, &error));
    assert_int_equal(self.ended, 1);
    while (self.begun < 2)
        sleep_ms(1);
    pinfeed_loader_destroy(loader);
    assert_int_equal(self.ended, 2);
    munmap(self.rows, ROW_BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gather_ends_with_the_row_that_is_under_way),
        cmocka_unit_test(a_sparse_row_is_refused_once_stopped),
        cmocka_unit_test(a_seek_and_the_end_interrupt_a_gather),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
