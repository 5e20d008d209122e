/* Both variants of the kernels against the host's transforms. Each distinct plan costs a build, so
 * the cases combine features; PINFEED_TEST_ALL_KERNELS=1 adds every type and channel count. */
#include "fixture.h"

#include "base/random.h"
#include "pipeline/plan/plan.h"
#include "pipeline/plan/scalar.h"

enum { INPUT_OFFSET = 192, GUARD_BYTES = 256, GUARD = 0xa5, MOST_CHANNELS = 20000 };

typedef struct kernel_case {
    const char *name;
    pinfeed_field field;
    pinfeed_transform transform;
    uint32_t rows;
    bool normalise; /* with a mean and a deviation for each channel */
    bool large;     /* too slow for a simulator */
} kernel_case;

#define IMAGE(type, h, w, c) .field = {.dtype = (type), .ndim = 3, .shape = {h, w, c}}
#define RAGGED(type, h, w, c)                                                                      \
    .field = {.kind = PINFEED_FIELD_RAGGED, .dtype = (type), .ndim = 3, .shape = {h, w, c}}
#define VECTOR(type, n) .field = {.dtype = (type), .ndim = 1, .shape = {n}}
#define CSR(n, most)                                                                               \
    .field = {.kind = PINFEED_FIELD_CSR,                                                           \
              .dtype = PINFEED_FLOAT32,                                                            \
              .ndim = 1,                                                                           \
              .shape = {n},                                                                        \
              .max_stored_values = (most)}
#define CHW .layout = PINFEED_LAYOUT_CHW

static const kernel_case cases[] = {
    {"photo", IMAGE(PINFEED_UINT8, 13, 19, 3), {CHW}, 5, true},
    {"one pixel", IMAGE(PINFEED_UINT8, 1, 1, 3), {CHW}, 1, true},
    {"padded photo",
     IMAGE(PINFEED_UINT8, 9, 37, 3),
     {CHW, .pad_divisor = 32, .pad_value = -1.5f},
     3,
     true},
    {"streamed photos", IMAGE(PINFEED_UINT8, 224, 224, 3), {CHW}, 11, true, true},
    {"streamed odd photos", IMAGE(PINFEED_UINT8, 223, 221, 3), {CHW}, 11, true, true},
    {"more rows than the grid", IMAGE(PINFEED_UINT8, 1, 2, 3), {CHW}, 33000, true, true},
    {"mixed sizes",
     RAGGED(PINFEED_UINT8, 11, 53, 3),
     {.dtype = PINFEED_FLOAT16, .swap_rb = true, .pad_divisor = 8, .pad_value = 0.1f},
     6,
     true},
    {"moved",
     RAGGED(PINFEED_INT16, 5, 40, 4),
     {CHW, .swap_rb = true, .pad_divisor = 3, .pad_value = -7},
     4},
    {"tokens", VECTOR(PINFEED_UINT16, 77), {.dtype = PINFEED_INT64}, 5},
    {"many planes", IMAGE(PINFEED_INT64, 5, 7, 6), {CHW, .dtype = PINFEED_BFLOAT16}, 3, true},
    {"few channels", IMAGE(PINFEED_FLOAT16, 9, 11, 5), {0}, 3, true},
    {"many channels", VECTOR(PINFEED_FLOAT16, 1003), {0}, 3, true},
    {"scalars", .field = {.dtype = PINFEED_FLOAT16}, {0}, 70, true},
    {"dense counts", VECTOR(PINFEED_FLOAT32, 1237), {.normalize_total = 1e4f, .log1p = true}, 5},
    {"sparse", CSR(4500, 700), {0}, 6},
    {"full rows", CSR(7, 7), {0}, 9},
    {"streamed sparse", CSR(19999, 2000), {0}, 90, false, true},
    {"sparse counts", CSR(4501, 900), {.normalize_total = 1e4f, .log1p = true}, 6},
};

