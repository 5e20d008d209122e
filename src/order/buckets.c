#include "order/buckets.h"

#include "base/bytes.h"
#include "base/util.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_BUCKETS = 64, /* in a window, unless they would hold more than MOST_SAMPLES */
    LEAST_BUCKETS = 4,
    MOST_SAMPLES = 1 << 18,
    /* Reading and hints each go through the order, and may each stand on the edge of a window. */
    KEPT_WINDOWS = 4
};
#define BUCKETS_MARK 0x6275636b65747321u

static uint64_t mark_of(uint32_t size) {
    return size ? BUCKETS_MARK ^ size : 0;
}

uint64_t pf_bucket_window(uint64_t size) {
    return size * pf_clamp(MOST_SAMPLES / size, LEAST_BUCKETS, MOST_BUCKETS);
}

void pf_order_set_buckets(pf_order *order, uint32_t size) {
    order->fingerprint ^= mark_of(order->bucket_size) ^ mark_of(size);
    order->bucket_size = size;
    /* Where a step spans buckets, each rank's rows can still lie in one. */
    order->splits_buckets = size != (uint64_t)order->batch_size * order->world_size;
}

uint32_t pf_order_bucket_size_in(const pf_order *order, uint64_t fingerprint) {
    uint64_t size = fingerprint ^ order->fingerprint ^ order->bucket_size;
    return order->bucket_size && size <= PF_LARGEST_BUCKET ? (uint32_t)size : 0;
}

typedef struct window {
    uint64_t fingerprint;
    pf_cursor start;
    uint64_t count; /* 0 if it holds nothing */
    uint64_t used;  /* when, by the count of uses */
    pf_bytes samples;
} window;

struct pf_buckets {
    pthread_mutex_t lock; /* held while a window is made, so that only one worker makes it */
    window windows[KEPT_WINDOWS];
    uint64_t uses;
    pf_bytes scratch;
};

pf_buckets *pf_buckets_create(void) {
    pf_buckets *self = malloc(sizeof *self);
    if (self)
        *self = (pf_buckets){.lock = PTHREAD_MUTEX_INITIALIZER};
    return self;
}

void pf_buckets_destroy(pf_buckets *self) {
    if (!self)
        return;
    for (size_t i = 0; i < KEPT_WINDOWS; i++)
        free(self->windows[i].samples.data);
    free(self->scratch.data);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void pf_buckets_forget(pf_buckets *self) {
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < KEPT_WINDOWS; i++)
        self->windows[i].count = 0;
    pthread_mutex_unlock(&self->lock);
}

/* Sorts the numbers below `count` by their lengths, a byte at a time, with ties in their own order.
 * It returns whichever of its two arrays has them. */
static const uint32_t *sort(const uint32_t *lengths, uint32_t count, uint32_t *from, uint32_t *to) {
    uint64_t all = 0;
    for (uint32_t i = 0; i < count; i++) {
        from[i] = i;
        all |= lengths[i];
    }
    for (unsigned shift = 0; all >> shift; shift += 8) {
        uint32_t starts[UINT8_MAX + 2] = {0}, *spent = from;
        for (uint32_t i = 0; i < count; i++)
            starts[(lengths[i] >> shift & UINT8_MAX) + 1]++;
        for (size_t byte = 1; byte <= UINT8_MAX; byte++)
            starts[byte] += starts[byte - 1];
        for (uint32_t i = 0; i < count; i++)
            to[starts[lengths[from[i]] >> shift & UINT8_MAX]++] = from[i];
        from = to;
        to = spent;
    }
    return from;
}

static pinfeed_status fill(pf_buckets *self, window *made, const pf_order *order, pf_ruler ruler,
                           pf_cursor start, uint32_t count, pinfeed_error *error) {
    made->count = 0;
    if (!pf_bytes_reserve(&made->samples, count * sizeof(pf_sample)) ||
        !pf_bytes_reserve(&self->scratch, count * (sizeof(pf_sample) + 3 * sizeof(uint32_t))))
        return PF_NO_MEMORY(error);
    pf_sample *drawn = self->scratch.data, *samples = made->samples.data;
    uint32_t *lengths = (uint32_t *)(drawn + count);
    pf_order whole = *order;
    whole.rank = 0;
    whole.world_size = 1;
    whole.contiguous_ranks = whole.splits_buckets = false;
    pf_order_samples(&whole, &(pf_epoch_keys){0}, start, 0, count, drawn);

    /* The epoch's incomplete bucket stays as drawn, or dropping it would drop by length. */
    uint32_t size = order->bucket_size, sorted = count - count % size;
    memcpy(samples + sorted, drawn + sorted, (count - sorted) * sizeof *drawn);
    if (sorted) {
        PF_TRY(ruler.measure(ruler.user, drawn, sorted, lengths, error));
        const uint32_t *by_length =
            sort(lengths, sorted, lengths + count, lengths + 2 * (size_t)count);
        uint64_t epoch = order->shuffle || order->weights ? start.epoch : 0;
        pf_permutation buckets;
        pf_permutation_init(
            &buckets, sorted / size,
            pf_derive(pf_derive(order->seed ^ BUCKETS_MARK, epoch), start.position));
        for (uint32_t first = 0; first < sorted; first += size) {
            const uint32_t *members = by_length + pf_permute(&buckets, first / size) * size;
            for (uint32_t i = 0; i < size; i++)
                samples[first + i] = drawn[members[i]];
        }
    }
    made->fingerprint = order->fingerprint;
    made->start = start;
    made->count = count;
    return PINFEED_OK;
}

static bool holds(const window *one, const pf_order *order, pf_cursor at) {
    return one->fingerprint == order->fingerprint && one->start.epoch == at.epoch &&
           at.position - one->start.position < one->count;
}

static pinfeed_status find_window(pf_buckets *self, const pf_order *order, pf_ruler ruler,
                                  pf_cursor at, window **found, pinfeed_error *error) {
    window *oldest = self->windows;
    for (window *one = self->windows; one < self->windows + KEPT_WINDOWS; one++) {
        if (holds(one, order, at)) {
            *found = one;
            return PINFEED_OK;
        }
        oldest = one->used < oldest->used ? one : oldest;
    }
    uint64_t size = pf_bucket_window(order->bucket_size);
    at.position -= at.position % size;
    *found = oldest;
    return fill(self, oldest, order, ruler, at, (uint32_t)PF_MIN(size, order->length - at.position),
                error);
}

pinfeed_status pf_buckets_samples(pf_buckets *self, const pf_order *order, pf_ruler ruler,
                                  pf_cursor start, uint32_t first_row, size_t count,
                                  pf_sample *samples, pinfeed_error *error) {
    pinfeed_status status = PINFEED_OK;
    pthread_mutex_lock(&self->lock);
    for (uint32_t i = 0; i < count; i++) {
        pf_cursor at = {start.epoch,
                        pf_order_position(order, start, first_row + i) % order->length};
        window *found;
        if ((status = find_window(self, order, ruler, at, &found, error)) != PINFEED_OK)
            break;
        found->used = ++self->uses;
        samples[i] = ((const pf_sample *)found->samples.data)[at.position - found->start.position];
        samples[i].row = first_row + i;
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}
