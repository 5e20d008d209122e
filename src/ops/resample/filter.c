#include "ops/resample/filter.h"

#include "base/util.h"

#include <math.h>
#include <string.h>

enum { KEPT_HEIGHTS = 32 };

/* With antialiasing, a filter widens with the reduction. */
static double widening_of(const pf_axis *axis) {
    return axis->aliased ? 1 : PF_MAX(axis->step, 1.0);
}

static double support_of(const pf_axis *axis) {
    return widening_of(axis) * (axis->filter == PF_BICUBIC ? 2 : 1);
}

static double centre_of(const pf_axis *axis, int64_t output) {
    return axis->origin + ((double)(axis->first + output) + 0.5) * axis->step;
}

/* The first input whose centre lies inside the filter. */
static int64_t first_input(const pf_axis *axis, double centre) {
    int64_t input = (int64_t)(centre - support_of(axis) + 0.5);
    return PF_MIN(PF_MAX(input, axis->low), axis->high - 1);
}

static int64_t end_input(const pf_axis *axis, double centre) {
    double edge = centre + support_of(axis) - 0.5;
    int64_t input = (int64_t)edge;
    input += (double)input < edge;
    return PF_MAX(PF_MIN(input, axis->high), axis->low + 1);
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
    return pf_blends(axis->filter) ? first_input(axis, centre_of(axis, 0))
                                   : nearest_input(axis, cursor_at(axis, 0));
}

int64_t pf_axis_end(const pf_axis *axis) {
    return pf_blends(axis->filter) ? end_input(axis, centre_of(axis, axis->count - 1))
                                   : nearest_input(axis, cursor_at(axis, axis->count - 1)) + 1;
}

static size_t stride_of(const pf_axis *axis) {
    return pf_blends(axis->filter) ? pf_round_up((size_t)(2 * support_of(axis)) + 2, 2) : 0;
}

size_t pf_filter_bytes(const pf_axis *axis) {
    size_t each = 2 * sizeof(uint32_t) + stride_of(axis) * sizeof(uint16_t);
    return pf_round_up((size_t)axis->count * each, 64);
}

static void find_nearest(const pf_axis *axis, uint32_t *starts) {
    int64_t base = pf_axis_begin(axis), last = axis->count - 1;
    cursor at = cursor_at(axis, axis->mirrored ? last : 0);
    for (int64_t i = 0; i <= last; i++, advance(&at, axis))
        starts[axis->reversed != axis->mirrored ? last - i : i] =
            (uint32_t)(nearest_input(axis, at) - base);
}

static double triangle(int64_t input, double centre, double support) {
    return support - fabs((double)input + 0.5 - centre);
}

/* Rounding the running sum keeps the total exact, so flat areas stay flat. */
static void weigh_linear(const pf_axis *axis, double centre, int64_t begin, int64_t end,
                         unsigned bits, uint16_t *weights) {
    double support = support_of(axis), total = 0;
    for (int64_t input = begin; input < end; input++)
        total += triangle(input, centre, support);
    double scale = (double)(1 << bits) / total, sum = 0;
    int32_t given = 0;
    for (int64_t input = begin; input < end; input++) {
        sum += triangle(input, centre, support);
        int32_t due = (int32_t)(sum * scale + 0.5);
        *weights++ = (uint16_t)PF_MIN(due - given, UINT16_MAX);
        given = due;
    }
}

/* Keys's kernel, whose slope at 1 is `a`. */
static double cubic(double distance, double a) {
    double x = PF_MIN(fabs(distance), 2.0);
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

/* Without antialiasing, torch has a sharper kernel, and repeats the pixels at the edges. */
static inline double cubic_height(const pf_axis *axis, int64_t input, double centre,
                                  double narrowing) {
    double x = (double)input + 0.5 - centre;
    if (!axis->aliased)
        return cubic(x * narrowing, -0.5);
    double height = cubic(x, -0.75);
    for (int outside = 1; outside <= 2; outside++)
        height += (input == axis->low ? cubic(x - outside, -0.75) : 0) +
                  (input == axis->high - 1 ? cubic(x + outside, -0.75) : 0);
    return height;
}

static void weigh_cubic(const pf_axis *axis, double centre, int64_t begin, int64_t end,
                        unsigned bits, uint16_t *weights) {
    double narrowing = 1 / widening_of(axis), total = 0, kept[KEPT_HEIGHTS];
    for (int64_t i = 0; i < end - begin; i++)
        total += kept[(size_t)i % KEPT_HEIGHTS] = cubic_height(axis, begin + i, centre, narrowing);
    double scale = (double)(1 << bits) / total, sum = 0;
    /* The sum starts below zero, where a cast would round the other way. */
    const int32_t lift = 1 << bits;
    int32_t given = lift;
    for (int64_t i = 0; i < end - begin; i++) {
        sum += end - begin <= KEPT_HEIGHTS ? kept[i]
                                           : cubic_height(axis, begin + i, centre, narrowing);
        int32_t due = (int32_t)(sum * scale + (lift + 0.5));
        weights[i] = (uint16_t)(due - given);
        given = due;
    }
}

pf_filter pf_filter_build(const pf_axis *axis, unsigned bits, void *memory) {
    size_t count = (size_t)axis->count;
    pf_filter filter = {.count = count, .stride = stride_of(axis), .starts = memory};
    if (!pf_blends(axis->filter)) {
        find_nearest(axis, filter.starts);
        return filter;
    }
    filter.taps = filter.starts + count;
    filter.weights = (uint16_t *)(filter.taps + count);
    memset(filter.weights, 0, count * filter.stride * sizeof *filter.weights);

    int64_t base = pf_axis_begin(axis);
    for (size_t output = 0; output < count; output++) {
        double centre = centre_of(axis, (int64_t)output);
        int64_t begin = first_input(axis, centre), end = end_input(axis, centre);
        size_t at = axis->reversed ? count - 1 - output : output;
        if (axis->filter == PF_BICUBIC)
            weigh_cubic(axis, centre, begin, end, bits, filter.weights + at * filter.stride);
        else
            weigh_linear(axis, centre, begin, end, bits, filter.weights + at * filter.stride);
        filter.starts[at] = (uint32_t)(begin - base);
        filter.taps[at] = (uint32_t)(end - begin);
        filter.max_taps = PF_MAX(filter.max_taps, filter.taps[at]);
    }
    return filter;
}