static const kernel_case more_cases[] = {
    {"two planes", IMAGE(PINFEED_UINT16, 7, 9, 2), {CHW}, 3, true},
    {"one plane", RAGGED(PINFEED_UINT8, 7, 39, 1), {CHW, .pad_divisor = 4}, 3, true},
    {"swapped with alpha", IMAGE(PINFEED_UINT8, 7, 9, 4), {.swap_rb = true}, 3, true},
    {"swapped planes", IMAGE(PINFEED_FLOAT32, 7, 9, 3), {CHW, .swap_rb = true}, 3, true},
    {"moved doubles", RAGGED(PINFEED_FLOAT64, 3, 21, 3), {.swap_rb = true, .pad_value = 0.3f}, 3},
    {"moved halves", RAGGED(PINFEED_FLOAT16, 3, 21, 2), {CHW, .pad_value = 0.3f}, 3},
    {"wide sequences",
     RAGGED(PINFEED_INT32, 1, 70, 1),
     {.dtype = PINFEED_INT64, .pad_value = -100},
     5},
    {"wide planes", IMAGE(PINFEED_UINT8, 7, 9, 3), {CHW, .dtype = PINFEED_INT32}, 3},
    {"wide tokens", VECTOR(PINFEED_UINT32, 77), {.dtype = PINFEED_INT64}, 3},
    {"wide bools", VECTOR(PINFEED_BOOL, 77), {.dtype = PINFEED_INT32}, 3},
    {"moved bools", RAGGED(PINFEED_BOOL, 3, 41, 1), {.pad_value = 1}, 3},
    {"rounded to half", VECTOR(PINFEED_FLOAT32, 3001), {.dtype = PINFEED_FLOAT16}, 4},
    {"rounded to bfloat", VECTOR(PINFEED_FLOAT32, 3001), {.dtype = PINFEED_BFLOAT16}, 4},
    {"image total", RAGGED(PINFEED_UINT8, 9, 23, 3), {CHW, .normalize_total = 3}, 4},
    {"sparse total", CSR(3001, 400), {.normalize_total = 1}, 5},
    {"standardised sparse", CSR(3001, 400), {.dtype = PINFEED_BFLOAT16}, 5, true},
};

static fixture cl;
static pf_random generator = {1};

typedef struct batch {
    unsigned char *input; /* from INPUT_OFFSET on */
    unsigned char *expected;
    size_t input_bytes;
    size_t output_bytes;
    uint64_t height, width;
} batch;

static bool is_inexact(const pf_plan *plan) {
    return plan->description.normalize_total != 0 || plan->description.log1p;
}

static void *allocate(size_t bytes) {
    void *memory = aligned_alloc(64, pf_round_up(bytes + 1, 64));
    require(memory);
    return memset(memory, 0, bytes);
}

/* Any bits at all, so infinities and NaNs too; for inexact plans, counts. */
static void fill_elements(const pf_plan *plan, void *elements, size_t count) {
    pinfeed_dtype dtype = plan->description.input_dtype;
    size_t size = pinfeed_dtype_size(dtype);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = pf_random_next(&generator);
        if (dtype == PINFEED_BOOL)
            bits &= 1;
        else if (dtype == PINFEED_FLOAT32 && is_inexact(plan))
            bits = pf_float_bits((float)(bits % 1000) * (bits >> 60 ? 0.001f : 37.0f));
        else if (dtype == PINFEED_FLOAT32 && i % 2) /* halfway between two 16-bit floats */
            bits = i % 4 == 1 ? (bits & 0x87ffe000) | 0x40001000 : (bits & ~0xffff) | 0x8000;
        else if (dtype == PINFEED_FLOAT64 && i % 2) /* in float32's range */
            bits = (bits & 0x83ffffffffffffff) | 0x4000000000000000;
        memcpy((char *)elements + i * size, &bits, size);
    }
}

/* The first row is the largest, and a sparse batch's second is empty. */
static pinfeed_row_extent choose_extent(const kernel_case *test, const pf_plan *plan,
                                        uint32_t row) {
    const pinfeed_plan *about = &plan->description;
    uint64_t most = test->field.max_stored_values;
    if (about->kind == PINFEED_FIELD_CSR)
        return (pinfeed_row_extent){0, 1,
                                    row == 0   ? most
                                    : row == 1 ? 0
                                               : pf_random_below(&generator, most + 1)};
    if (about->kind == PINFEED_FIELD_DENSE || row == 0)
        return (pinfeed_row_extent){0, about->height, about->width};
    return (pinfeed_row_extent){0, pf_random_below(&generator, about->height + 1),
                                1 + pf_random_below(&generator, about->width)};
}

static void choose_columns(uint32_t *columns, uint32_t count, uint64_t width) {
    for (uint32_t column = 0, chosen = 0; chosen < count; column++)
        if (pf_random_below(&generator, width - column) < count - chosen)
            columns[chosen++] = column;
}

