/* Random plans on random rows: every kernel table against a model that takes one value at a time.
 */
#include "support.h"

#include "base/dtype.h"
#include "pipeline/plan/host_plan.h"
#include "pipeline/plan/plan.h"
#include "pipeline/plan/scalar.h"

enum { MOST_CHANNELS = 5000 };

typedef struct trial {
    unsigned seed;
    pf_random random;
    pinfeed_transform transform;
    float mean[MOST_CHANNELS];
    float std[MOST_CHANNELS];
    pf_plan *plan;
    size_t height;
    size_t width;
    size_t channels;
    guarded input; /* dense, also for a CSR row */
    pf_row_output output;
} trial;

static float load(const unsigned char *array, pinfeed_dtype dtype, size_t at) {
    union {
        uint16_t bits;
        uint64_t wide_bits;
        float single;
        double wide;
    } element;
    memcpy(&element, array + at * pinfeed_dtype_size(dtype), pinfeed_dtype_size(dtype));
    switch (dtype) {
    case PINFEED_BOOL: return array[at] != 0;
    case PINFEED_UINT64: return (float)element.wide_bits;
    case PINFEED_FLOAT16: return pf_from_float16(element.bits);
    case PINFEED_BFLOAT16: return pf_from_bfloat16(element.bits);
    case PINFEED_FLOAT32: return element.single;
    case PINFEED_FLOAT64: return (float)element.wide;
    default: return (float)pf_load_integer(array, dtype, at);
    }
}

/* Any value for a float type; a small whole number for the rest. */
static void save(unsigned char *element, pinfeed_dtype dtype, float value) {
    memset(element, 0, pinfeed_dtype_size(dtype));
    if (dtype == PINFEED_FLOAT16 || dtype == PINFEED_BFLOAT16)
        memcpy(element,
               &(uint16_t){(dtype == PINFEED_FLOAT16 ? pf_to_float16 : pf_to_bfloat16)(value)}, 2);
    else if (dtype == PINFEED_FLOAT32 || dtype == PINFEED_COMPLEX64)
        memcpy(element, &value, 4);
    else if (dtype == PINFEED_FLOAT64 || dtype == PINFEED_COMPLEX128)
        memcpy(element, &(double){value}, 8);
    else
        *element = (unsigned char)value;
}

static bool is_exact(const trial *t) {
    return t->transform.normalize_total == 0 && !t->transform.log1p;
}

static void choose_arithmetic(trial *t) {
    static const pinfeed_dtype outputs[] = {PINFEED_DTYPE_AUTO, PINFEED_FLOAT32, PINFEED_FLOAT16,
                                            PINFEED_BFLOAT16};
    pf_random *random = &t->random;
    pinfeed_transform *transform = &t->transform;
    size_t counts[] = {0, 0, 1, t->channels, t->channels};
    transform->dtype = ONE_OF(random, outputs);
    transform->mean_count = ONE_OF(random, counts);
    transform->std_count = ONE_OF(random, counts);
    transform->mean = transform->mean_count ? t->mean : NULL;
    transform->std = transform->std_count ? t->std : NULL;
    transform->normalize_total = one_in(random, 8) ? 1e4f : 0;
    transform->log1p = one_in(random, 8);
    for (size_t c = 0; c <= t->channels; c++) {
        /* The tolerance of inexact plans is relative, so their means must not cancel values. */
        t->mean[c] = (float)pf_random_unit(random) * (is_exact(t) ? 200 : -200);
        t->std[c] = (float)pf_random_unit(random) * 60 + 0.5f;
    }
}

static float modelled(const trial *t, size_t at, size_t channel, double sum) {
    const pinfeed_transform *transform = &t->transform;
    float x = load(t->input.bytes, t->plan->description.input_dtype, at);
    if (transform->normalize_total != 0 && sum != 0)
        x = (float)(x / sum * transform->normalize_total);
    if (transform->log1p)
        x = log1pf(x);
    if (transform->mean)
        x -= t->mean[channel % transform->mean_count];
    if (transform->std)
        x *= 1.0f / t->std[channel % transform->std_count];
    return x;
}

static bool agree(const trial *t, const unsigned char *got, const unsigned char *wanted) {
    pinfeed_dtype dtype = t->plan->description.output_dtype;
    if (memcmp(got, wanted, pinfeed_dtype_size(dtype)) == 0)
        return true;
    if (!t->plan->host->converts)
        return false;
    float a = load(got, dtype, 0), b = load(wanted, dtype, 0);
    float tolerance = dtype == PINFEED_FLOAT32 ? 2e-6f * fabsf(b) : 0x1p-7f * fabsf(b) + 0x1p-24f;
    return (isnan(a) && isnan(b)) || (!is_exact(t) && fabsf(a - b) <= tolerance);
}

