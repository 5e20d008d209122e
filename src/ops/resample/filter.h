/* Which inputs each output of a resize reads along one axis, and with what weights. */
#ifndef PF_OPS_RESAMPLE_FILTER_H
#define PF_OPS_RESAMPLE_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order of PF_INTERPOLATION_ARGUMENT's choices. */
typedef enum pf_interpolation {
    PF_BILINEAR,
    PF_BICUBIC,
    PF_NEAREST,        /* the pixel under the output's top left corner, as in torch */
    PF_NEAREST_EXACT,  /* the one under its centre */
    PF_NEAREST_PILLOW, /* likewise, but a tie falls as in Pillow */
    PF_EITHER_BLEND    /* only as an argument: one of the first two, by chance */
} pf_interpolation;

/* The nearest filters only move pixels, which may then have any type. */
static inline bool pf_blends(pf_interpolation filter) {
    return filter == PF_BILINEAR || filter == PF_BICUBIC;
}

/* Output i is centred on origin + (first + i + 0.5) * step, and reads inputs in [low, high). */
typedef struct pf_axis {
    double origin;
    double step;
    int64_t first;
    int64_t count;
    int64_t low;
    int64_t high;
    int64_t resized; /* the outputs that span all the inputs */
    pf_interpolation filter;
    bool aliased;  /* the filter does not widen with the reduction */
    bool mirrored; /* the inputs are stored last to first */
    bool reversed; /* the outputs are stored last to first */
} pf_axis;

typedef struct pf_filter {
    size_t count;     /* outputs */
    size_t channels;  /* the values in each, for a filter across a row */
    size_t stride;    /* weights for each output, padded with zeros; even */
    size_t max_taps;  /* the most that any output uses */
    uint32_t *starts; /* each output's first input, counted from pf_axis_begin() */
    uint32_t *taps;   /* how many inputs it uses */
    /* Each output's add up to 1 << bits, but no weight passes 65,535. Under 16 bits, they are read
     * as int16_t: a bicubic filter has negative ones. */
    uint16_t *weights;
    const void *table; /* the same, as one variant of the passes lays it out; or NULL */
} pf_filter;

/* The inputs that the axis reads are in [begin, end). */
int64_t pf_axis_begin(const pf_axis *axis);
int64_t pf_axis_end(const pf_axis *axis);

size_t pf_filter_stride(const pf_axis *axis);
/* A multiple of 64. */
size_t pf_filter_bytes(const pf_axis *axis);
/* The filter points into `memory`. A nearest filter has only its starts. */
pf_filter pf_filter_build(const pf_axis *axis, unsigned bits, void *memory);
/* The same bits, in plain C. */
pf_filter pf_filter_build_c(const pf_axis *axis, unsigned bits, void *memory);

#endif
