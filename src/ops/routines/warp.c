#include "ops/routines/warp.h"

#include "base/dtype.h"
#include "ops/pass.h"

#include <math.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { PHASE_BITS = 8, PHASES = 1 << PHASE_BITS, WEIGHT_BITS = 10, TAPS = 4 };

#define ONE ((int64_t)1 << PF_WARP_BITS)

/* For each phase, the weights of the four pixels around a point. */
typedef int16_t weight_table[PHASES][TAPS];

/* Pillow's cubic for warps has a slope of -1 at a distance of one pixel. */
static void fill_weights(weight_table weights, pf_warp_filter filter) {
    for (int32_t t = 0; t < PHASES; t++) {
        int32_t rest = PHASES - t, cubic = filter == PF_WARP_BICUBIC;
        int32_t shift = 3 * PHASE_BITS - WEIGHT_BITS;
        int32_t before = cubic * (t * rest * rest >> shift),
                after = cubic * (t * t * rest >> shift);
        int32_t next = (t << (WEIGHT_BITS - PHASE_BITS)) + after;
        int16_t four[] = {(int16_t)-before, (int16_t)((1 << WEIGHT_BITS) - next + before + after),
                          (int16_t)next, (int16_t)-after};
        memcpy(weights[t], four, sizeof four);
    }
}

typedef struct warper {
    pf_warp warp;
    const pf_picture *input;
    const uint8_t *fill;
    int16_t (*weights)[TAPS];
    int32_t rounding; /* Pillow rounds down */
} warper;

PF_INLINE bool is_inside(const pf_picture *input, int64_t x, int64_t y) {
    return (uint64_t)x < (uint64_t)input->area.width && (uint64_t)y < (uint64_t)input->area.height;
}

/* A coordinate as the first of its four pixels, and the phase between the middle two. */
typedef struct tap {
    int64_t first;
    int32_t phase;
} tap;

PF_INLINE tap tap_at(int64_t coordinate) {
    int64_t steps = (coordinate - ONE / 2 + ONE / PHASES / 2) >> (PF_WARP_BITS - PHASE_BITS);
    return (tap){(steps >> PHASE_BITS) - 1, (int32_t)(steps & (PHASES - 1))};
}

static const uint8_t *pixel_or_edge(const warper *self, int64_t x, int64_t y) {
    const pf_picture *input = self->input;
    if (self->warp.edges != PF_HARD_EDGES && !is_inside(input, x, y))
        return self->fill;
    return pf_picture_at(input, PF_MIN(PF_MAX(x, 0), input->area.width - 1),
                         PF_MIN(PF_MAX(y, 0), input->area.height - 1));
}

static void blend_wide(const warper *self, const uint8_t *const *pixels, const int32_t *weights,
                       size_t taps, uint8_t *out) {
    pf_pixel_type type = self->input->type;
    for (size_t channel = 0; channel < type.channels; channel++) {
        double sum = 0;
        for (size_t i = 0; i < taps; i++)
            sum += pf_load_real(pixels[i], type.dtype, channel) * weights[i];
        pf_store_real(out, type.dtype, channel, sum / (1 << 2 * WEIGHT_BITS));
    }
}

static void darken_edge(const warper *self, const uint8_t *const *pixels, int32_t *weights,
                        size_t taps) {
    int64_t share = 0;
    for (size_t i = 0; i < taps; i++)
        share += pixels[i] == self->fill ? 0 : weights[i];
    for (size_t i = 0; i < taps; i++)
        if (pixels[i] != self->fill)
            weights[i] = (int32_t)(weights[i] * share >> 2 * WEIGHT_BITS);
}

/* The reference: any pixel, of any type. */
static void blend_pixel(const warper *self, tap x, tap y, uint8_t *out) {
    const uint8_t *pixels[TAPS * TAPS];
    int32_t weights[TAPS * TAPS];
    size_t taps = 0;
    for (int row = 0; row < TAPS; row++)
        for (int column = 0; column < TAPS; column++)
            if ((weights[taps] = self->weights[y.phase][row] * self->weights[x.phase][column]))
                pixels[taps++] = pixel_or_edge(self, x.first + column, y.first + row);
    if (self->warp.edges == PF_DARK_EDGES)
        darken_edge(self, pixels, weights, taps);
    if (self->input->type.dtype != PINFEED_UINT8) {
        blend_wide(self, pixels, weights, taps, out);
        return;
    }
    for (size_t channel = 0; channel < self->input->type.channels; channel++) {
        int32_t sum = self->rounding;
        for (size_t i = 0; i < taps; i++)
            sum += pixels[i][channel] * weights[i];
        out[channel] = pf_saturate(sum >> 2 * WEIGHT_BITS);
    }
}

