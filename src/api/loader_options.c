/* One table describes each option of a loader, and names the member of a public struct that it
 * sets. A choice lists its values in the order of their enum. */
#include "api/loader_options.h"

#include "base/error.h"
#include "base/option_value.h"
#include "base/settings.h"
#include "base/sized.h"
#include "base/util.h"
#include "order/buckets.h"

#include <pinfeed/loader.h>
#include <pinfeed/order.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum part { LOADER, SAMPLER, RANKS, TRANSFORM } part;

typedef struct binding {
    pinfeed_option option;
    part part;
    size_t offset;
    size_t size; /* zero: a function below converts the value */
} binding;

#define STRUCT_OF_LOADER pinfeed_loader_options
#define STRUCT_OF_SAMPLER pinfeed_sampler
#define STRUCT_OF_RANKS pinfeed_ranks
#define STRUCT_OF_TRANSFORM pinfeed_transform

#define DESCRIBE(owner, group, kind, member, ...)                                                  \
    .part = (owner),                                                                               \
    .option = PINFEED_OPTION(kind, #member, .topic = (group),                                      \
                             .scope = (owner) == TRANSFORM ? PINFEED_SCOPE_TRANSFORM               \
                                                           : PINFEED_SCOPE_LOADER,                 \
                             .help = __VA_ARGS__)
