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
/* Counts from pixels' centres, and rounds to a phase. */
#define TAP_SHIFT (ONE / PHASES / 2 - ONE / 2)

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
    int64_t steps = (coordinate + TAP_SHIFT) >> (PF_WARP_BITS - PHASE_BITS);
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

/* Each usual size is copied without a call. */
PF_INLINE void copy_pixel(uint8_t *out, const uint8_t *in, size_t bytes) {
    switch (bytes) {
    case 1: memcpy(out, in, 1); break;
    case 3: memcpy(out, in, 3); break;
    case 4: memcpy(out, in, 4); break;
    case 8: memcpy(out, in, 8); break;
    default: memcpy(out, in, bytes); break;
    }
}

PF_INLINE warper make_warper(const pf_action *action, const pf_picture *input, void *scratch) {
    uint8_t *fill = (uint8_t *)scratch + sizeof(weight_table);
    warper self = {*(const pf_warp *)action->parameters, input, fill, scratch, 0};
    self.rounding = self.warp.edges == PF_HARD_EDGES ? 0 : 1 << (2 * WEIGHT_BITS - 1);
    pf_fill_pixel(&self.warp.fill, input->type, fill);
    if (self.warp.filter != PF_WARP_NEAREST)
        fill_weights(self.weights, (pf_warp_filter)self.warp.filter);
    return self;
}

/* A point further than this outside the image shows only the fill. */
PF_INLINE int64_t halo_of(const pf_warp *warp) {
    return warp->filter == PF_WARP_NEAREST || warp->edges == PF_HARD_EDGES ? 0 : 2;
}

static void warp_plain(const pf_action *action, const pf_picture *input, void *scratch,
                       uint8_t *restrict out) {
    const warper self = make_warper(action, input, scratch);
    const pf_warp *warp = &self.warp;
    size_t bytes = input->type.bytes;
    int64_t halo = halo_of(warp);
    for (int64_t j = 0; j < action->output.size.height; j++)
        for (int64_t i = 0; i < action->output.size.width; i++, out += bytes) {
            int64_t x = warp->x0 + j * warp->xy + i * warp->xx, column = x >> PF_WARP_BITS;
            int64_t y = warp->y0 + j * warp->yy + i * warp->yx, row = y >> PF_WARP_BITS;
            if (column < -halo || row < -halo || column >= input->area.width + halo ||
                row >= input->area.height + halo)
                copy_pixel(out, self.fill, bytes);
            else if (warp->filter == PF_WARP_NEAREST)
                copy_pixel(out, pf_picture_at(input, column, row), bytes);
            else
                blend_pixel(&self, tap_at(x), tap_at(y), out);
        }
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))

/* The fast variant is for grey and RGB bytes. It is compiled for each filter, which it knows by its
 * `taps`: 1, 2 or 4 each way. It splits a row into the fill, the pixels near the image's edges, and
 * the inner ones, which need no checks. */

typedef struct columns {
    int64_t begin, end;
} columns;

PF_INLINE int64_t steps_to(int64_t distance, int64_t step) {
    return distance > 0 ? (distance - 1) / step + 1 : 0;
}

/* Those of `all` whose coordinate, start + column * step, lies in the pixels [low, high). */
PF_INLINE columns within(columns all, int64_t start, int64_t step, int64_t low, int64_t high) {
    int64_t enters = low * ONE - start, leaves = high * ONE - start;
    columns kept = {0, enters <= 0 && leaves > 0 ? all.end : 0};
    if (step > 0)
        kept = (columns){steps_to(enters, step), steps_to(leaves, step)};
    else if (step < 0)
        kept = (columns){steps_to(1 - leaves, -step), steps_to(1 - enters, -step)};
    kept.begin = PF_MIN(PF_MAX(kept.begin, all.begin), all.end);
    return (columns){kept.begin, PF_MAX(PF_MIN(kept.end, all.end), kept.begin)};
}

