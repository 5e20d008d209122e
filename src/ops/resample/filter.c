#include "ops/resample/filter.h"

#include "base/cpu.h"
#include "base/util.h"

#include <math.h>
#include <string.h>

enum { BLOCK = 32, KEPT_TAPS = 16 };

#define SPECIALISED static inline __attribute__((always_inline))

/* With antialiasing, a filter widens with the reduction. */
static double widening_of(const pf_axis *axis) {
    return axis->aliased ? 1 : PF_MAX(axis->step, 1.0);
}

static double support_of(const pf_axis *axis) {
    return widening_of(axis) * (axis->filter == PF_BICUBIC ? 2 : 1);
}

SPECIALISED double centre_of(const pf_axis *axis, double output) {
    return axis->origin + ((double)axis->first + output + 0.5) * axis->step;
}

/* The first input whose centre lies inside the filter. Whole numbers stay doubles, to vectorise. */
SPECIALISED double first_input(const pf_axis *axis, double centre) {
    double input = trunc(centre - support_of(axis) + 0.5);
    return PF_MIN(PF_MAX(input, (double)axis->low), (double)(axis->high - 1));
}

SPECIALISED double end_input(const pf_axis *axis, double centre) {
    double input = ceil(centre + support_of(axis) - 0.5);
    return PF_MAX(PF_MIN(input, (double)axis->high), (double)(axis->low + 1));
}

/* Where a nearest filter stands, counted as in the upright image. */
typedef struct cursor {
    int64_t output;
    double position; /* Pillow's, with the errors that its additions gather */
} cursor;

static void advance(cursor *at, const pf_axis *axis) {
    at->output++;
    at->position += axis->step;
}

static cursor cursor_at(const pf_axis *axis, int64_t output) {
    output = axis->mirrored ? axis->resized - 1 - axis->first - output : axis->first + output;
    cursor at = {axis->filter == PF_NEAREST_PILLOW ? 0 : output, axis->step / 2};
    while (at.output < output)
        advance(&at, axis);
    return at;
}

/* It rounds to single precision where torch does, so that ties fall on the same side. */
static int64_t nearest_input(const pf_axis *axis, cursor at) {
    int64_t inputs = axis->high - axis->low;
    double step = (float)axis->step;
    double position = axis->filter == PF_NEAREST         ? (float)((double)at.output * step)
                      : axis->filter == PF_NEAREST_EXACT ? (float)(((double)at.output + 0.5) * step)
                                                         : at.position;
    int64_t input = PF_MIN((int64_t)position, inputs - 1);
    return axis->mirrored ? axis->high - 1 - input : axis->low + input;
}

int64_t pf_axis_begin(const pf_axis *axis) {
    return pf_blends(axis->filter) ? (int64_t)first_input(axis, centre_of(axis, 0))
                                   : nearest_input(axis, cursor_at(axis, 0));
}

int64_t pf_axis_end(const pf_axis *axis) {
    return pf_blends(axis->filter)
               ? (int64_t)end_input(axis, centre_of(axis, (double)(axis->count - 1)))
               : nearest_input(axis, cursor_at(axis, axis->count - 1)) + 1;
}

size_t pf_filter_stride(const pf_axis *axis) {
    return pf_blends(axis->filter) ? pf_round_up((size_t)(2 * support_of(axis)) + 2, 2) : 0;
}

size_t pf_filter_bytes(const pf_axis *axis) {
    size_t each = 2 * sizeof(uint32_t) + pf_filter_stride(axis) * sizeof(uint16_t);
    return pf_round_up((size_t)axis->count * each, 64);
}

static void find_nearest(const pf_axis *axis, uint32_t *starts) {
    int64_t base = pf_axis_begin(axis), last = axis->count - 1;
    cursor at = cursor_at(axis, axis->mirrored ? last : 0);
    for (int64_t i = 0; i <= last; i++, advance(&at, axis))
        starts[axis->reversed != axis->mirrored ? last - i : i] =
            (uint32_t)(nearest_input(axis, at) - base);
}

/* Some outputs, which are weighed side by side and a tap at a time, so that the loops vectorise. */
typedef struct block {
    size_t count;
    size_t max_taps;
    double centres[BLOCK];
    double begins[BLOCK];
    double ends[BLOCK];
} block;

typedef enum shape { TRIANGLE, CUBIC, SHARP_CUBIC } shape;