/* An option that is copied to the member of its name. */
#define COPIED(owner, group, kind, member, ...)                                                    \
    {                                                                                              \
        DESCRIBE(owner, group, kind, member, __VA_ARGS__),                                         \
            .offset = offsetof(STRUCT_OF_##owner, member),                                         \
            .size = sizeof(((STRUCT_OF_##owner *)0)->member)                                       \
    }
#define CONVERTED(...)                                                                             \
    { DESCRIBE(__VA_ARGS__) }

static const binding bindings[] = {
    COPIED(LOADER, "order", WHOLE, batch_size, "rows in a batch, on each rank", .positive = true,
           .default_value = "64", .common = true),
    COPIED(LOADER, "order", BOOL, shuffle, "take a new order in each epoch", .common = true),
    COPIED(LOADER, "order", WHOLE, seed,
           "for the order and the augmentation (default: a loaded state's, else 0)",
           .max = INFINITY),
    COPIED(LOADER, "order", CHOICE, last_batch, "what to do with a short last batch",
           .choices = "keep|drop|pad", .default_value = "keep"),

    CONVERTED(SAMPLER, "sampling", SAMPLES, subset,
              "use only these samples: an array of indices, which is also the order without "
              "`shuffle`, or a boolean mask"),
    CONVERTED(SAMPLER, "sampling", CHOICE, split, "use one part of a seeded split",
              .choices = "train|validation"),
    COPIED(SAMPLER, "sampling", REAL, validation_fraction,
           "the validation part's share (default: 0.1)", .placeholder = "F", .positive = true,
           .needs = "split"),
    COPIED(SAMPLER, "sampling", WHOLE, split_seed, "for the split, which `seed` does not change",
           .max = INFINITY, .default_value = "0", .needs = "split"),
    CONVERTED(SAMPLER, "sampling", WEIGHTS, weights,
              "draw with replacement, by an array with one weight for each sample"),
    COPIED(SAMPLER, "sampling", TEXT, balance,
           "draw with replacement, each class of this field equally often", .placeholder = "FIELD"),
    COPIED(SAMPLER, "sampling", WHOLE, draws,
           "samples in an epoch with `weights`, `balance` or `mix` (default: as many as there are)",
           .positive = true, .max = INFINITY),
    COPIED(SAMPLER, "sampling", WHOLE, block_size,
           "with `shuffle`, shuffle runs of N rows: for compressed data larger than memory",
           .positive = true, .max = INFINITY),
    COPIED(SAMPLER, "sampling", BOOL, short_last_window,
           "with `block_size`, repeat release 1.0's order, whose last batches may be poorly mixed",
           .needs = "block_size"),
    COPIED(SAMPLER, "sampling", BOOL, bucket, "batch sequences of like lengths, to save padding"),
    COPIED(SAMPLER, "sampling", TEXT, bucket_by,
           "by this field (default: x or input_ids, else sound, else the first sequence)",
           .placeholder = "FIELD", .needs = "bucket"),
    COPIED(SAMPLER, "sampling", WHOLE, bucket_size,
           "samples that stay together (default: a loaded state's, else one step's over all ranks)",
           .positive = true, .max = PF_LARGEST_BUCKET, .needs = "bucket"),

    COPIED(RANKS, "ranks", WHOLE, rank,
           "this process's rank; auto takes all four numbers from torchrun, Lightning, Open "
           "MPI, PALS, MPICH or Slurm",
           .choices = "auto", .placeholder = "R|auto"),
    COPIED(RANKS, "ranks", WHOLE, world_size, "ranks in the job", .positive = true,
           .default_value = "1", .placeholder = "W"),
    COPIED(RANKS, "ranks", WHOLE, local_rank,
           "the rank on this machine, which picks the device and a share of the CPUs",
           .placeholder = "R"),
    COPIED(RANKS, "ranks", WHOLE, local_size, "ranks on this machine", .positive = true),
    COPIED(RANKS, "ranks", BOOL, contiguous_ranks,
           "give each rank one run of a step's samples, in place of every Wth"),

    COPIED(LOADER, "transfer", TEXT, device,
           "auto, host, opencl, opencl:N, opencl:gpu, opencl:TEXT, or a plug-in's NAME or NAME:N "
           "(default: $PINFEED_DEVICE, else auto)",
           .placeholder = "D", .common = true),
    COPIED(LOADER, "transfer", CHOICE, transfer,
           "write from pinned staging, or fill the device's own buffers",
           .choices = "auto|staged|zero-copy", .default_value = "auto"),
    COPIED(LOADER, "transfer", SWITCH, pin_memory, "stage in pinned memory",
           .flag = "no-pin-memory"),
    COPIED(LOADER, "transfer", SWITCH, non_blocking, "overlap the writes with the consumer's step",
           .flag = "blocking"),
    COPIED(LOADER, "transfer", SWITCH, device_transforms,
           "run the tensor options on the device, or on the host; the values are the same",
           .default_value = "auto"),
    COPIED(LOADER, "transfer", SWITCH, device_ops,
           "run the ops on the device, or on the host; the values are the same (auto: on a GPU)",
           .default_value = "auto"),
    COPIED(LOADER, "transfer", CHOICE, decode,
           "where JPEG is decoded; the values are the same (auto: on a GPU, if that proves faster)",
           .choices = "auto|host|device", .default_value = "auto"),
    CONVERTED(LOADER, "transfer", REAL, device_timeout,
              "a transfer that takes longer has failed (default: 60)", .placeholder = "SECONDS",
              .positive = true, .max = UINT32_MAX / 1000),

    CONVERTED(TRANSFORM, "tensors", CHOICE, dtype, "convert to this type",
              .choices = "float32|float16|bfloat16|int32|int64", .common = true),
    COPIED(TRANSFORM, "tensors", CHOICE, layout, "keep the channels last, or move them first",
           .choices = "hwc|chw", .default_value = "hwc"),
    COPIED(TRANSFORM, "tensors", BOOL, swap_rb, "swap red and blue"),
    COPIED(TRANSFORM, "tensors", REAL, normalize_total,
           "scale each row to this sum, as scanpy does", .placeholder = "N", .positive = true),
    COPIED(TRANSFORM, "tensors", BOOL, log1p, "then take log(1 + x)"),
    CONVERTED(TRANSFORM, "tensors", REALS, mean,
              "subtract this: one value or one for each channel, in the input's units (0 to 255 "
              "for images); implies float32"),
    CONVERTED(TRANSFORM, "tensors", REALS, std, "then divide by this, likewise"),
    COPIED(TRANSFORM, "tensors", WHOLE, pad_divisor, "pad right and bottom to a multiple of N",
           .positive = true),
    COPIED(TRANSFORM, "tensors", REAL, pad_value, "pad with this, after normalising",
           .default_value = "0"),
    CONVERTED(LOADER, "tensors", TEXTS, pad,
              "pad this field with this value (default: -100 for the sequence labels, else 0)",
              .placeholder = "FIELD=V"),
    CONVERTED(TRANSFORM, "tensors", TEXT, transform_field,
              "the field that these options apply to (default: image, X or x, else the first)",
              .placeholder = "FIELD"),

    CONVERTED(LOADER, "resources", WHOLE, workers,
              "threads that read and decode; 0 does everything on the main thread (default: one "
              "for each usable CPU)",
              .common = true),
    COPIED(LOADER, "resources", WHOLE, prefetch, "batches to prepare ahead", .positive = true),
    COPIED(LOADER, "resources", SWITCH, bind, "bind threads near the device", .flag = "no-bind"),
    COPIED(LOADER, "resources", TEXT, topology,
           "an hwloc description to use in place of this machine's own", .placeholder = "FILE.xml"),
};

const pinfeed_option *pf_loader_option(size_t index) {
    return index < PF_COUNT(bindings) ? &bindings[index].option : NULL;
}

static void copy_value(const pinfeed_settings *settings, const binding *row, void *member) {
    const char *name = row->option.name;
    uint64_t whole = pinfeed_settings_whole(settings, name);
    if (row->option.type == PINFEED_OPTION_TEXT)
        *(const char **)member = pinfeed_settings_text(settings, name);
    else if (row->option.type != PINFEED_OPTION_REAL)
        memcpy(member, &whole, row->size); /* the low bytes come first */
    else if (row->size == sizeof(float))
        *(float *)member = (float)pinfeed_settings_real(settings, name);
    else
        *(double *)member = pinfeed_settings_real(settings, name);
}

/* Copies the given options of one part into its struct, and says whether any was given. */
static bool copy_part(const pinfeed_settings *settings, part wanted, void *target) {
    bool any = false;
    for (const binding *row = bindings; row < bindings + PF_COUNT(bindings); row++) {
        if (row->part != wanted || !pinfeed_settings_given(settings, row->option.name))
            continue;
        any = true;
        if (row->size)
            copy_value(settings, row, (char *)target + row->offset);
    }
    return any;
}

/* The structs for pinfeed_loader_create(). It owns the transforms, with their means and deviations,
 * the pad values with their names, and the sampler's indices. Everything else points into the
 * settings. */
typedef struct filled {
    pinfeed_loader_options loader;
    pinfeed_sampler sampler;
    pinfeed_ranks ranks;
    pinfeed_transform *transforms;
    size_t transform_count;
    pinfeed_pad_value *pad_values;
    size_t pad_value_count;
} filled;

static void filled_free(filled *self) {
    for (size_t i = 0; i < self->transform_count; i++) {
        free((void *)self->transforms[i].mean);
        free((void *)self->transforms[i].std);
    }
    free(self->transforms);
    for (size_t i = 0; i < self->pad_value_count; i++)
        free((void *)self->pad_values[i].field);
    free(self->pad_values);
    free((void *)self->sampler.indices);
}

static void fill_loader(pinfeed_loader_options *loader, const pinfeed_settings *settings) {
    copy_part(settings, LOADER, loader);
    int32_t workers = (int32_t)pinfeed_settings_whole(settings, "workers");
    if (pinfeed_settings_given(settings, "workers"))
        loader->workers = workers ? workers : PINFEED_WORKERS_NONE;
    double timeout = pinfeed_settings_real(settings, "device_timeout");
    if (timeout > 0)
        loader->device_timeout_ms = (uint32_t)ceil(timeout * 1000);
    uint64_t budget = pinfeed_settings_whole(settings, "memory_budget");
    if (budget > 0)
        loader->memory_budget = budget;
}

static pinfeed_status fill_sampler(filled *self, const pinfeed_settings *settings,
                                   pinfeed_error *error) {
    pinfeed_sampler *sampler = &self->sampler;
    if (!copy_part(settings, SAMPLER, sampler))
        return PINFEED_OK;
    self->loader.sampler = sampler;
    if (pinfeed_settings_given(settings, "split"))
        sampler->split = pinfeed_settings_whole(settings, "split") ? PINFEED_SPLIT_VALIDATION
                                                                   : PINFEED_SPLIT_TRAIN;
    sampler->weights = pinfeed_settings_numbers(settings, "weights", &sampler->weight_count);
    const double *subset = pinfeed_settings_numbers(settings, "subset", &sampler->index_count);
    if (!subset)
        return PINFEED_OK;
    int64_t *indices = malloc(sampler->index_count * sizeof *indices);
    if (!(sampler->indices = indices))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < sampler->index_count; i++) {
        if (!(fabs(subset[i]) < 0x1p53) || (double)(int64_t)subset[i] != subset[i])
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "entry %zu of `subset` is %g, which is no sample's index", i, subset[i]);
        indices[i] = (int64_t)subset[i];
    }
    return PINFEED_OK;
}

/* With rank=auto, the other options correct or confirm what the launcher says. */
static pinfeed_status fill_ranks(filled *self, const pinfeed_settings *settings,
                                 pinfeed_error *error) {
    pinfeed_ranks *ranks = &self->ranks;
    if (!copy_part(settings, RANKS, ranks))
        return PINFEED_OK;
    self->loader.ranks = ranks;
    if (!pinfeed_settings_text(settings, "rank"))
        return PINFEED_OK;
    pinfeed_ranks given = *ranks;
    PF_TRY(pinfeed_ranks_from_launcher(ranks, error));
    ranks->contiguous_ranks = given.contiguous_ranks;
    if (given.world_size && given.world_size != ranks->world_size)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`rank=auto` found a world size of %u, which conflicts with "
                       "`world_size=%u`; leave that out, or give the rank as a number",
                       ranks->world_size, given.world_size);
    if (pinfeed_settings_given(settings, "local_rank"))
        ranks->local_rank = given.local_rank;
    if (given.local_size || ranks->local_rank >= ranks->local_size)
        ranks->local_size = given.local_size;
    return PINFEED_OK;
}

static pinfeed_status narrow(const pinfeed_settings *settings, const char *name, const float **out,
                             size_t *count, pinfeed_error *error) {
    const double *numbers = pinfeed_settings_numbers(settings, name, count);
    if (!numbers)
        return PINFEED_OK;
    float *floats = malloc(*count * sizeof *floats);
    if (!(*out = floats))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < *count; i++)
        floats[i] = (float)numbers[i];
    return PINFEED_OK;
}