PF_INLINE void take_pixel(const warper *self, int64_t x, int64_t y, int taps, size_t channels,
                          bool is_inner, uint8_t *restrict out) {
    const pf_picture *input = self->input;
    if (taps == 1) {
        memcpy(out,
               input->pixels + (size_t)(y >> PF_WARP_BITS) * input->stride +
                   (size_t)(x >> PF_WARP_BITS) * channels,
               is_inner && channels == PF_RGB ? 4 : channels);
        return;
    }
    tap across = tap_at(x), down = tap_at(y);
    int first = (TAPS - taps) / 2;
    bool repeats_edges = is_inner || self->warp.edges == PF_HARD_EDGES;
    int32_t weights_x[TAPS], weights_y[TAPS], share_x = 0, share_y = 0;
    size_t offsets_x[TAPS], offsets_y[TAPS];
    for (int i = 0; i < taps; i++) {
        int64_t column = across.first + first + i, row = down.first + first + i;
        int64_t kept_column = is_inner ? column : PF_MIN(PF_MAX(column, 0), input->area.width - 1);
        int64_t kept_row = is_inner ? row : PF_MIN(PF_MAX(row, 0), input->area.height - 1);
        offsets_x[i] = (size_t)kept_column * channels;
        offsets_y[i] = (size_t)kept_row * input->stride;
        share_x += weights_x[i] =
            repeats_edges || kept_column == column ? self->weights[across.phase][first + i] : 0;
        share_y += weights_y[i] =
            repeats_edges || kept_row == row ? self->weights[down.phase][first + i] : 0;
    }
    int32_t sums[PF_RGB], share = repeats_edges ? 1 << 2 * WEIGHT_BITS : share_x * share_y;
    int64_t dimming = !is_inner && self->warp.edges == PF_DARK_EDGES ? share : 1 << 2 * WEIGHT_BITS;
    for (size_t channel = 0; channel < channels; channel++)
        sums[channel] = self->rounding + self->fill[channel] * ((1 << 2 * WEIGHT_BITS) - share);
    for (int j = 0; j < taps; j++)
        for (int i = 0; i < taps; i++) {
            int32_t weight = (int32_t)(dimming * weights_y[j] * weights_x[i] >> 2 * WEIGHT_BITS);
            for (size_t channel = 0; channel < channels; channel++)
                sums[channel] += input->pixels[offsets_y[j] + offsets_x[i] + channel] * weight;
        }
    for (size_t channel = 0; channel < channels; channel++)
        out[channel] = pf_saturate(sums[channel] >> 2 * WEIGHT_BITS);
}

AVX2 PF_INLINE __m256i load_halves(const void *low, const void *high) {
    return _mm256_blend_epi32(_mm256_broadcastq_epi64(_mm_loadu_si64(low)),
                              _mm256_broadcastq_epi64(_mm_loadu_si64(high)), 0xf0);
}

/* Two inner pixels, one in each half. It also writes the byte after them. */
AVX2 PF_INLINE void blend_rgb_pair(const warper *self, int64_t x, int64_t y, int taps,
                                   uint8_t *restrict out) {
    const __m256i pairs = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1));
    const __m256i later_pairs = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(6, -1, 9, -1, 7, -1, 10, -1, 8, -1, 11, -1, -1, -1, -1, -1));
    tap x0 = tap_at(x), x1 = tap_at(x + self->warp.xx), y0 = tap_at(y),
        y1 = tap_at(y + self->warp.yx);
    int first = (TAPS - taps) / 2;
    size_t stride = self->input->stride;
    const uint8_t *left = self->input->pixels + (size_t)(y0.first + first) * stride +
                          (size_t)(x0.first + first) * PF_RGB;
    const uint8_t *right = self->input->pixels + (size_t)(y1.first + first) * stride +
                           (size_t)(x1.first + first) * PF_RGB;
    __m256i across = load_halves(self->weights[x0.phase], self->weights[x1.phase]);
    __m256i down = load_halves(self->weights[y0.phase], self->weights[y1.phase]);
    down = _mm256_srai_epi32(_mm256_unpacklo_epi16(down, down), 16);
    __m256i near = _mm256_shuffle_epi32(first ? _mm256_srli_si256(across, 2) : across, 0x00);
    __m256i far = _mm256_shuffle_epi32(across, 0x55);
    __m256i downs[TAPS] = {_mm256_shuffle_epi32(down, 0x00), _mm256_shuffle_epi32(down, 0x55),
                           _mm256_shuffle_epi32(down, 0xaa), _mm256_shuffle_epi32(down, 0xff)};
    __m256i sum = _mm256_set1_epi32(self->rounding);
    for (int row = 0; row < taps; row++, left += stride, right += stride) {
        __m256i pixels = taps == 2
                             ? load_halves(left, right)
                             : _mm256_loadu2_m128i((const __m128i *)right, (const __m128i *)left);
        __m256i line = _mm256_madd_epi16(_mm256_shuffle_epi8(pixels, pairs), near);
        if (taps == TAPS)
            line = _mm256_add_epi32(
                line, _mm256_madd_epi16(_mm256_shuffle_epi8(pixels, later_pairs), far));
        sum = _mm256_add_epi32(sum, _mm256_mullo_epi32(line, downs[first + row]));
    }
    sum = _mm256_srai_epi32(sum, 2 * WEIGHT_BITS);
    sum = _mm256_packs_epi32(sum, sum);
    sum = _mm256_packus_epi16(sum, sum);
    _mm_storeu_si32(out, _mm256_castsi256_si128(sum));
    _mm_storeu_si32(out + PF_RGB, _mm256_extracti128_si256(sum, 1));
}