typedef void inner_blender(const warper *self, tap x, tap y, uint8_t *out);

PF_INLINE void warp_row(const warper *self, int64_t x, int64_t y, int64_t width, size_t bytes,
                        inner_blender *blend_inner, uint8_t *restrict out) {
    const pf_picture input = *self->input;
    const int64_t step_x = self->warp.xx, step_y = self->warp.yx;
    const bool nearest = self->warp.filter == PF_WARP_NEAREST;
    for (; width--; x += step_x, y += step_y, out += bytes) {
        int64_t column = x >> PF_WARP_BITS, row = y >> PF_WARP_BITS;
        bool inside = is_inside(&input, column, row);
        if (nearest) {
            memcpy(out, inside ? pf_picture_at(&input, column, row) : self->fill, bytes);
            continue;
        }
        tap across = tap_at(x), down = tap_at(y);
        /* SIMD reads six pixels of each row. */
        if (across.first >= 0 && down.first >= 0 && across.first + 6 <= input.area.width &&
            down.first + TAPS <= input.area.height)
            blend_inner(self, across, down, out);
        else if (inside || (self->warp.edges != PF_HARD_EDGES && column >= -2 && row >= -2 &&
                            column < input.area.width + 2 && row < input.area.height + 2))
            blend_pixel(self, across, down, out);
        else
            memcpy(out, self->fill, bytes);
    }
}

PF_INLINE void warp_image(const pf_action *action, const pf_picture *input, void *scratch,
                          inner_blender *blend_rgb, uint8_t *restrict out) {
    uint8_t *fill = (uint8_t *)scratch + sizeof(weight_table);
    warper self = {*(const pf_warp *)action->parameters, input, fill, scratch, 0};
    const pf_warp *warp = &self.warp;
    self.rounding = warp->edges == PF_HARD_EDGES ? 0 : 1 << (2 * WEIGHT_BITS - 1);
    pf_fill_pixel(&warp->fill, input->type, fill);
    if (warp->filter != PF_WARP_NEAREST)
        fill_weights(self.weights, (pf_warp_filter)warp->filter);
    pf_extent size = action->output.size;
    size_t bytes = input->type.bytes;
    for (int64_t row = 0; row < size.height; row++, out += (size_t)size.width * bytes) {
        int64_t x = warp->x0 + row * warp->xy, y = warp->y0 + row * warp->yy;
        if (input->type.dtype == PINFEED_UINT8 && bytes == PF_RGB)
            warp_row(&self, x, y, size.width, PF_RGB, blend_rgb, out);
        else if (bytes == 1)
            warp_row(&self, x, y, size.width, 1, blend_pixel, out);
        else
            warp_row(&self, x, y, size.width, bytes, blend_pixel, out);
    }
}

static void warp_plain(const pf_action *action, const pf_picture *input, void *scratch,
                       uint8_t *restrict out) {
    warp_image(action, input, scratch, blend_pixel, out);
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))

/* Two rows' sums across, one in each half, as red, green, blue and nothing. */
AVX2 PF_INLINE __m256i blend_across(const uint8_t *pixels, size_t stride, __m256i weights) {
    const __m256i pairs = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1));
    const __m256i later_pairs = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(6, -1, 9, -1, 7, -1, 10, -1, 8, -1, 11, -1, -1, -1, -1, -1));
    __m256i rows = _mm256_loadu2_m128i((const __m128i *)(pixels + stride), (const __m128i *)pixels);
    return _mm256_add_epi32(
        _mm256_madd_epi16(_mm256_shuffle_epi8(rows, pairs), _mm256_shuffle_epi32(weights, 0x00)),
        _mm256_madd_epi16(_mm256_shuffle_epi8(rows, later_pairs),
                          _mm256_shuffle_epi32(weights, 0x55)));
}

