/* What every level that takes part in a read is told: the samples, and the worker's context. */
#ifndef PF_BASE_READ_H
#define PF_BASE_READ_H

#include "base/error.h"
#include "base/memory.h"
#include "base/warnings.h"

typedef struct pf_sample {
    int64_t index;       /* in the source that is being asked */
    uint64_t random_key; /* a function of (seed, epoch, position): starts a pf_random */
    uint32_t row;        /* in the batch: pass it to the sink */
    /* In a hint: only this patch of the rows will be read (base/section.h). Else NULL. */
    const struct pf_patch_rule *patch;
} pf_sample;

/* How the cache of decoded images has fared. Of two values, the larger is the one to report. */
typedef enum pf_cache_state { PF_CACHE_OFF, PF_CACHE_ON, PF_CACHE_FULL } pf_cache_state;

/* One worker's own. The read adds to the times, and the worker clears them. */
typedef struct pf_read_context {
    const atomic_bool *stop; /* or NULL */
    pf_budget *budget;       /* caches take what they keep from here */
    pf_warnings *warnings;   /* for pf_warn() */
    uint64_t decode_ns;      /* spent on images */
    uint64_t ops_ns;         /* on the ops of arrays */
    uint64_t inflate_ns;     /* on compressed chunks that several samples share */
    uint64_t blocked_ns;     /* in waiting for another worker, which is no stage's work */
    pf_cache_state image_cache;
    /* Marks a row as padding. The source still fills it, with zeros. */
    void (*skip)(struct pf_read_context *context, uint32_t row, const pinfeed_error *reason);
} pf_read_context;

/* Call it between slow samples. */
static inline pinfeed_status pf_check_stop(const pf_read_context *context, pinfeed_error *error) {
    if (context->stop && atomic_load_explicit(context->stop, memory_order_relaxed))
        return PF_FAIL(error, PINFEED_CANCELLED, "the read was cancelled");
    return PINFEED_OK;
}

#endif