static void check_against_model(const trial *t, const unsigned char *output) {
    pinfeed_dtype from = t->plan->description.input_dtype, to = t->plan->description.output_dtype;
    size_t size = pinfeed_dtype_size(to), pixels = t->output.height * t->output.width;
    bool moves = from == to && is_exact(t) && !t->transform.mean && !t->transform.std;
    double sum = 0;
    for (size_t i = 0; !is_exact(t) && i < t->height * t->width * t->channels; i++)
        sum += load(t->input.bytes, from, i);

    for (size_t pixel = 0; pixel < pixels; pixel++) {
        size_t y = pixel / t->output.width, x = pixel % t->output.width;
        for (size_t c = 0; c < t->channels; c++) {
            size_t stored = t->transform.swap_rb && c < 3 ? 2 - c : c;
            size_t at = (y * t->width + x) * t->channels + stored;
            unsigned char wanted[16];
            if (y >= t->height || x >= t->width)
                save(wanted, to, t->transform.pad_value);
            else if (moves)
                memcpy(wanted, t->input.bytes + at * size, size);
            else if (pf_dtype_is_integer(to))
                memcpy(wanted,
                       &(int64_t){from == PINFEED_BOOL ? t->input.bytes[at] != 0
                                                       : pf_load_integer(t->input.bytes, from, at)},
                       size);
            else
                save(wanted, to, modelled(t, at, c, sum));
            bool planar = t->transform.layout == PINFEED_LAYOUT_CHW;
            size_t place = planar ? c * pixels + pixel : pixel * t->channels + c;
            if (!agree(t, output + place * size, wanted))
                fail_now("seed %u differs at y %zu, x %zu, channel %zu", t->seed, y, x, c);
        }
    }
}

static void run_sparse(const trial *t) {
    static float values[MOST_CHANNELS];
    static uint32_t columns[MOST_CHANNELS];
    size_t count = 0;
    for (uint32_t c = 0; c < t->channels; c++) {
        values[count] = load(t->input.bytes, PINFEED_FLOAT32, c);
        columns[count] = c;
        count += values[count] != 0;
    }
    pf_plan_run_sparse(t->plan, values, columns, count, &t->output);
}

static const pf_kernels *second_best_kernels(void) {
#ifdef __x86_64__
    if (pf_kernels_best() == &pf_kernels_avx512)
        return &pf_kernels_avx2;
#endif
    return &pf_kernels_plain;
}

/* Alignment, streaming and the table must not change a bit. */
static void run_every_way(trial *t) {
    size_t size = t->plan->host->output_size;
    size_t count = t->output.height * t->output.width * t->channels;
    guarded scratch = guard(t->plan->scratch_bytes, 0), outputs[5];
    t->output.scratch = scratch.bytes;
    for (size_t way = 0; way < PF_COUNT(outputs); way++) {
        size_t to_line = -(count * size) % PF_CACHE_LINE;
        outputs[way] = guard(count * size, way == 2 ? to_line : size * (t->seed % 32));
        t->plan->host->kernels = way == 0   ? &pf_kernels_plain
                                 : way == 4 ? second_best_kernels()
                                            : pf_kernels_best();
        t->output.bytes = outputs[way].bytes;
        t->output.streaming = way == 2 || way == 3;
        if (t->plan->description.kind == PINFEED_FIELD_CSR)
            run_sparse(t);
        else
            pf_plan_run_row(t->plan, t->input.bytes, t->height, t->width, &t->output);
        pf_finish_stores();
        /* Only exact plans meet NaNs, whose payloads may differ. */
        if (way == 0 || memcmp(outputs[0].bytes, outputs[way].bytes, count * size) != 0) {
            require(way == 0 || is_exact(t));
            check_against_model(t, outputs[way].bytes);
        }
    }
    for (size_t way = 0; way < PF_COUNT(outputs); way++)
        check_and_free(&outputs[way]);
    check_and_free(&scratch);
    check_and_free(&t->input);
    pf_plan_destroy(t->plan);
}

static void fill_input(trial *t, pinfeed_dtype dtype) {
    size_t size = pinfeed_dtype_size(dtype), count = t->height * t->width * t->channels;
    t->input = guard(count * size, one_in(&t->random, 2));
    if (is_exact(t))
        for (size_t i = 0; i < count * size; i++)
            t->input.bytes[i] = (unsigned char)pf_random_next(&t->random);
    else
        for (size_t i = 0; i < count; i++)
            save(t->input.bytes + i * size, dtype, (float)pf_random_unit(&t->random) * 100);
}