/* Keys's kernel, whose slope at 1 is `a`. */
SPECIALISED double cubic(double distance, double a) {
    double x = PF_MIN(fabs(distance), 2.0);
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

SPECIALISED double height_of(const pf_axis *axis, double input, double centre, shape kind) {
    double x = input + 0.5 - centre;
    if (kind == TRIANGLE)
        return widening_of(axis) - fabs(x);
    if (kind == CUBIC)
        return cubic(x * (1 / widening_of(axis)), -0.5);
    /* Without antialiasing, torch has a sharper kernel, and repeats the pixels at the edges. */
    double height = cubic(x, -0.75);
    for (int outside = 1; outside <= 2; outside++)
        height += (input == (double)axis->low ? cubic(x - outside, -0.75) : 0) +
                  (input == (double)(axis->high - 1) ? cubic(x + outside, -0.75) : 0);
    return height;
}

SPECIALISED void find_heights(const pf_axis *axis, const block *outputs, size_t tap, shape kind,
                              double *restrict heights) {
    for (size_t i = 0; i < BLOCK; i++) {
        double input = outputs->begins[i] + (double)tap;
        double height = height_of(axis, input, outputs->centres[i], kind);
        heights[i] = input < outputs->ends[i] ? height : 0;
    }
}

/* Rounding the running sum keeps the total exact, so flat areas stay flat. `stride` leads from one
 * output's weights to the next one's. */
SPECIALISED void weigh(pf_axis axis, const block *outputs, unsigned bits, uint16_t *weights,
                       ptrdiff_t stride, shape kind) {
    /* A cubic's sum starts below zero, where a cast would round the other way. */
    const int32_t lift = kind == TRIANGLE ? 0 : 1 << bits;
    double kept[KEPT_TAPS][BLOCK], scales[BLOCK] = {0}, sums[BLOCK] = {0};
    int32_t given[BLOCK], shares[BLOCK];
    for (size_t tap = 0; tap < outputs->max_taps; tap++) {
        double *heights = kept[tap % KEPT_TAPS];
        find_heights(&axis, outputs, tap, kind, heights);
        for (size_t i = 0; i < BLOCK; i++)
            scales[i] += heights[i];
    }
    for (size_t i = 0; i < BLOCK; i++) {
        scales[i] = (double)(1 << bits) / scales[i];
        given[i] = lift;
    }
    for (size_t tap = 0; tap < outputs->max_taps; tap++) {
        double *heights = kept[tap % KEPT_TAPS];
        if (outputs->max_taps > KEPT_TAPS)
            find_heights(&axis, outputs, tap, kind, heights);
        for (size_t i = 0; i < BLOCK; i++) {
            sums[i] += heights[i];
            int32_t due = (int32_t)(sums[i] * scales[i] + (lift + 0.5));
            shares[i] = PF_MIN(due - given[i], UINT16_MAX);
            given[i] = due;
        }
        for (size_t i = 0; i < outputs->count; i++)
            weights[(ptrdiff_t)i * stride + (ptrdiff_t)tap] = (uint16_t)shares[i];
    }
}

/* Fills in the filter from its `first` output on. A short block repeats its last output. */
SPECIALISED void build_block(pf_axis axis, size_t first, unsigned bits, pf_filter *filter) {
    block outputs;
    outputs.count = PF_MIN(filter->count - first, BLOCK);
    outputs.max_taps = 0;
    for (int32_t i = 0, last = (int32_t)outputs.count - 1; i < BLOCK; i++) {
        outputs.centres[i] = centre_of(&axis, (double)first + PF_MIN(i, last));
        outputs.begins[i] = first_input(&axis, outputs.centres[i]);
        outputs.ends[i] = end_input(&axis, outputs.centres[i]);
    }
    double base = first_input(&axis, centre_of(&axis, 0));
    for (size_t i = 0; i < outputs.count; i++) {
        size_t at = axis.reversed ? filter->count - 1 - first - i : first + i;
        filter->starts[at] = (uint32_t)(outputs.begins[i] - base);
        filter->taps[at] = (uint32_t)(outputs.ends[i] - outputs.begins[i]);
        outputs.max_taps = PF_MAX(outputs.max_taps, filter->taps[at]);
    }
    filter->max_taps = PF_MAX(filter->max_taps, outputs.max_taps);

    uint16_t *weights =
        filter->weights + (axis.reversed ? filter->count - 1 - first : first) * filter->stride;
    ptrdiff_t stride = axis.reversed ? -(ptrdiff_t)filter->stride : (ptrdiff_t)filter->stride;
    if (axis.filter != PF_BICUBIC)
        weigh(axis, &outputs, bits, weights, stride, TRIANGLE);
    else if (!axis.aliased)
        weigh(axis, &outputs, bits, weights, stride, CUBIC);
    else
        weigh(axis, &outputs, bits, weights, stride, SHARP_CUBIC);
}

SPECIALISED pf_filter build(const pf_axis *axis, unsigned bits, void *memory) {
    size_t count = (size_t)axis->count;
    pf_filter filter = {.count = count, .stride = pf_filter_stride(axis), .starts = memory};
    if (!pf_blends(axis->filter)) {
        find_nearest(axis, filter.starts);
        return filter;
    }
    filter.taps = filter.starts + count;
    filter.weights = (uint16_t *)(filter.taps + count);
    memset(filter.weights, 0, count * filter.stride * sizeof *filter.weights);

    for (size_t first = 0; first < count; first += BLOCK)
        build_block(*axis, first, bits, &filter);
    return filter;
}

pf_filter pf_filter_build_c(const pf_axis *axis, unsigned bits, void *memory) {
    return build(axis, bits, memory);
}

#ifdef __x86_64__
__attribute__((target("avx2")))
#endif
static pf_filter
build_avx2(const pf_axis *axis, unsigned bits, void *memory) {
    return build(axis, bits, memory);
}

pf_filter pf_filter_build(const pf_axis *axis, unsigned bits, void *memory) {
    return (pf_cpu_has_avx2() ? build_avx2 : pf_filter_build_c)(axis, bits, memory);
}
