#include "ops/resample/filter.h"

#include "base/util.h"

#include <math.h>
#include <string.h>

static double support_of(const pf_axis *axis) {
    return PF_MAX(axis->step, 1.0);
}

static double centre_of(const pf_axis *axis, int64_t output) {
    return axis->origin + ((double)(axis->first + output) + 0.5) * axis->step;
}

/* The first input whose centre lies inside the triangle. */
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

int64_t pf_axis_begin(const pf_axis *axis) {
    return first_input(axis, centre_of(axis, 0));
}

int64_t pf_axis_end(const pf_axis *axis) {
    return end_input(axis, centre_of(axis, axis->count - 1));
}

static size_t stride_of(const pf_axis *axis) {
    return pf_round_up((size_t)(2 * support_of(axis)) + 2, 2);
}

size_t pf_filter_bytes(const pf_axis *axis) {
    size_t each = 2 * sizeof(uint32_t) + stride_of(axis) * sizeof(uint16_t);
    return pf_round_up((size_t)axis->count * each, 64);
}

static double height_at(int64_t input, double centre, double support) {
    return support - fabs((double)input + 0.5 - centre);
}

pf_filter pf_filter_build(const pf_axis *axis, unsigned bits, void *memory) {
    size_t count = (size_t)axis->count;
    pf_filter filter = {.count = count, .stride = stride_of(axis), .starts = memory};
    filter.taps = filter.starts + count;
    filter.weights = (uint16_t *)(filter.taps + count);
    memset(filter.weights, 0, count * filter.stride * sizeof *filter.weights);

    double support = support_of(axis);
    int64_t base = pf_axis_begin(axis);
    for (size_t output = 0; output < count; output++) {
        double centre = centre_of(axis, (int64_t)output), total = 0;
        int64_t begin = first_input(axis, centre), end = end_input(axis, centre);
        for (int64_t input = begin; input < end; input++)
            total += height_at(input, centre, support);

        /* Rounding the running sum keeps the total exact, so flat areas stay flat. */
        size_t at = axis->reversed ? count - 1 - output : output;
        uint16_t *weights = filter.weights + at * filter.stride;
        double scale = (double)(1 << bits) / total, sum = 0;
        int32_t given = 0;
        for (int64_t input = begin; input < end; input++) {
            sum += height_at(input, centre, support);
            int32_t due = (int32_t)(sum * scale + 0.5);
            *weights++ = (uint16_t)PF_MIN(due - given, UINT16_MAX);
            given = due;
        }
        filter.starts[at] = (uint32_t)(begin - base);
        filter.taps[at] = (uint32_t)(end - begin);
        filter.max_taps = PF_MAX(filter.max_taps, filter.taps[at]);
    }
    return filter;
}
