/* An order in which each step's samples are of like length.
 *
 * A bucket is a number of positions, usually one step's. The samples of each window of buckets are
 * sorted by length, and its buckets are then shuffled. So the order is still one permutation of the
 * positions, which only the bucket's size shapes, and a state carries that size in its fingerprint.
 * Saved state stands for the result, so that can never change. */
#ifndef PF_ORDER_BUCKETS_H
#define PF_ORDER_BUCKETS_H

#include "order/order.h"

enum { PF_LARGEST_BUCKET = 1 << 20 };

/* The positions in a window of buckets of that size. */
uint64_t pf_bucket_window(uint64_t size);
/* Gives a finished order buckets of `size` samples, in place of any that it has. */
void pf_order_set_buckets(pf_order *order, uint32_t size);
/* The size of bucket with which the order would have this fingerprint, or 0 if there is none. */
uint32_t pf_order_bucket_size_in(const pf_order *order, uint64_t fingerprint);

/* The few windows that were used last, which a loader's workers share. */
typedef struct pf_buckets pf_buckets;

/* NULL when out of memory. */
pf_buckets *pf_buckets_create(void);
void pf_buckets_destroy(pf_buckets *buckets);
/* For an order whose draws have changed, though its fingerprint has not. */
void pf_buckets_forget(pf_buckets *buckets);

typedef struct pf_ruler {
    /* Sets lengths[i] for samples[i]. */
    pinfeed_status (*measure)(void *user, const pf_sample *samples, size_t count, uint32_t *lengths,
                              pinfeed_error *error);
    void *user;
} pf_ruler;

/* As pf_order_samples(), for an order with buckets. Safe on any thread. */
pinfeed_status pf_buckets_samples(pf_buckets *buckets, const pf_order *order, pf_ruler ruler,
                                  pf_cursor start, uint32_t first_row, size_t count,
                                  pf_sample *samples, pinfeed_error *error);

#endif
