#include "order/sampler.h"

#include "base/error.h"
#include "base/util.h"
#include "order/buckets.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define MIXTURE_MARK 0x6d69787475726573u

static pinfeed_status check_sampler(const pinfeed_sampler *sampler, bool shuffle,
                                    pinfeed_error *error) {
    bool weighted = sampler->weights || sampler->balance;
    const char *problem = NULL;
    if ((unsigned)sampler->split > PINFEED_SPLIT_VALIDATION)
        problem = "the split is neither train nor validation";
    else if (sampler->split &&
             !(sampler->validation_fraction >= 0 && sampler->validation_fraction < 1))
        problem = "a split needs a `validation_fraction` above 0 and below 1";
    else if (!sampler->split && sampler->validation_fraction != 0)
        problem = "`validation_fraction` needs a `split`: train or validation";
    else if ((sampler->index_count && !sampler->indices) ||
             (sampler->weight_count && !sampler->weights))
        problem = "the sampler has a count but no array";
    else if (sampler->weights && sampler->balance)
        problem = "give `weights` or `balance`, not both";
    else if (sampler->draws && !weighted)
        problem = "`draws` needs `weights` or `balance`";
    else if (sampler->draws >= PF_ENDLESS)
        problem = "the number of draws is too large";
    else if (sampler->block_size && weighted)
        problem = "weighted draws cannot be shuffled in blocks; leave out `block_size`";
    else if (sampler->block_size && !shuffle)
        problem = "`block_size` only shapes a shuffle; add `shuffle`";
    else if (!sampler->bucket && (sampler->bucket_by || sampler->bucket_size))
        problem = "`bucket_by` and `bucket_size` need `bucket`";
    else if (sampler->bucket_size > PF_LARGEST_BUCKET)
        problem = "`bucket_size` can be at most 2^20";
    return problem ? PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s", problem) : PINFEED_OK;
}

static pinfeed_status set_pool(pf_order *order, int64_t samples, const int64_t *indices,
                               size_t count, pinfeed_error *error) {
    order->pool = pf_duplicate(indices, count, sizeof *indices);
    if (!order->pool)
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        if (order->pool[i] < 0 || order->pool[i] >= samples)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "sample index %" PRId64
                           " (entry %zu) is out of range: the data has %" PRId64 " samples",
                           order->pool[i], i, samples);
    order->members = count;
    order->fingerprint = pf_hash_bytes(order->fingerprint, order->pool, count * sizeof *indices);
    return PINFEED_OK;
}

static pinfeed_status set_split(pf_order *order, const pinfeed_sampler *sampler,
                                pinfeed_error *error) {
    uint64_t all = order->members;
    double fraction = sampler->validation_fraction ? sampler->validation_fraction : 0.1;
    uint64_t held_out = (uint64_t)(fraction * (double)all + 0.5);
    if (held_out == 0 || held_out >= all)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a validation fraction of %g leaves one part of %" PRIu64
                       " samples empty; choose another",
                       fraction, all);
    bool train = sampler->split == PINFEED_SPLIT_TRAIN;
    order->is_split = true;
    order->split_start = train ? held_out : 0;
    order->members = train ? all - held_out : held_out;
    pf_permutation_init(&order->split, all, sampler->split_seed);
    uint64_t identity[] = {sampler->split_seed, order->split_start, order->members};
    order->fingerprint = pf_hash_bytes(order->fingerprint, identity, sizeof identity);
    return PINFEED_OK;
}

static pinfeed_status pick_weights(const pf_order *order, int64_t samples,
                                   const pinfeed_sampler *sampler, pinfeed_error *error) {
    if (sampler->weight_count != (uint64_t)samples)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "there are %zu weights for %" PRId64 " samples; give one for each",
                       sampler->weight_count, samples);
    for (uint64_t member = 0; member < order->members; member++) {
        int64_t index = pf_order_member(order, member);
        double weight = sampler->weights[index];
        if (!isfinite(weight) || weight < 0)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the weight of sample %" PRId64
                           " is %g; it must be finite and not negative",
                           index, weight);
        PF_TRY(pf_weights_add(order->weights, weight, error));
    }
    return PINFEED_OK;
}

static void seal(pf_order *order) {
    uint64_t identity[] = {order->length, order->shuffle, PF_MAX(order->block_size, 1)};
    order->fingerprint = pf_hash_bytes(order->fingerprint, identity, sizeof identity);
    order->fingerprint ^= order->even_windows ? PF_EVEN_WINDOWS_MARK : 0;
}

static pinfeed_status refuse_for_stream(const char *what, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "a stream has no length and no sample numbers, so it cannot be %s; do that in "
                   "its callback, or give a source that reads by index",
                   what);
}