TEST(dense_and_ragged_rows_follow_the_model) {
    static const size_t sides[] = {0, 1, 1, 2, 5, 8, 17, 32, 32, 33, 64};
    static const size_t channel_counts[] = {0, 1, 1, 2, 3, 3, 3, 3, 3, 3, 4, 4, 7, 1601};
    static trial t;
    for (unsigned seed = 0; seed < 3000; seed++) {
        t = (trial){.seed = seed, .random = {seed}};
        pf_random *random = &t.random;
        t.channels = ONE_OF(random, channel_counts);
        t.height = t.channels > 100 ? 2 : ONE_OF(random, sides);
        t.width = t.channels > 100 ? 3 : ONE_OF(random, sides);
        pinfeed_dtype dtype = (pinfeed_dtype)(1 + pf_random_below(random, PINFEED_COMPLEX128));
        dtype = one_in(random, 2) ? PINFEED_UINT8 : dtype;
        if (dtype <= PINFEED_UINT64 && one_in(random, dtype == PINFEED_UINT8 ? 20 : 2))
            t.transform.dtype = one_in(random, 2) ? PINFEED_INT32 : PINFEED_INT64;
        else if (!pf_dtype_is_complex(dtype) && !one_in(random, 6))
            choose_arithmetic(&t);
        t.transform.layout = one_in(random, 2) ? PINFEED_LAYOUT_CHW : PINFEED_LAYOUT_HWC;
        t.transform.swap_rb = (t.channels == 3 || t.channels == 4) && one_in(random, 2);
        t.transform.pad_value = dtype == PINFEED_BOOL ? 1 : 114;
        t.output.height = t.height + (one_in(random, 4) ? 3 : 0);
        t.output.width = t.width + (one_in(random, 4) ? 19 : 0);
        pinfeed_field field = {.kind = PINFEED_FIELD_RAGGED,
                               .dtype = dtype,
                               .ndim = 3,
                               .shape = {100, 100, (int64_t)t.channels}};
        assert_ok(pf_plan_create(&field, &t.transform, &t.plan, &error));
        fill_input(&t, dtype);
        run_every_way(&t);
    }
}

TEST(sparse_rows_follow_the_model) {
    static const size_t widths[] = {0, 1, 15, 129, PF_TILE, PF_TILE + 1, 4096, 4999};
    static const size_t rarities[] = {1, 2, 14, 700, UINT32_MAX};
    static trial t;
    for (unsigned seed = 0; seed < 1000; seed++) {
        t = (trial){.seed = seed, .random = {seed}, .height = 1, .width = 1};
        t.channels = ONE_OF(&t.random, widths);
        t.output.height = t.output.width = 1;
        if (!one_in(&t.random, 4))
            choose_arithmetic(&t);
        pinfeed_field field = {.kind = PINFEED_FIELD_CSR,
                               .ndim = 1,
                               .shape = {(int64_t)t.channels},
                               .max_stored_values = (int64_t)t.channels};
        assert_ok(pf_plan_create(&field, &t.transform, &t.plan, &error));
        fill_input(&t, PINFEED_FLOAT32);
        /* Real genes are not spread evenly. */
        size_t gap = pf_random_below(&t.random, t.channels + 1),
               gap_end = gap + (size_t)seed % 3 * 1000;
        for (size_t c = 0, rarity = ONE_OF(&t.random, rarities); c < t.channels; c++)
            if (!one_in(&t.random, rarity) || (c >= gap && c < gap_end))
                save(t.input.bytes + 4 * c, PINFEED_FLOAT32, 0);
        run_every_way(&t);
    }
}

TEST(a_streamed_or_fetching_copy_is_a_copy) {
    pf_random random = {1};
    for (size_t bytes = 0; bytes < 1500; bytes += 7) {
        guarded from = guard(bytes, 0), to = guard(bytes, pf_random_below(&random, 64));
        for (size_t i = 0; i < bytes; i++)
            from.bytes[i] = (unsigned char)pf_random_next(&random);
        pf_copy_row(to.bytes, from.bytes, bytes, bytes % 2 ? (uintptr_t)from.bytes : 0, bytes % 3);
        pf_finish_stores();
        assert_memory_equal(to.bytes, from.bytes, bytes);
        check_and_free(&from);
        check_and_free(&to);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_and_ragged_rows_follow_the_model),
        cmocka_unit_test(sparse_rows_follow_the_model),
        cmocka_unit_test(a_streamed_or_fetching_copy_is_a_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