static pinfeed_status add_pad_value(filled *self, const char *field, size_t length, double value,
                                    pinfeed_error *error) {
    pinfeed_pad_value *added = &self->pad_values[self->pad_value_count++];
    *added = (pinfeed_pad_value){field ? strndup(field, length) : NULL, value};
    self->loader.pad_values = self->pad_values;
    self->loader.pad_value_count = self->pad_value_count;
    return field && !added->field ? PF_NO_MEMORY(error) : PINFEED_OK;
}

/* `written` is FIELD=V. */
static pinfeed_status add_written_pad_value(filled *self, const char *written,
                                            pinfeed_error *error) {
    const char *equals = strrchr(written, '=');
    pf_option_value parsed = {0};
    pinfeed_status status = equals ? pf_option_parse(&(pinfeed_option)PINFEED_OPTION(REAL, "pad"),
                                                     equals + 1, &parsed, error)
                                   : PINFEED_ERROR_ARGUMENT;
    double value = status == PINFEED_OK ? parsed.numbers[0] : 0;
    pf_option_value_free(&parsed);
    if (status == PINFEED_ERROR_ARGUMENT)
        return PF_FAIL(error, status,
                       "`pad` takes a field and a number, as in labels=-100, not '%s'", written);
    PF_TRY(status);
    if (fabs(value) >= 0x1p53 && fabs(value) <= 0x1p64)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`pad` takes whole numbers only below 2^53, where they are exact, not '%s'",
                       written);
    return add_pad_value(self, written, (size_t)(equals - written), value, error);
}