pinfeed_status pf_order_begin(int64_t samples, const pinfeed_sampler *sampler,
                              const pinfeed_loader_options *options, const pinfeed_ranks *ranks,
                              pf_order *order, pinfeed_error *error) {
    PF_TRY(check_sampler(sampler, options->shuffle, error));
    bool weighted = sampler->weights || sampler->balance;
    bool stream = samples == PINFEED_LENGTH_UNKNOWN;
    if (stream && ranks->world_size > 1)
        return refuse_for_stream("sharded among ranks", error);
    if (stream &&
        (options->shuffle || weighted || sampler->indices || sampler->split || sampler->bucket))
        return refuse_for_stream("shuffled or sampled", error);

    *order = (pf_order){.seed = options->seed,
                        .batch_size = options->batch_size,
                        .rank = ranks->rank,
                        .world_size = ranks->world_size,
                        .contiguous_ranks = ranks->contiguous_ranks,
                        .last_batch = options->last_batch,
                        .shuffle = options->shuffle,
                        .block_size = sampler->block_size,
                        .members = stream ? PF_ENDLESS : (uint64_t)samples};
    if (sampler->indices)
        PF_TRY(set_pool(order, samples, sampler->indices, sampler->index_count, error));
    if (sampler->split)
        PF_TRY(set_split(order, sampler, error));
    order->even_windows = !sampler->short_last_window && pf_order_has_thin_window(order);
    order->length = sampler->draws ? sampler->draws : order->members;
    if (weighted)
        PF_TRY(pf_weights_create(order->members,
                                 pf_rank_budget(options->memory_budget, ranks->local_size),
                                 &order->weights, error));
    return sampler->weights ? pick_weights(order, samples, sampler, error) : PINFEED_OK;
}

static pinfeed_status check_mixed_sampler(const pinfeed_sampler *sampler, pinfeed_error *error) {
    if (sampler->indices)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`subset` cannot choose from a mixture; take a subset of each source, and "
                       "then mix them");
    if (sampler->weights || sampler->balance)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`%s` draws with replacement, and a mixture draws by its own weights, "
                       "without; use one or the other",
                       sampler->weights ? "weights" : "balance");
    return sampler->draws < PF_ENDLESS
               ? PINFEED_OK
               : PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the number of draws is too large");
}

pinfeed_status pf_order_create_mixed(const pf_mix_parts *mix, const pinfeed_sampler *sampler,
                                     const pinfeed_loader_options *options,
                                     const pinfeed_ranks *ranks, pf_order *order,
                                     pinfeed_error *error) {
    PF_TRY(check_mixed_sampler(sampler, error));
    pinfeed_sampler own = {.block_size = sampler->block_size};
    PF_TRY(pf_order_begin(mix->starts[mix->count], &own, options, ranks, order, error));
    order->even_windows = false;
    order->mixture = calloc(1, sizeof *order->mixture);
    order->parts = calloc(mix->count, sizeof *order->parts);
    if (!order->mixture || !order->parts)
        return PF_NO_MEMORY(error);
    own = *sampler;
    own.draws = 0;
    uint64_t key = pf_derive(options->seed, MIXTURE_MARK), samples = 0;
    for (size_t i = 0; i < mix->count; i++) {
        pf_order *part = &order->parts[i];
        pinfeed_status status =
            pf_order_begin(mix->starts[i + 1] - mix->starts[i], &own, options, ranks, part, error);
        if (status == PINFEED_ERROR_DATA)
            pf_error_prefix(error, "source %zu of the mixture", i);
        PF_TRY(status);
        part->seed = pf_derive(pf_mix(key), i);
        seal(part);
        /* Neither the weights nor the length count, since a resume may change them. */
        order->fingerprint = pf_derive(order->fingerprint, part->fingerprint);
        samples += part->length;
    }
    order->length = sampler->draws ? sampler->draws : samples;
    pf_mixture_init(order->mixture, mix, key, order->length);
    return PINFEED_OK;
}

pinfeed_status pf_order_finish(pf_order *order, pinfeed_error *error) {
    if (order->weights) {
        order->shuffle = false;
        PF_TRY(pf_weights_sum(order->weights, &order->fingerprint, error));
    }
    seal(order);
    return PINFEED_OK;
}

static pinfeed_status set_batches(pf_order *order, const uint32_t *sizes, size_t count,
                                  pinfeed_error *error) {
    if (order->world_size > 1)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "batches of the caller's own sizes cannot be dealt to ranks; give each rank "
                       "its own order, with a world size of 1");
    order->batch_ends = calloc(PF_MAX(count, 1), sizeof *order->batch_ends);
    if (!order->batch_ends)
        return PF_NO_MEMORY(error);
    order->batch_count = count;
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        if (sizes[i] == 0 || sizes[i] > order->batch_size)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "batch %zu has %u rows; it must have from 1 to the batch size, %u", i,
                           sizes[i], order->batch_size);
        order->batch_ends[i] = end += sizes[i];
    }
    if (end != order->length)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the batch sizes sum to %" PRIu64 ", but there are %" PRIu64 " indices", end,
                       order->length);
    return PINFEED_OK;
}

pinfeed_status pf_order_create_custom(const pf_order *base, int64_t samples, const int64_t *indices,
                                      size_t count, const uint32_t *batch_sizes, size_t batch_count,
                                      pf_order *order, pinfeed_error *error) {
    *order = (pf_order){.seed = base->seed,
                        .batch_size = base->batch_size,
                        .rank = base->rank,
                        .world_size = base->world_size,
                        .contiguous_ranks = base->contiguous_ranks,
                        .last_batch = base->last_batch,
                        .length = count,
                        .is_custom = true};
    if (samples == PINFEED_LENGTH_UNKNOWN)
        return refuse_for_stream("given an order", error);
    if (count && !indices)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the order has a count but no indices");
    PF_TRY(set_pool(order, samples, indices, count, error));
    if (batch_sizes)
        PF_TRY(set_batches(order, batch_sizes, batch_count, error));
    seal(order);
    return PINFEED_OK;
}

void pf_order_clear(pf_order *order) {
    free(order->pool);
    pf_weights_destroy(order->weights);
    free(order->batch_ends);
    free(order->mixture);
    free(order->parts); /* which own nothing */
    pf_buckets_destroy(order->buckets);
    *order = (pf_order){0};
}
