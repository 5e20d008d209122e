/* An order on its own: the public calls around src/order, with no source and no threads. */
#include "api/order.h"

#include "api/loader_defaults.h"
#include "api/state.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/util.h"
#include "order/sampler.h"
#include "source/fields.h"

#include <stdlib.h>

struct pinfeed_order {
    pf_order order;
    int64_t samples;
};

static pinfeed_status build(pinfeed_order *self, const pinfeed_loader_options *given,
                            pinfeed_error *error) {
    pinfeed_loader_options options;
    pinfeed_ranks ranks;
    pinfeed_sampler sampler;
    PF_TRY(pf_complete_loader_options(given, &options, &ranks, error));
    PF_TRY(pf_sized_import(&sampler, sizeof sampler, options.sampler, "pinfeed_sampler", error));
    if (sampler.balance)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`balance` reads a field, so it needs a source; give `weights` instead");
    if (sampler.bucket)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`bucket` measures a field, so it needs a source that pinfeed opened");
    PF_TRY(pf_order_begin(self->samples, &sampler, &options, &ranks, &self->order, error));
    return pf_order_finish(&self->order, error);
}

pinfeed_status pinfeed_order_create(int64_t samples, const pinfeed_loader_options *options,
                                    pinfeed_order **out, pinfeed_error *error) {
    if (out)
        *out = NULL;
    if (!out || samples < 0)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the number of samples is negative, or the place for the order is NULL");
    pinfeed_order *self = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    self->samples = samples;
    pinfeed_status status = build(self, options, error);
    if (status == PINFEED_OK)
        *out = self;
    else
        pinfeed_order_destroy(self);
    return status;
}

void pinfeed_order_destroy(pinfeed_order *order) {
    if (order)
        pf_order_clear(&order->order);
    free(order);
}

int64_t pinfeed_order_epoch_samples(const pinfeed_order *order) {
    return order ? (int64_t)order->order.length : 0;
}

int64_t pinfeed_order_epoch_batches(const pinfeed_order *order) {
    return order ? (int64_t)pf_order_step_count(&order->order) : 0;
}

static void list_samples(const pf_order *order, const pf_step *step, int64_t *indices) {
    pf_epoch_keys keys = {0};
    pf_sample run[PF_PERMUTE_RUN];
    for (uint32_t row = 0; row < step->rows; row += PF_PERMUTE_RUN) {
        size_t count = PF_MIN(step->rows - row, PF_COUNT(run));
        pf_order_samples(order, &keys, step->start, row, count, run);
        for (size_t i = 0; i < count; i++)
            indices[row + i] = run[i].index;
    }
}

pinfeed_status pinfeed_order_step(const pinfeed_order *order, uint64_t epoch, uint64_t position,
                                  pinfeed_step *step, int64_t *indices, pinfeed_error *error) {
    if (!order)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the order is NULL");
    return pf_describe_step(&order->order, (pf_cursor){epoch, position}, step, indices, error);
}

pinfeed_status pf_describe_step(const pf_order *order, pf_cursor at, pinfeed_step *step,
                                int64_t *indices, pinfeed_error *error) {
    pf_step found;
    if (!pf_order_step(order, order->length, at, &found))
        return PINFEED_END;
    pinfeed_step result = {.rows = found.rows, .samples = found.rows, .end = found.end};
    while (result.samples && pf_order_position(order, found.start, result.samples - 1) >= found.end)
        result.samples--;
    if (indices)
        list_samples(order, &found, indices);
    return pf_sized_export(step, &result, sizeof result, "pinfeed_step", error);
}

/* Saved states hold, for data of which only the length is known, the fingerprint of an array of
 * that many zero bytes. So this can never change. */
static uint64_t fingerprint_of_length(int64_t samples) {
    uint64_t content = 0;
    for (int64_t left = samples <= 1 << 17 ? samples : 1 << 12; left > 0; left--)
        content = pf_hash_bytes(content, "", 1);
    return pf_hash_field(pf_derive(pf_derive(0, content), (uint64_t)samples),
                         &PINFEED_FIELD(.kind = PINFEED_FIELD_DENSE, .dtype = PINFEED_UINT8));
}

pinfeed_status pinfeed_order_get_state(const pinfeed_order *order, pinfeed_state *state,
                                       pinfeed_error *error) {
    if (!order)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the order is NULL");
    pinfeed_state start = {.version = PINFEED_STATE_VERSION,
                           .seed = order->order.seed,
                           .source_length = (uint64_t)order->samples,
                           .data_fingerprint = fingerprint_of_length(order->samples),
                           .order_fingerprint = order->order.fingerprint};
    return pf_sized_export(state, &start, sizeof start, "pinfeed_state", error);
}

pinfeed_status pinfeed_order_follow_state(pinfeed_order *order, const pinfeed_state *given,
                                          pinfeed_error *error) {
    pinfeed_state state, ours = {.struct_size = sizeof ours};
    PF_TRY(pinfeed_order_get_state(order, &ours, error));
    PF_TRY(pf_import_state(given, ours, &order->order, &state, error));
    if (state.order_fingerprint != ours.order_fingerprint)
        pf_order_swap_windows(&order->order);
    return PINFEED_OK;
}