static batch make_batch(const kernel_case *test, const pf_plan *plan) {
    const pinfeed_plan *about = &plan->description;
    bool dense = about->kind == PINFEED_FIELD_DENSE, sparse = about->kind == PINFEED_FIELD_CSR;
    batch self = {.output_bytes = test->rows * plan->output_row_bytes,
                  .height = plan->output_height,
                  .width = plan->output_width};
    self.input = allocate(INPUT_OFFSET + test->rows * (plan->input_row_bytes + 32));
    self.expected = allocate(self.output_bytes);
    void *scratch = allocate(plan->scratch_bytes);
    unsigned char *start = self.input + INPUT_OFFSET;
    size_t used = dense ? 0 : test->rows * sizeof(pinfeed_row_extent);
    for (uint32_t row = 0; row < test->rows; row++) {
        pinfeed_row_extent extent = choose_extent(test, plan, row);
        extent.offset = dense ? used : pf_round_up(used, 16);
        if (!dense)
            ((pinfeed_row_extent *)start)[row] = extent;
        void *elements = start + extent.offset;
        size_t count = (size_t)extent.height * extent.width * (sparse ? 1 : about->channels);
        fill_elements(plan, elements, count);
        if (is_inexact(plan) && row == 2) /* a row that sums to zero */
            memset(elements, 0, count * pinfeed_dtype_size(about->input_dtype));
        used = extent.offset + count * (sparse ? 8 : pinfeed_dtype_size(about->input_dtype));

        pf_row_output output = {self.expected + row * plan->output_row_bytes, self.height,
                                self.width, scratch, false};
        if (sparse) {
            choose_columns((uint32_t *)elements + count, extent.width, about->channels);
            pf_plan_run_sparse(plan, elements, (uint32_t *)elements + count, count, &output);
        } else {
            pf_plan_run_row(plan, elements, extent.height, extent.width, &output);
        }
    }
    free(scratch);
    self.input_bytes = INPUT_OFFSET + used;
    return self;
}

/* The output and the guard bytes after it, to end with free(). */
static unsigned char *run_on_device(void *prepared, const batch *given, uint32_t rows) {
    size_t bytes = given->output_bytes + GUARD_BYTES;
    unsigned char *output = memset(allocate(bytes), GUARD, bytes);
    pinfeed_plan_run run = {sizeof run, rows, .input_offset = INPUT_OFFSET,
                            .output_height = given->height, .output_width = given->width};
    void *uploads, *done;
    assert_ok(cl.backend->create_queue(cl.handle, false, &uploads, &error));
    assert_ok(cl.backend->alloc_buffer(cl.handle, given->input_bytes, &run.input, &error));
    assert_ok(cl.backend->alloc_buffer(cl.handle, bytes, &run.output, &error));
    assert_ok(
        cl.backend->write(cl.handle, uploads, run.output, 0, output, bytes, true, &done, &error));
    /* On another queue, and not flushed. */
    assert_ok(cl.backend->write(cl.handle, uploads, run.input, 0, given->input, given->input_bytes,
                                false, &run.after, &error));
    assert_ok(cl.backend->run_plan(cl.handle, cl.queue, prepared, &run, &done, &error));
    fixture_finish(&cl, done);
    fixture_finish(&cl, run.after);
    assert_ok(cl.backend->read(cl.handle, cl.queue, run.output, 0, output, bytes, &error));
    cl.backend->free_buffer(cl.handle, run.input);
    cl.backend->free_buffer(cl.handle, run.output);
    cl.backend->destroy_queue(cl.handle, uploads);
    return output;
}

static float load_float(const unsigned char *element, pinfeed_dtype dtype) {
    uint32_t bits = 0;
    memcpy(&bits, element, pinfeed_dtype_size(dtype));
    return dtype == PINFEED_FLOAT16    ? pf_from_float16(bits)
           : dtype == PINFEED_BFLOAT16 ? pf_from_bfloat16(bits)
                                       : pf_float_from_bits(bits);
}

/* Elements whose bits differ: the contract leaves NaN payloads and subnormals open. */
static bool may_differ(const pf_plan *plan, const unsigned char *wanted, const unsigned char *got) {
    const pinfeed_plan *about = &plan->description;
    if (plan->casts ||
        (about->input_dtype == about->output_dtype && !about->mean && !is_inexact(plan)))
        return false;
    float a = load_float(wanted, about->output_dtype), b = load_float(got, about->output_dtype);
    float least_normal = about->output_dtype == PINFEED_FLOAT16 ? 0x1p-14f : 0x1p-126f;
    if ((isnan(a) && isnan(b)) || (a != 0 && fabsf(a) < least_normal && b == 0))
        return true;
    return is_inexact(plan) && fabsf(a - b) <= 2e-6f * fabsf(a);
}

