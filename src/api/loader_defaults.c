#include "api/loader_defaults.h"

#include "base/error.h"
#include "base/sized.h"
#include "device/device.h"

enum {
    DEFAULT_BATCH_SIZE = 64,
    DEFAULT_DEVICE_TIMEOUT_MS = 60000,
    MOST_WORKERS = 4096,
    MOST_PREFETCH = 4096
};

static const char *find_conflict(const pinfeed_loader_options *options) {
    bool zero_copy = options->transfer == PINFEED_TRANSFER_ZERO_COPY;
    if ((unsigned)options->last_batch > PINFEED_LAST_BATCH_PAD)
        return "last_batch is not keep, drop or pad";
    if ((unsigned)options->transfer > PINFEED_TRANSFER_ZERO_COPY)
        return "the transfer mode is not auto, staged or zero-copy";
    if ((unsigned)options->pin_memory > PINFEED_OFF ||
        (unsigned)options->non_blocking > PINFEED_OFF ||
        (unsigned)options->device_transforms > PINFEED_OFF ||
        (unsigned)options->bind > PINFEED_OFF || (unsigned)options->device_ops > PINFEED_OFF)
        return "a switch is not PINFEED_AUTO, PINFEED_ON or PINFEED_OFF";
    if (options->device_ops == PINFEED_ON && options->device_transforms == PINFEED_OFF)
        return "the transform follows the ops, so `device_ops=on` cannot go with "
               "`device_transforms=off`";
    if ((unsigned)options->decode > PINFEED_DECODE_DEVICE)
        return "decode is not auto, host or device";
    if (options->decode == PINFEED_DECODE_DEVICE &&
        (options->device_ops == PINFEED_OFF || options->device_transforms == PINFEED_OFF))
        return "the ops and the transform follow decoding, so `decode=device` cannot go with "
               "`device_ops=off` or `device_transforms=off`";
    if (options->batch_size > INT32_MAX)
        return "`batch_size` must be below 2^31";
    if (options->workers < PINFEED_WORKERS_NONE || options->workers > MOST_WORKERS)
        return "there can be at most 4096 `workers`";
    if (options->prefetch > MOST_PREFETCH)
        return "`prefetch` can be at most 4096 batches";
    if ((options->transform_count && !options->transforms) ||
        (options->output_count && !options->outputs) ||
        (options->pad_value_count && !options->pad_values))
        return "the transforms, the pad values or the outputs have a count but no array";
    if (options->device && options->opened_device)
        return "give a device string or an opened device, not both";
    if (options->outputs && !options->opened_device)
        return "output buffers need opened_device, the device that they are on";
    if (zero_copy && options->pin_memory == PINFEED_OFF)
        return "zero-copy transfer fills the device's own pinned memory, so pinning cannot be off; "
               "use `transfer=staged`";
    if (zero_copy && options->outputs)
        return "zero-copy transfer cannot fill the caller's output buffers; use `transfer=staged`";
    return NULL;
}

pinfeed_status pf_complete_loader_options(const pinfeed_loader_options *given,
                                          pinfeed_loader_options *options, pinfeed_ranks *ranks,
                                          pinfeed_error *error) {
    PF_TRY(pf_sized_import(options, sizeof *options, given, "pinfeed_loader_options", error));
    PF_TRY(pf_sized_import(ranks, sizeof *ranks, options->ranks, "pinfeed_ranks", error));
    const char *conflict = find_conflict(options);
    if (conflict)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s", conflict);
    if (!options->batch_size)
        options->batch_size = DEFAULT_BATCH_SIZE;
    if (!options->device_timeout_ms)
        options->device_timeout_ms = DEFAULT_DEVICE_TIMEOUT_MS;
    if (options->transforms && !options->transform_count)
        options->transform_count = 1;
    if (options->outputs && !options->output_count)
        options->output_count = 1;

    if (!ranks->world_size)
        ranks->world_size = 1;
    if (!ranks->local_size)
        ranks->local_size = ranks->local_rank + 1;
    if (ranks->rank >= ranks->world_size || ranks->world_size > INT32_MAX)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "rank %u does not fit a world size of %u; ranks count from 0", ranks->rank,
                       ranks->world_size);
    if (ranks->local_rank >= ranks->local_size)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "local rank %u does not fit %u local ranks; they count from 0",
                       ranks->local_rank, ranks->local_size);
    return options->opened_device ? PINFEED_OK : pf_device_check_string(options->device, error);
}
