/* Views against a model in doubles, and each variant against plain C. */
#include "support/check.h"

#include "base/cpu.h"
#include "base/random.h"
#include "base/util.h"
#include "ops/resample/view.h"

#include <math.h>

typedef struct trial {
    pf_frame frame;
    pf_rect box;
    pf_extent resized;
    pf_rect window;
    bool flip;
    pf_interpolation filter;
    bool aliased;
    pf_padding_mode mode;
    pf_pixel_type type;
    uint8_t *pixels;
} trial;

static int64_t between(pf_random *random, int64_t low, int64_t high) {
    return low + (int64_t)pf_random_below(random, (uint64_t)(high - low + 1));
}

static pf_rect part_of(pf_random *random, pf_extent whole) {
    int64_t width = between(random, 1, whole.width), height = between(random, 1, whole.height);
    return (pf_rect){between(random, 0, whole.width - width),
                     between(random, 0, whole.height - height), width, height};
}

static trial make_trial(uint64_t seed, size_t channels) {
    pf_random random = {seed};
    int64_t most = seed % 8 ? 60 : 300;
    trial t = {
        .frame = {{between(&random, 1, most), between(&random, 1, most)}, 1 + seed / 8 % 8, 1},
        .flip = seed % 3 == 0,
        .type = {PINFEED_UINT8, channels, channels}};
    t.box = part_of(&random, pf_frame_upright(&t.frame));
    int64_t side = seed % 16 ? 48 : 4;
    t.resized = seed % 5 ? (pf_extent){between(&random, 1, side), between(&random, 1, side)}
                         : (pf_extent){t.box.width, t.box.height};
    t.window = part_of(&random, t.resized);
    if (seed % 7 == 0)
        t.window = (pf_rect){-1, -3, t.resized.width + 3, t.resized.height + 4};
    t.pixels = malloc(pf_picture_bytes(t.frame.stored, t.type));
    require(t.pixels);
    for (size_t i = 0; i < pf_picture_bytes(t.frame.stored, t.type); i++)
        t.pixels[i] = seed % 11 ? (uint8_t)pf_random_next(&random) : 255;
    return t;
}

/* Every buffer has its exact size, so a sanitizer sees any stray access. */
static uint8_t *render(const trial *t, const pf_resize_passes *passes) {
    pf_view view = pf_view_make(&t->frame, &(pf_geometry){.box = t->box,
                                                          .resized = t->resized,
                                                          .window = t->window,
                                                          .flip_x = t->flip,
                                                          .filter = t->filter,
                                                          .aliased = t->aliased,
                                                          .padding.mode = t->mode});
    pf_rect input = pf_view_input(&view);
    require(input.x >= 0 && input.x + input.width <= t->frame.stored.width);
    require(input.y >= 0 && input.y + input.height <= t->frame.stored.height);
    size_t stride = (size_t)input.width * t->type.bytes;
    uint8_t *part = malloc(stride * input.height),
            *out = malloc(pf_picture_bytes(view.output, t->type));
    void *scratch = malloc(pf_view_scratch_bytes(&view, t->type));
    require(part && out && scratch);
    memset(scratch, 0xa5, pf_view_scratch_bytes(&view, t->type));
    for (int64_t y = 0; y < input.height; y++)
        memcpy(part + y * stride,
               t->pixels + ((input.y + y) * t->frame.stored.width + input.x) * t->type.bytes,
               stride);
    pf_view_render(&view, &(pf_picture){part, stride, input, t->type}, passes, scratch, out);
    free(part);
    free(scratch);
    return out;
}

static const uint8_t *upright_pixel(const trial *t, int64_t x, int64_t y) {
    int64_t right = t->frame.stored.width - 1, bottom = t->frame.stored.height - 1;
    int64_t stored[9][2] = {{0, 0},          {x, y}, {right - x, y},  {right - x, bottom - y},
                            {x, bottom - y}, {y, x}, {y, bottom - x}, {right - y, bottom - x},
                            {right - y, x}};
    const int64_t *at = stored[t->frame.orientation];
    return t->pixels + (at[1] * (right + 1) + at[0]) * PF_RGB;
}

static double triangle(int64_t input, int64_t output, int64_t inputs, int64_t outputs) {
    double step = (double)inputs / (double)outputs;
    return fmax(0, 1 - fabs((double)input + 0.5 - ((double)output + 0.5) * step) / fmax(step, 1));
}