static pinfeed_status add_transform(filled *self, const pinfeed_settings *settings,
                                    bool even_if_empty, pinfeed_error *error) {
    pinfeed_transform *transform = &self->transforms[self->transform_count];
    *transform = (pinfeed_transform){
        .struct_size = sizeof *transform,
        .field = pinfeed_settings_text(settings, "transform_field"),
        .dtype = pinfeed_dtype_from_name(pinfeed_settings_text(settings, "dtype"))};
    if (!copy_part(settings, TRANSFORM, transform) && !even_if_empty)
        return PINFEED_OK;
    self->loader.transforms = self->transforms;
    self->loader.transform_count = ++self->transform_count;
    /* The transform's own float would round a large integer. */
    double exact = pinfeed_settings_real(settings, "pad_value");
    if (exact == trunc(exact) && exact != transform->pad_value) {
        transform->pad_value = 0;
        PF_TRY(add_pad_value(self, transform->field, INT32_MAX, exact, error));
    }
    PF_TRY(narrow(settings, "mean", &transform->mean, &transform->mean_count, error));
    return narrow(settings, "std", &transform->std, &transform->std_count, error);
}

static pinfeed_status fill(filled *self, const pinfeed_settings *settings,
                           const pinfeed_settings *const *field_settings, size_t field_count,
                           pinfeed_error *error) {
    PF_TRY(pinfeed_settings_check(settings, error));
    fill_loader(&self->loader, settings);
    PF_TRY(fill_sampler(self, settings, error));
    PF_TRY(fill_ranks(self, settings, error));
    if (field_count && !field_settings)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the fields' settings are NULL");
    size_t written_count;
    const char *const *written = pinfeed_settings_texts(settings, "pad", &written_count);
    self->pad_values = calloc(field_count + 1 + written_count, sizeof *self->pad_values);
    if (!self->pad_values ||
        !(self->transforms = calloc(field_count + 1, sizeof *self->transforms)))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < field_count; i++) {
        PF_TRY(pinfeed_settings_check(field_settings[i], error));
        PF_TRY(add_transform(self, field_settings[i], true, error));
    }
    PF_TRY(add_transform(self, settings, false, error));
    for (size_t i = 0; i < written_count; i++)
        PF_TRY(add_written_pad_value(self, written[i], error));
    return PINFEED_OK;
}