AVX2 PF_INLINE void blend_rgb_avx2(const warper *self, tap x, tap y, uint8_t *out) {
    size_t stride = self->input->stride;
    const uint8_t *pixels = pf_picture_at(self->input, x.first, y.first);
    __m256i across = _mm256_broadcastq_epi64(_mm_loadu_si64(self->weights[x.phase]));
    __m256i down = _mm256_cvtepi16_epi32(_mm_loadu_si64(self->weights[y.phase]));
    __m256i upper = _mm256_permutevar8x32_epi32(down, _mm256_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1));
    __m256i lower = _mm256_permutevar8x32_epi32(down, _mm256_setr_epi32(2, 2, 2, 2, 3, 3, 3, 3));
    __m256i halves = _mm256_add_epi32(
        _mm256_mullo_epi32(blend_across(pixels, stride, across), upper),
        _mm256_mullo_epi32(blend_across(pixels + 2 * stride, stride, across), lower));
    __m128i sum =
        _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    sum = _mm_srai_epi32(_mm_add_epi32(sum, _mm_set1_epi32(self->rounding)), 2 * WEIGHT_BITS);
    sum = _mm_packs_epi32(sum, sum);
    int32_t rgb = _mm_cvtsi128_si32(_mm_packus_epi16(sum, sum));
    memcpy(out, &rgb, PF_RGB);
}

AVX2 static void warp_avx2(const pf_action *action, const pf_picture *input, void *scratch,
                           uint8_t *restrict out) {
    warp_image(action, input, scratch, blend_rgb_avx2, out);
}
#endif

static size_t scratch_bytes(const pf_action *action) {
    return sizeof(weight_table) + action->output.type.bytes;
}

static void add_passes(const pf_action *action, pf_passes *passes) {
    const pf_warp *warp = (const pf_warp *)action->parameters;
    pf_pass pass = {.kernel = PF_KERNEL_warp,
                    .output = pf_byte_image(action->output.size, action->output.type.channels)};
    pf_warp *rule = pf_add_pass(passes, pass, warp, sizeof *warp);
    if (rule)
        pf_fill_pixel(&warp->fill, action->output.type, &rule->fill);
}

const pf_routine pf_warp_routine = {PF_VARIANTS(warp), .scratch_bytes = scratch_bytes,
                                    .add_passes = add_passes};

/* The bound keeps a row's sums within 64 bits. Past it, an output has little but fill anyway. */
static int64_t fixed(double value, double bound) {
    return llround(fmin(fmax(value, -bound), bound) * (double)ONE);
}

void pf_add_warp(pf_actions *actions, pf_affine from, const pf_warp_style *style) {
    double steepest = 500, furthest = 1e9;
    pf_warp warp = {.xx = fixed(from.xx, steepest),
                    .xy = fixed(from.xy, steepest),
                    .x0 = fixed(from.x0 + (from.xx + from.xy) / 2, furthest),
                    .yx = fixed(from.yx, steepest),
                    .yy = fixed(from.yy, steepest),
                    .y0 = fixed(from.y0 + (from.yx + from.yy) / 2, furthest),
                    .filter = style->filter,
                    .edges = style->edges,
                    .fill = style->fill};
    pf_add_routine(actions, &pf_warp_routine, &warp, sizeof warp);
}

pf_warp_style pf_warp_style_argument(const pinfeed_settings *arguments) {
    pf_warp_style style = {(pf_warp_filter)pinfeed_settings_whole(arguments, "interpolation"),
                           PF_SOFT_EDGES, pf_fill_argument(arguments)};
    size_t fills;
    /* torchvision leaves bicubic warps to Pillow. */
    if (style.filter >= PF_WARP_BICUBIC || pinfeed_settings_whole(arguments, "pillow_edges"))
        style.edges = PF_HARD_EDGES;
    else if (pinfeed_settings_numbers(arguments, "fill", &fills))
        style.edges = PF_DARK_EDGES;
    return style;
}

pf_motion pf_at_rest(pf_extent size) {
    return (pf_motion){
        .scale = 1, .centre_x = (double)size.width / 2, .centre_y = (double)size.height / 2};
}

/* The motion shears along x, then along y, then turns and scales, all about the centre. */
pf_affine pf_motion_inverse(const pf_motion *motion) {
    double radians = M_PI / 180;
    double cosine = cos(motion->angle * radians) / motion->scale;
    double sine = sin(motion->angle * radians) / motion->scale;
    double lean_x = tan(motion->shear_x * radians), lean_y = tan(motion->shear_y * radians);
    pf_affine from = {.yx = -sine + lean_y * cosine, .yy = cosine + lean_y * sine};
    from.xx = cosine + lean_x * from.yx;
    from.xy = sine + lean_x * from.yy;
    double x = motion->centre_x + motion->shift_x, y = motion->centre_y + motion->shift_y;
    from.x0 = motion->centre_x - from.xx * x - from.xy * y;
    from.y0 = motion->centre_y - from.yx * x - from.yy * y;
    return from;
}