static double model(const trial *t, int64_t x, int64_t y, size_t channel) {
    x = t->window.x + (t->flip ? t->window.width - 1 - x : x);
    y += t->window.y;
    if (x < 0 || y < 0 || x >= t->resized.width || y >= t->resized.height)
        return 0;
    double sum = 0, total = 0;
    for (int64_t row = 0; row < t->box.height; row++) {
        double down = triangle(row, y, t->box.height, t->resized.height);
        for (int64_t column = 0; down > 0 && column < t->box.width; column++) {
            double weight = down * triangle(column, x, t->box.width, t->resized.width);
            sum += weight * upright_pixel(t, t->box.x + column, t->box.y + row)[channel];
            total += weight;
        }
    }
    return sum / total;
}

TEST(plain_c_matches_the_model) {
    for (uint64_t seed = 0; seed < 400; seed++) {
        trial t = make_trial(seed, PF_RGB);
        uint8_t *out = render(&t, &pf_resize_passes_c), *at = out;
        bool exact = seed % 5 == 0 || seed % 11 == 0; /* no resize, or a flat image */
        for (int64_t y = 0; y < t.window.height; y++)
            for (int64_t x = 0; x < t.window.width; x++)
                for (size_t channel = 0; channel < PF_RGB; channel++, at++)
                    if (fabs(*at - model(&t, x, y, channel)) > (exact ? 1e-6 : 1.15))
                        fail_now("seed %d: %d, not %f", (int)seed, *at, model(&t, x, y, channel));
        free(out);
        free(t.pixels);
    }
}

static void compare_with_plain_c(const pf_resize_passes *passes) {
    static const size_t channels[] = {3, 3, 3, 3, 1, 1, 2, 4, 5};
    for (uint64_t seed = 0; seed < 8000; seed++) {
        trial t = make_trial(seed, channels[pf_derive(seed, 4) % PF_COUNT(channels)]);
        t.filter = pf_derive(seed, 1) % 5 % 3;
        t.aliased = pf_derive(seed, 2) % 3 == 0;
        t.mode = pf_derive(seed, 3) % 4;
        uint8_t *plain = render(&t, &pf_resize_passes_c), *other = render(&t, passes);
        assert_memory_equal(plain, other, pf_picture_bytes(pf_extent_of(t.window), t.type));
        free(plain);
        free(other);
        free(t.pixels);
    }
}

TEST(every_variant_gives_the_same_bits) {
    if (pf_resize_passes_for(PF_RGB_PIXELS) == &pf_resize_passes_c)
        skip();
    compare_with_plain_c(pf_resize_passes_for(PF_RGB_PIXELS));
#ifdef __x86_64__
    if (pf_cpu_has_avx512())
        compare_with_plain_c(&pf_resize_passes_avx2);
#endif
}

TEST(a_thread_that_keeps_its_clock_avoids_avx512_on_skylake) {
    bool otherwise = pf_cpu_has_avx512();
    pf_cpu_keep_clock(true);
    assert_int_equal(pf_cpu_has_avx512(), otherwise && !pf_cpu_streams_slowly());
    pf_cpu_keep_clock(false);
    assert_int_equal(pf_cpu_has_avx512(), otherwise);
}

TEST(filters_have_the_same_bits_and_add_up_to_one) {
    static uint32_t plain[1 << 14], best[1 << 14];
    for (uint64_t seed = 0; seed < 2000; seed++) {
        pf_random random = {seed};
        int64_t inputs = between(&random, 1, 700), outputs = between(&random, 1, 100);
        pf_axis axis = {.step = (double)inputs / (double)outputs,
                        .count = outputs,
                        .high = inputs,
                        .resized = outputs,
                        .filter = seed % 2,
                        .aliased = seed % 3 == 0,
                        .reversed = seed % 5 < 2};
        require(pf_filter_bytes(&axis) <= sizeof plain);
        pf_filter_build_c(&axis, PF_SIGNED_WEIGHT_BITS, plain);
        pf_filter filter = pf_filter_build(&axis, PF_SIGNED_WEIGHT_BITS, best);
        assert_memory_equal(plain, best, pf_filter_bytes(&axis));
        for (size_t x = 0; x < filter.count; x++) {
            int32_t total = 0;
            for (size_t tap = 0; tap < filter.taps[x]; tap++)
                total += (int16_t)filter.weights[x * filter.stride + tap];
            assert_int_equal(total, 1 << PF_SIGNED_WEIGHT_BITS);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_c_matches_the_model),
        cmocka_unit_test(every_variant_gives_the_same_bits),
        cmocka_unit_test(a_thread_that_keeps_its_clock_avoids_avx512_on_skylake),
        cmocka_unit_test(filters_have_the_same_bits_and_add_up_to_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