static void compare(const kernel_case *test, const pf_plan *plan, const batch *given,
                    const unsigned char *got) {
    size_t size = pinfeed_dtype_size(plan->description.output_dtype);
    for (size_t at = 0; at < given->output_bytes; at += size) {
        uint64_t wanted_bits = 0, got_bits = 0;
        memcpy(&wanted_bits, given->expected + at, size);
        memcpy(&got_bits, got + at, size);
        if (wanted_bits != got_bits && !may_differ(plan, given->expected + at, got + at))
            fail_now("%s: element %zu is %jx, not %jx", test->name, at / size, (uintmax_t)got_bits,
                     (uintmax_t)wanted_bits);
    }
    for (size_t at = 0; at < GUARD_BYTES; at++)
        if (got[given->output_bytes + at] != GUARD)
            fail_now("%s: the kernel wrote past its output", test->name);
}

static pf_plan *make_plan(const kernel_case *test) {
    static float mean[MOST_CHANNELS], deviation[MOST_CHANNELS];
    pinfeed_transform transform = test->transform;
    if (test->normalise) {
        size_t channels = test->field.ndim ? test->field.shape[test->field.ndim - 1] : 1;
        for (size_t i = 0; i < channels; i++) {
            mean[i] = (float)(200 * pf_random_unit(&generator));
            deviation[i] = (float)(1 + 70 * pf_random_unit(&generator));
        }
        transform.mean = mean;
        transform.std = deviation;
        transform.mean_count = transform.std_count = channels;
    }
    pf_plan *plan;
    assert_ok(pf_plan_create(&test->field, &transform, &plan, &error));
    return plan;
}

static void check(const kernel_case *test) {
    if (test->large && setting_is_on("PINFEED_TEST_SMALL"))
        return;
    pf_plan *plan = make_plan(test);
    void *prepared;
    pinfeed_status status =
        cl.backend->prepare_plan(cl.handle, &plan->description, &prepared, &error);
    if (status == PINFEED_ERROR_UNSUPPORTED && strstr(error.message, "lacks float64")) {
        pf_plan_destroy(plan);
        return;
    }
    assert_ok(status);
    batch given = make_batch(test, plan);
    unsigned char *got = run_on_device(prepared, &given, test->rows);
    compare(test, plan, &given, got);
    if (is_inexact(plan)) {
        unsigned char *again = run_on_device(prepared, &given, test->rows);
        assert_memory_equal(got, again, given.output_bytes);
        free(again);
    }
    free(got);
    free(given.input);
    free(given.expected);
    cl.backend->destroy_plan(cl.handle, prepared);
    pf_plan_destroy(plan);
}

static void matches_the_host(void **state) {
    check(*state);
}

TEST(every_type_and_channel_count_matches_the_host) {
    if (!setting_is_on("PINFEED_TEST_ALL_KERNELS"))
        skip();
    for (size_t i = 0; i < PF_COUNT(more_cases); i++)
        check(&more_cases[i]);
    for (pinfeed_dtype dtype = PINFEED_BOOL; dtype <= PINFEED_FLOAT64; dtype++)
        check(&(kernel_case){pinfeed_dtype_name(dtype), VECTOR(dtype, 31), {0}, 40, true});
}

TEST(declines_what_it_cannot_do) {
    struct {
        pinfeed_plan plan;
        uint64_t future_step;
    } newer = {{sizeof newer, PINFEED_FIELD_DENSE, PINFEED_UINT8, PINFEED_FLOAT32, 1, 1, 3}, 1};
    void *prepared;
    assert_fails(cl.backend->prepare_plan(cl.handle, &newer.plan, &prepared, &error),
                 PINFEED_ERROR_UNSUPPORTED, "another version");
    newer.future_step = 0;
    newer.plan.height = newer.plan.width = (uint64_t)1 << 32;
    assert_fails(cl.backend->prepare_plan(cl.handle, &newer.plan, &prepared, &error),
                 PINFEED_ERROR_UNSUPPORTED, "too large");
    newer.plan.height = newer.plan.width = 0;
    assert_fails(cl.backend->prepare_plan(cl.handle, &newer.plan, &prepared, &error),
                 PINFEED_ERROR_UNSUPPORTED, "empty");
    newer.plan.input_dtype = newer.plan.output_dtype = PINFEED_COMPLEX128;
    assert_fails(cl.backend->prepare_plan(cl.handle, &newer.plan, &prepared, &error),
                 PINFEED_ERROR_UNSUPPORTED, "element types");
}

int main(void) {
    struct CMUnitTest tests[PF_COUNT(cases) + 2] = {
        cmocka_unit_test(declines_what_it_cannot_do),
        cmocka_unit_test(every_type_and_channel_count_matches_the_host)};
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        tests[2 + i] = (struct CMUnitTest){cases[i].name, matches_the_host,
                                           .initial_state = (void *)&cases[i]};
    cl = fixture_open();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fixture_close(&cl);
    return failures;
}
