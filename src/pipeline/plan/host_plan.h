/* What plan.c works out once, for run.c to use on every row. */
#ifndef PF_PIPELINE_PLAN_HOST_PLAN_H
#define PF_PIPELINE_PLAN_HOST_PLAN_H

#include "base/fetch.h"
#include "pipeline/plan/kernels.h"

/* Rows pass through the steps in tiles of this many values, which stay in the first-level cache.
 * It is a whole number of cache lines, and of pixels with 3 or 4 channels. */
enum { PF_TILE = 1536 };

typedef struct pf_host_plan {
    const pf_kernels *kernels;
    size_t input_size; /* of an element */
    size_t output_size;
    bool converts; /* through float32; otherwise elements only move, or are cast */
    bool varying;  /* the channels differ in mean or scale */
    /* Each holds the channels' values, then repeats them for a tile's length, so that a tile that
     * starts at any channel finds its values in a row. NULL if the plan does not normalise. */
    float *mean;
    float *scale;
    unsigned char padding[PF_CACHE_LINE]; /* the pad value in the output type, repeated */
} pf_host_plan;

#endif
