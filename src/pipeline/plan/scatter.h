/* Placing a CSR row's values, whose columns rise, in a dense one. */
#ifndef PF_PIPELINE_PLAN_SCATTER_H
#define PF_PIPELINE_PLAN_SCATTER_H

#include "base/fetch.h"
#include "base/util.h"

#include <string.h>

enum { PF_GROUP = 8, PF_LINE_FLOATS = PF_CACHE_LINE / sizeof(float) };

/* Loading a whole group first keeps its stores from holding up its loads. */
static inline void pf_place_group(float *tile, size_t first, const float *values,
                                  const uint32_t *columns) {
    float group_values[PF_GROUP];
    size_t places[PF_GROUP];
    for (size_t i = 0; i < PF_GROUP; i++) {
        group_values[i] = values[i];
        places[i] = columns[i] - first;
    }
    for (size_t i = 0; i < PF_GROUP; i++)
        memcpy(&tile[places[i]], &group_values[i], sizeof(float));
}

/* Places the values from `next` on whose columns are in [first, end). Returns the one after them.
 * One comparison admits a whole group. */
static inline size_t pf_scatter(float *tile, size_t first, size_t end, const float *values,
                                const uint32_t *columns, size_t next, size_t count) {
    for (; next + PF_GROUP <= count && columns[next + PF_GROUP - 1] < end; next += PF_GROUP)
        pf_place_group(tile, first, values + next, columns + next);
    for (; next < count && columns[next] < end; next++)
        tile[columns[next] - first] = values[next];
    return next;
}

/* The barrier keeps the loop from becoming a call to memset(), which is slower for a few lines. */
static inline void pf_zero_lines(float *values, size_t count) {
    typedef float half_line __attribute__((vector_size(PF_CACHE_LINE / 2), aligned(4), may_alias));
    size_t at = 0;
    for (; at + PF_LINE_FLOATS <= count; at += PF_LINE_FLOATS) {
        half_line *line = (half_line *)(values + at);
        pf_fetch_output(line, (size_t)2 * PF_OUTPUT_LEAD);
        line[0] = line[1] = (half_line){0};
        __asm__ volatile("" ::: "memory");
    }
    if (at < count)
        memset(values + at, 0, (count - at) * sizeof *values);
}

/* Each step zeroes, fetches and places a little, so that the three overlap. Zeroing keeps a lead,
 * which makes the branches predictable. */
static inline void loop_expand(float *row, size_t width, const float *values,
                               const uint32_t *columns, size_t count, const pf_upcoming next[2]) {
    enum { STEP = 2 * PF_GROUP, LEAD = 512 };
    size_t steps = count / STEP, zeroed = 0;
    size_t pace = pf_round_up(width / (steps + 1), PF_LINE_FLOATS);
    size_t strides[] = {next[0].bytes / (2 * steps + 1), next[1].bytes / (2 * steps + 1)};
    for (size_t step = 0; step < steps; step++, values += STEP, columns += STEP) {
        for (size_t part = 0; part < 2; part++) {
            pf_fetch(next[part].start + 2 * step * strides[part]);
            pf_fetch(next[part].start + (2 * step + 1) * strides[part]);
        }
        size_t needed = ((size_t)columns[STEP - 1] | (PF_LINE_FLOATS - 1)) + 1;
        size_t end = PF_MIN(PF_MAX(PF_MAX(zeroed + pace, LEAD), needed), width);
        pf_zero_lines(row + zeroed, end - zeroed);
        zeroed = end;
        pf_place_group(row, 0, values, columns);
        pf_place_group(row, 0, values + PF_GROUP, columns + PF_GROUP);
    }
    pf_zero_lines(row + zeroed, width - zeroed);
    pf_scatter(row, 0, width, values, columns, 0, count % STEP);
}

#endif