AVX2 PF_INLINE void warp_row(const warper *self, int64_t x, int64_t y, int64_t width, int taps,
                             size_t channels, uint8_t *restrict out) {
    pf_extent size = pf_extent_of(self->input->area);
    int64_t step_x = self->warp.xx, step_y = self->warp.yx, halo = halo_of(&self->warp);
    columns shown = within((columns){0, width}, x, step_x, -halo, size.width + halo);
    shown = within(shown, y, step_y, -halo, size.height + halo);
    /* Inner pixels read and write a few bytes too many. So they leave out the input's last row, and
     * are followed by a pixel that is not inner. */
    int64_t shift = taps > 1 ? TAP_SHIFT : 0, before = (taps - 1) / 2, after = taps / 2;
    columns inner = within(shown, x + shift, step_x, before, size.width - after);
    inner = within(inner, y + shift, step_y, before, size.height - after - 1);
    int64_t i = 0;
    for (; i < shown.begin; i++)
        memcpy(out + (size_t)i * channels, self->fill, channels);
    for (; i < shown.end; i++) {
        if (i == inner.begin && taps > 1 && channels == PF_RGB)
            for (; i + 2 < inner.end; i += 2)
                blend_rgb_pair(self, x + i * step_x, y + i * step_y, taps,
                               out + (size_t)i * channels);
        else if (i == inner.begin)
            for (; i + 1 < inner.end; i++)
                take_pixel(self, x + i * step_x, y + i * step_y, taps, channels, true,
                           out + (size_t)i * channels);
        take_pixel(self, x + i * step_x, y + i * step_y, taps, channels, false,
                   out + (size_t)i * channels);
    }
    for (; i < width; i++)
        memcpy(out + (size_t)i * channels, self->fill, channels);
}

AVX2 PF_INLINE void warp_bytes(const warper *self, pf_extent size, size_t channels,
                               uint8_t *restrict out) {
    const pf_warp *warp = &self->warp;
    for (int64_t row = 0; row < size.height; row++, out += (size_t)size.width * channels) {
        int64_t x = warp->x0 + row * warp->xy, y = warp->y0 + row * warp->yy;
        if (warp->filter == PF_WARP_NEAREST)
            warp_row(self, x, y, size.width, 1, channels, out);
        else if (warp->filter == PF_WARP_BILINEAR)
            warp_row(self, x, y, size.width, 2, channels, out);
        else
            warp_row(self, x, y, size.width, TAPS, channels, out);
    }
}

AVX2 static void warp_avx2(const pf_action *action, const pf_picture *input, void *scratch,
                           uint8_t *restrict out) {
    size_t channels = input->type.channels;
    if (input->type.dtype != PINFEED_UINT8 || (channels != 1 && channels != PF_RGB)) {
        warp_plain(action, input, scratch, out);
        return;
    }
    const pf_picture own = *input; /* which no store can change */
    const warper self = make_warper(action, &own, scratch);
    if (channels == 1)
        warp_bytes(&self, action->output.size, 1, out);
    else
        warp_bytes(&self, action->output.size, PF_RGB, out);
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
                           PF_SOFT_EDGES, pf_fill_argument(arguments, "fill")};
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
