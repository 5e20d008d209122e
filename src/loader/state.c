/* A loader's place as a pinfeed_state. */
#include "loader/loader.h"

#include "base/error.h"
#include "base/sized.h"

#include <pinfeed/state.h>

#include <inttypes.h>

static pinfeed_status current_state(pinfeed_loader *loader, pinfeed_state *state,
                                    pinfeed_error *error) {
    PF_TRY(pf_loader_check(loader, error));
    if (pf_loader_is_stream(loader))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "a stream cannot be resumed, since it has no positions to go to; save its "
                       "place yourself, or give a source that reads by index");
    if (!loader->has_fingerprint) {
        pinfeed_error cause = {0};
        loader->fingerprint = 0;
        pinfeed_status status =
            loader->source->ops->fingerprint(loader->source, &loader->fingerprint, &cause);
        if (status != PINFEED_OK)
            return PF_FAIL(error, status, "%s", cause.message);
        loader->has_fingerprint = true;
    }
    *state = (pinfeed_state){.version = PINFEED_STATE_VERSION,
                             .seed = loader->order.seed,
                             .epoch = loader->info.epoch,
                             .position = loader->info.position,
                             .source_length = (uint64_t)loader->source->length,
                             .data_fingerprint = loader->fingerprint,
                             .order_fingerprint = loader->order.fingerprint};
    return PINFEED_OK;
}

pinfeed_status pinfeed_loader_get_state(pinfeed_loader *loader, pinfeed_state *out,
                                        pinfeed_error *error) {
    pinfeed_state state;
    PF_TRY(current_state(loader, &state, error));
    return pf_sized_export(out, &state, sizeof state, "pinfeed_state", error);
}

pinfeed_status pinfeed_loader_set_state(pinfeed_loader *loader, const pinfeed_state *given,
                                        pinfeed_error *error) {
    pinfeed_state ours;
    pinfeed_state state;
    PF_TRY(current_state(loader, &ours, error));
    PF_TRY(pf_sized_import(&state, sizeof state, given, "pinfeed_state", error));
    if (state.version > PINFEED_STATE_VERSION)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "the state is of version %u, newer than pinfeed %s reads; upgrade pinfeed",
                       state.version, pinfeed_version());
    if (state.version == 0)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the state is empty: it has no version");
    if (state.source_length != ours.source_length)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state is from other data, of %" PRIu64
                       " samples where this has %" PRIu64 "; resume with the same inputs",
                       state.source_length, ours.source_length);
    if (state.data_fingerprint != ours.data_fingerprint)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state is from other data: the length is the same, but the fingerprint "
                       "is not; resume with the same inputs, in the same order");
    if (state.seed != ours.seed)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state was saved with seed %" PRIu64 ", not %" PRIu64
                       "; resume with that seed",
                       state.seed, ours.seed);
    if (state.order_fingerprint != ours.order_fingerprint)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state is from another order; resume with the same shuffle, block size, "
                       "subset, split and weights");
    if (state.position > loader->order.length || state.epoch > INT64_MAX)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the state is damaged: the data has no position %" PRIu64
                       " in epoch %" PRIu64,
                       state.position, state.epoch);
    return pinfeed_loader_seek(loader, state.epoch, state.position, error);
}
