/* The weights of an antialiased bilinear resize along one axis: a triangle that widens with the
 * reduction, as in Pillow. */
#ifndef PF_OPS_RESAMPLE_FILTER_H
#define PF_OPS_RESAMPLE_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Output i is centred on origin + (first + i + 0.5) * step, and reads inputs in [low, high). */
typedef struct pf_axis {
    double origin;
    double step;
    int64_t first;
    int64_t count;
    int64_t low;
    int64_t high;
    bool reversed; /* the outputs are stored last to first */
} pf_axis;

typedef struct pf_filter {
    size_t count;      /* outputs */
    size_t channels;   /* the values in each, for a filter across a row */
    size_t stride;     /* weights for each output, padded with zeros; even */
    size_t max_taps;   /* the most that any output uses */
    uint32_t *starts;  /* each output's first input, counted from pf_axis_begin() */
    uint32_t *taps;    /* how many inputs it uses */
    uint16_t *weights; /* each output's add up to 1 << bits, but no weight passes 65,535 */
} pf_filter;

/* The inputs that the axis reads are in [begin, end). */
int64_t pf_axis_begin(const pf_axis *axis);
int64_t pf_axis_end(const pf_axis *axis);

/* A multiple of 64. */
size_t pf_filter_bytes(const pf_axis *axis);
/* The filter points into `memory`. */
pf_filter pf_filter_build(const pf_axis *axis, unsigned bits, void *memory);

#endif
