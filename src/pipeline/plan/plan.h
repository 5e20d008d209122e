/* A field's plan, and running it on the host. A plan never changes, so any thread may run it. */
#ifndef PF_PIPELINE_PLAN_PLAN_H
#define PF_PIPELINE_PLAN_PLAN_H

#include "base/fetch.h"

#include <pinfeed/backend.h>
#include <pinfeed/source.h>
#include <pinfeed/transform.h>

typedef struct pf_plan {
    pinfeed_plan description; /* for a backend */
    bool identity;            /* dense, and the bytes arrive unchanged: there is nothing to run */
    bool casts;               /* from one integer type to another, with no float in between */
    bool narrows;             /* such that a value may not fit: check rows before running it */
    bool pads_on_host;        /* the description's float cannot hold the pad value */
    double pad_value;
    uint32_t pad_divisor; /* at least 1 */
    /* A sequence is one line of a ragged plan, with this many pixels for each item; else 0. */
    uint64_t item_width;
    uint32_t ndim; /* of an output row; the shape is the largest, padding included */
    int64_t shape[PINFEED_MAX_DIMS - 1];
    uint64_t output_height; /* description.height and .width, padded */
    uint64_t output_width;
    size_t input_row_bytes; /* the most: for CSR, 8 for each stored value */
    size_t output_row_bytes;
    size_t scratch_bytes; /* what a thread must lend to run it, aligned to 64 */
    struct pf_host_plan *host;
} pf_plan;

/* `transform` is complete, and all zero if the caller gave none. A mistake in it alone is
 * PINFEED_ERROR_ARGUMENT; one that depends on the field is PINFEED_ERROR_DATA. */
pinfeed_status pf_plan_create(const pinfeed_field *field, const pinfeed_transform *transform,
                              pf_plan **out, pinfeed_error *error);
void pf_plan_destroy(pf_plan *plan);
/* Replaces the transform's pad value, before the plan is first used. */
pinfeed_status pf_plan_set_pad_value(pf_plan *plan, double value, pinfeed_error *error);
/* Whether the plan seems meant for other values, as a mean of 0.5 is on bytes. If so, it says why.
 */
bool pf_plan_has_doubt(const pf_plan *plan, const pinfeed_field *field, pinfeed_error *doubt);

/* Rounds a size, as the description counts it, up to what the pad divisor asks for. */
void pf_plan_pad(const pf_plan *plan, uint64_t *height, uint64_t *width);
/* Sets the axes of an output row's shape that such a size decides. */
void pf_plan_fit_shape(const pf_plan *plan, uint64_t height, uint64_t width, int64_t *shape);

/* Where a row goes. */
typedef struct pf_row_output {
    void *bytes;     /* aligned to the output type */
    uint64_t height; /* with padding */
    uint64_t width;
    void *scratch;
    /* The ring is far larger than the cache, so stores may go around it. Call pf_finish_stores()
     * before another thread reads them. */
    bool streaming;
    pf_upcoming next[2]; /* the next row's input, if known; a CSR row has two parts */
} pf_row_output;

/* One dense or ragged row of height x width pixels, at any alignment. */
void pf_plan_run_row(const pf_plan *plan, const void *input, uint64_t height, uint64_t width,
                     const pf_row_output *output);
/* One CSR row, as pf_sparse_clean() gives it. */
void pf_plan_run_sparse(const pf_plan *plan, const float *values, const uint32_t *columns,
                        size_t count, const pf_row_output *output);

/* memcpy(), which with `streaming` goes around the cache. `next` is the next row, or 0. */
void pf_copy_row(void *to, const void *from, size_t bytes, uintptr_t next, bool streaming);
void pf_finish_stores(void);

#endif
