/* The order of an epoch, and how it is dealt to ranks.
 *
 * Everything is a pure function of the seed, the epoch and a position, so any thread may ask, and
 * resuming costs nothing. Saved state stands for these values: they can never change. */
#ifndef PF_ORDER_ORDER_H
#define PF_ORDER_ORDER_H

#include "base/random.h"
#include "base/read.h"
#include "order/mixture.h"
#include "order/weights.h"

#include <pinfeed/loader.h>

/* The length of a stream until its end is found. */
#define PF_ENDLESS ((uint64_t)INT64_MAX)

typedef struct pf_cursor {
    uint64_t epoch;
    uint64_t position;
} pf_cursor;

/* One batch on every rank. */
typedef struct pf_step {
    pf_cursor start;
    uint64_t end; /* the position once it is consumed */
    uint32_t rows;
} pf_step;

typedef struct pf_order {
    uint64_t seed;
    uint32_t batch_size;
    uint32_t rank;
    uint32_t world_size;
    bool contiguous_ranks;
    pinfeed_last_batch last_batch;
    uint64_t length; /* positions in an epoch */

    /* A position picks a member, a member is an entry of the pool, and that names a sample. */
    bool shuffle;
    uint64_t block_size;
    bool even_windows;   /* the blocks of a thin last window go to the others */
    pf_weights *weights; /* or NULL */
    uint64_t members;
    bool is_split;
    uint64_t split_start;
    pf_permutation split;
    int64_t *pool; /* NULL: every sample */

    /* Or a position picks a source and a place in one of that source's own epochs. */
    pf_mixture *mixture;    /* or NULL */
    struct pf_order *parts; /* the order of each source */

    /* With these, the samples come from pf_buckets_samples(). */
    struct pf_buckets *buckets; /* or NULL */
    uint32_t bucket_size;
    size_t bucket_field; /* in the source */
    bool splits_buckets; /* a step is not one bucket, so ranks take runs of it */

    bool is_custom;       /* the caller's own indices, which it may replace for the next epoch */
    uint64_t *batch_ends; /* the caller's own batches, or NULL */
    size_t batch_count;
    uint64_t fingerprint;
} pf_order;

static inline bool pf_order_is_stream(const pf_order *order) {
    return order->length == PF_ENDLESS;
}

/* False at the end of an epoch of `length` positions. */
bool pf_order_step(const pf_order *order, uint64_t length, pf_cursor at, pf_step *step);
uint64_t pf_order_step_count(const pf_order *order);
/* The rows of the largest batch. */
uint32_t pf_order_longest_step(const pf_order *order);

uint64_t pf_order_contiguous_position(const pf_order *order, pf_cursor start, uint32_t row);

/* Of this rank's row in the step that begins at `start`. Further rows lie in the following steps.
 */
static inline uint64_t pf_order_position(const pf_order *order, pf_cursor start, uint32_t row) {
    /* The last step's padding stays where it is without buckets. */
    if (order->contiguous_ranks ||
        (order->splits_buckets &&
         start.position + (uint64_t)order->batch_size * order->world_size <= order->length))
        return pf_order_contiguous_position(order, start, row);
    return start.position + (uint64_t)row * order->world_size + order->rank;
}

/* What one thread keeps between calls of pf_order_samples(), since deriving it costs as much as a
 * tiny batch does. It starts zeroed. */
typedef struct pf_epoch_keys {
    const pf_order *order; /* these three say what the rest is for */
    uint64_t fingerprint;
    uint64_t number;
    uint64_t key;
    uint64_t augment_key;
    pf_permutation shuffle; /* of members, or of whole blocks */
    uint64_t window_start;  /* of the one that `within` is for */
    pf_permutation within;
} pf_epoch_keys;

/* This rank's rows [first_row, first_row + count) of the step that begins at `start`. */
void pf_order_samples(const pf_order *order, pf_epoch_keys *epoch, pf_cursor start,
                      uint32_t first_row, size_t count, pf_sample *samples);

int64_t pf_order_member(const pf_order *order, uint64_t member);

/* A block shuffle whose last window would mix too few blocks has two versions, with a fingerprint
 * each: release 1.0's, and one with even windows. */
#define PF_EVEN_WINDOWS_MARK 0x6576656e2077696eu
bool pf_order_has_thin_window(const pf_order *order);
void pf_order_swap_windows(pf_order *order);
/* Whether the fingerprint is that of the order, or of its other version. */
bool pf_order_can_follow(const pf_order *order, uint64_t fingerprint);

#endif