pinfeed_status pinfeed_loader_create_with(pinfeed_source *source, const pinfeed_settings *settings,
                                          const pinfeed_settings *const *field_settings,
                                          size_t field_count, const pinfeed_loader_options *base,
                                          pinfeed_loader **out, pinfeed_error *error) {
    if (out)
        *out = NULL;
    filled self = {.sampler.struct_size = sizeof self.sampler,
                   .ranks.struct_size = sizeof self.ranks};
    PF_TRY(
        pf_sized_import(&self.loader, sizeof self.loader, base, "pinfeed_loader_options", error));
    pinfeed_status status = fill(&self, settings, field_settings, field_count, error);
    pf_watch watch;
    pf_settings_watch(settings, &watch);
    if (status == PINFEED_OK)
        status = pinfeed_loader_create(source, &self.loader, out, error);
    filled_free(&self);
    return pf_watch_end(&watch, status, error);
}

pinfeed_status pinfeed_order_create_with(int64_t samples, const pinfeed_settings *settings,
                                         pinfeed_order **out, pinfeed_error *error) {
    if (out)
        *out = NULL;
    filled self = {.loader.struct_size = sizeof self.loader,
                   .sampler.struct_size = sizeof self.sampler,
                   .ranks.struct_size = sizeof self.ranks};
    pinfeed_status status = fill(&self, settings, NULL, 0, error);
    if (status == PINFEED_OK)
        status = pinfeed_order_create(samples, &self.loader, out, error);
    filled_free(&self);
    return status;
}
