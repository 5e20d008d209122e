#include "loader/layout.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/util.h"
#include "device/activity.h"
#include "device/device.h"
#include "loader/padding.h"
#include "pipeline/survey.h"
#include "source/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Far above any device, and low enough that sums of sizes cannot overflow. */
#define LARGEST_ARRAY ((size_t)1 << 46)
/* Above this, a ring is cut to the rows that the data has. Below it, a later order may be
 * longer. */
#define SPARE_ROW_BYTES (64 * PF_MIB)

enum {
    FIELD_ALIGNMENT = 512, /* lets a consumer make a sub-buffer of a packed field */
    /* Below this, one write is cheaper than an unmap and a map. */
    SMALLEST_MAPPED_BATCH = 256 << 10,
    LEAST_SLOTS_FOR_OPS = 3
};

/* The half that needs no device: the fields, their plans and their sizes. */

static pf_field_layout *find_field(const pf_layout *layout, const char *name) {
    for (size_t i = 0; name && i < layout->field_count; i++)
        if (layout->fields[i].largest.name && strcmp(layout->fields[i].largest.name, name) == 0)
            return &layout->fields[i];
    return NULL;
}

/* A transform that names a field with views covers those that have none of their own. */
static pinfeed_status apply_transform(const pinfeed_source *source,
                                      const pinfeed_loader_options *options,
                                      const pinfeed_transform *transform, bool to_views,
                                      pf_layout *layout, pinfeed_error *error) {
    size_t first = pf_main_field(source);
    if (transform->field)
        PF_TRY(pf_find_stored_field(source, transform->field, &first, error));
    const pinfeed_field *field = &source->fields[first];
    if (to_views !=
        (field->view_of && !(transform->field && !strcmp(transform->field, field->name))))
        return PINFEED_OK;
    bool is_used = false;
    for (size_t i = first; i < first + (to_views ? pf_count_views(source, first) : 1); i++)
        if (!layout->fields[i].plan) {
            is_used = true;
            PF_TRY(pf_create_padded_plan(source, i, *transform, options, &layout->fields[i].plan,
                                         error));
        }
    return is_used
               ? PINFEED_OK
               : PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                         "the field \"%s\" has two transforms; put its steps in one", field->name);
}

static pinfeed_status create_plans(const pinfeed_source *source,
                                   const pinfeed_loader_options *options, pf_layout *layout,
                                   pinfeed_error *error) {
    pinfeed_transform transform;
    pinfeed_dtype of_tokens = PINFEED_DTYPE_AUTO; /* inputs and targets take one type */
    for (int to_views = 0; to_views <= 1; to_views++)
        for (size_t i = 0; i < options->transform_count; i++) {
            PF_TRY(pf_sized_import(&transform, sizeof transform,
                                   pf_sized_at(options->transforms, i), "pinfeed_transform",
                                   error));
            PF_TRY(apply_transform(source, options, &transform, to_views, layout, error));
            if (!transform.field && (source->fields[pf_main_field(source)].batch_dtype ||
                                     pf_dtype_is_integer(transform.dtype)))
                of_tokens = transform.dtype;
        }
    /* A mask stays as large as its image. */
    const pf_plan *image = layout->fields[pf_main_field(source)].plan;
    for (size_t i = 0; i < source->field_count; i++) {
        bool is_mask = source->fields[i].role == PINFEED_ROLE_MASK;
        transform = *PINFEED_TRANSFORM(.pad_divisor = image && is_mask ? image->pad_divisor : 0);
        transform.dtype =
            pf_with_default_padding(source, i).batch_dtype ? of_tokens : PINFEED_DTYPE_AUTO;
        if (!layout->fields[i].plan)
            PF_TRY(pf_create_padded_plan(source, i, transform, options, &layout->fields[i].plan,
                                         error));
    }
    return PINFEED_OK;
}

static pinfeed_status describe(pf_field_layout *field, const char *name, const char *suffix,
                               pinfeed_dtype dtype, const int64_t *row_shape, uint32_t row_ndim,
                               pinfeed_error *error) {
    size_t size = strlen(name) + strlen(suffix) + 1;
    char *full_name = malloc(size);
    if (!full_name)
        return PF_NO_MEMORY(error);
    snprintf(full_name, size, "%s%s", name, suffix);
    field->largest = (pinfeed_tensor){.name = full_name, .dtype = dtype, .ndim = row_ndim + 1};
    for (uint32_t axis = 0; axis < row_ndim; axis++)
        field->largest.shape[axis + 1] = row_shape[axis];
    field->size_field = PF_NO_FIELD;
    return PINFEED_OK;
}

static pinfeed_status add_field(pf_layout *layout, const char *name, const char *suffix,
                                pinfeed_dtype dtype, const int64_t *row_shape, uint32_t row_ndim,
                                pinfeed_error *error) {
    pf_field_layout *field = &layout->fields[layout->field_count++];
    PF_TRY(describe(field, name, suffix, dtype, row_shape, row_ndim, error));
    if (find_field(layout, field->largest.name) != field)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the data has a field \"%s\", which the loader also adds; rename yours",
                       field->largest.name);
    return PINFEED_OK;
}

/* Soft labels take the name of the source's, which stay beside them as NAME_hard. */
static pinfeed_status describe_tail(const pinfeed_source *source, pf_layout *layout,
                                    pinfeed_error *error) {
    if (!(layout->tail = source->traits.tail))
        return PINFEED_OK;
    for (size_t i = 0; i < source->field_count; i++)
        PF_TRY(pf_describe_patching(source, i, layout->fields[i].plan, &layout->fields[i].patching,
                                    error));
    if (!layout->tail->batches.count)
        return PINFEED_OK;
    int64_t classes;
    PF_TRY(pf_find_labels(source, &layout->hard_labels, &classes, error));
    const char *name = source->fields[layout->hard_labels].name;
    if (!layout->fields[layout->hard_labels].plan->identity)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the labels \"%s\" are mixed, so they take no transform", name);
    layout->soft_labels = layout->field_count;
    PF_TRY(add_field(layout, name, "_hard", PINFEED_FLOAT32, &classes, 1, error));
    pinfeed_tensor *hard = &layout->fields[layout->hard_labels].largest;
    pinfeed_tensor *soft = &layout->fields[layout->soft_labels].largest;
    name = hard->name;
    hard->name = soft->name;
    soft->name = name;
    return PINFEED_OK;
}

static pinfeed_status describe_fields(const pinfeed_source *source, bool index_field,
                                      pf_layout *layout, pinfeed_error *error) {
    for (size_t i = 0; i < source->field_count; i++) {
        const pf_plan *plan = layout->fields[i].plan;
        PF_TRY(describe(&layout->fields[i], source->fields[i].name, "",
                        plan->description.output_dtype, plan->shape, plan->ndim, error));
    }
    for (size_t i = 0; i < source->field_count; i++) {
        const pf_plan *plan = layout->fields[i].plan;
        if (plan->description.kind != PINFEED_FIELD_RAGGED && plan->pad_divisor == 1)
            continue;
        layout->fields[i].size_field = layout->field_count;
        PF_TRY(add_field(layout, source->fields[i].name, plan->item_width ? "_length" : "_size",
                         PINFEED_INT32, (int64_t[]){2}, !plan->item_width, error));
    }
    PF_TRY(describe_tail(source, layout, error));
    if (!index_field)
        return PINFEED_OK;
    layout->index_field = layout->field_count;
    return add_field(layout, "index", "", PINFEED_INT64, NULL, 0, error);
}

static bool size_fields(pf_layout *layout, uint32_t rows, size_t *total) {
    layout->rows = rows;
    *total = 0;
    for (size_t i = 0; i < layout->field_count; i++) {
        pinfeed_tensor *largest = &layout->fields[i].largest;
        const pf_plan *plan = layout->fields[i].plan;
        size_t input_bytes;
        largest->shape[0] = rows;
        if (!pf_shape_bytes(largest->dtype, largest->shape, largest->ndim, &largest->bytes) ||
            !pf_multiply(plan ? plan->input_row_bytes : 0, rows, &input_bytes) ||
            !pf_add(*total, PF_MAX(largest->bytes, input_bytes), total))
            return false;
    }
    return *total <= LARGEST_ARRAY;
}

static pinfeed_status add_output(pf_layout *layout, const pinfeed_output *output,
                                 const pinfeed_device *device, pinfeed_error *error) {
    pf_field_layout *field = find_field(layout, output->field);
    if (!field || field->outputs)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "output buffers for \"%s\": %s",
                       output->field ? output->field : "",
                       field ? "they are given twice" : "a batch has no such field");
    if (!output->buffers || !output->buffer_count ||
        (layout->output_count && layout->output_count != output->buffer_count))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "every output needs the same number of buffers, and at least one");
    layout->output_count = output->buffer_count;
    field->outputs = calloc(output->buffer_count, sizeof *field->outputs);
    if (!field->outputs)
        return PF_NO_MEMORY(error);
    for (uint32_t i = 0; i < output->buffer_count; i++) {
        pinfeed_buffer *buffer = output->buffers[i];
        if (!buffer || pf_buffer_device(buffer) != device)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "output buffer %u for \"%s\" is not on the loader's opened_device", i,
                           output->field);
        if (pinfeed_buffer_size(buffer) < field->largest.bytes)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "output buffer %u for \"%s\" has %zu bytes, but a batch needs %zu", i,
                           output->field, pinfeed_buffer_size(buffer), field->largest.bytes);
        for (size_t other = 0; other < layout->field_count; other++) {
            pinfeed_buffer **taken = layout->fields[other].outputs;
            for (uint32_t j = 0; taken && j < layout->output_count && taken[j]; j++)
                if (pinfeed_buffer_handle(taken[j]) == pinfeed_buffer_handle(buffer))
                    return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                                   "output buffer %u for \"%s\" is given twice, so batches would "
                                   "overwrite each other",
                                   i, output->field);
        }
        field->outputs[i] = pinfeed_buffer_retain(buffer);
    }
    return PINFEED_OK;
}

static pinfeed_status build(const pinfeed_source *source, const pinfeed_loader_options *options,
                            uint32_t needed_rows, pf_layout *layout, pinfeed_error *error) {
    layout->index_field = PF_NO_FIELD;
    layout->may_blank_rows =
        source->traits.skips_samples || source->length == PINFEED_LENGTH_UNKNOWN;
    layout->fields = calloc(2 * source->field_count + 2, sizeof *layout->fields);
    if (!layout->fields)
        return PF_NO_MEMORY(error);
    layout->field_count = source->field_count;
    PF_TRY(pf_check_pad_values(source, options, error));
    PF_TRY(create_plans(source, options, layout, error));
    PF_TRY(describe_fields(source, options->index_field, layout, error));

    size_t bytes;
    bool is_small = size_fields(layout, options->batch_size, &bytes) &&
                    bytes + options->batch_size * sizeof(pf_sample) <= SPARE_ROW_BYTES;
    if (!is_small && !size_fields(layout, needed_rows, &bytes))
        return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                       "no device can hold a batch of %u such rows; use a smaller `batch_size`",
                       needed_rows);

    for (size_t i = 0; i < options->output_count; i++) {
        pinfeed_output output;
        PF_TRY(pf_sized_import(&output, sizeof output, pf_sized_at(options->outputs, i),
                               "pinfeed_output", error));
        PF_TRY(add_output(layout, &output, options->opened_device, error));
    }
    /* Text that is widened, or has buffers of its own, is wanted on the device. */
    for (size_t i = 0; i < source->field_count; i++)
        layout->fields[i].is_text = source->fields[i].role == PINFEED_ROLE_TEXT &&
                                    layout->fields[i].largest.dtype == PINFEED_UINT8 &&
                                    !layout->fields[i].outputs;
    return PINFEED_OK;
}

pinfeed_status pf_layout_create(const pinfeed_source *source, const pinfeed_loader_options *options,
                                uint32_t needed_rows, pf_layout **out, pinfeed_error *error) {
    pf_layout *layout = calloc(1, sizeof *layout);
    if (!layout)
        return PF_NO_MEMORY(error);
    pinfeed_status status = build(source, options, needed_rows, layout, error);
    if (status == PINFEED_OK)
        *out = layout;
    else
        pf_layout_destroy(layout);
    return status;
}

void pf_layout_destroy(pf_layout *layout) {
    pf_layout_detach(layout);
    for (size_t i = 0; i < layout->field_count; i++) {
        pf_field_layout *field = &layout->fields[i];
        for (uint32_t j = 0; field->outputs && j < layout->output_count; j++)
            pinfeed_buffer_release(field->outputs[j]);
        free(field->outputs);
        free((char *)field->largest.name);
        pf_plan_destroy(field->plan);
    }
    free(layout->fields);
    free(layout);
}

/* The half that does: the transfer mode, where each plan runs, and which fields share a buffer. */

static uint64_t output_bytes(const pf_layout *layout) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < layout->field_count; i++)
        bytes += layout->fields[i].is_text ? 0 : layout->fields[i].largest.bytes;
    return bytes;
}

static pinfeed_status choose_transfer(pf_layout *layout, const pinfeed_loader_options *options,
                                      pinfeed_error *error) {
    const pinfeed_device_info *info = pinfeed_device_get_info(layout->device);
    bool coherent = pinfeed_device_flags(layout->device) & PINFEED_BACKEND_COHERENT;
    layout->blocking = options->non_blocking == PINFEED_OFF;
    if (options->transfer == PINFEED_TRANSFER_AUTO)
        layout->zero_copy = info->auto_transfer == PINFEED_TRANSFER_ZERO_COPY &&
                            !layout->blocking && options->pin_memory != PINFEED_OFF &&
                            !layout->output_count &&
                            (coherent || output_bytes(layout) >= SMALLEST_MAPPED_BATCH);
    else
        layout->zero_copy = options->transfer == PINFEED_TRANSFER_ZERO_COPY;
    if (layout->zero_copy && !pf_device_shares_memory(layout->device))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "zero-copy needs unified memory, which %s (%s) does not have; use "
                       "`transfer=staged` or `transfer=auto`",
                       info->string, info->name);
    layout->maps = layout->zero_copy && !coherent;
    layout->pinned = options->pin_memory != PINFEED_OFF && info->pinned_memory;
    return PINFEED_OK;
}

/* A device's mixing cannot pass over blank rows. */
static pinfeed_status offer_patches(pf_layout *layout, pf_patching *patching,
                                    pinfeed_error *error) {
    if (!pf_is_patched(patching) || patching->prepared)
        return PINFEED_OK;
    if (!layout->backend->prepare_patches ||
        (layout->may_blank_rows && layout->tail->batches.count))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "the device cannot erase or mix these rows");
    return layout->backend->prepare_patches(layout->handle, patching->target.dtype,
                                            &patching->prepared, error);
}

static pinfeed_status offer_plan(pf_layout *layout, pf_field_layout *field, pinfeed_error *error) {
    /* An older backend would take integers through float32, and none can report a misfit. */
    if (field->plan->narrows || field->plan->pads_on_host ||
        (field->plan->casts && !(pinfeed_device_flags(layout->device) & PINFEED_BACKEND_WIDENS)))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "the device cannot convert these integers");
    PF_STARTING_DRIVER(layout->backend->name);
    PF_TRY(offer_patches(layout, &field->patching, error));
    PF_TRY(layout->backend->prepare_plan(layout->handle, &field->plan->description,
                                         &field->prepared, error));
    field->on_device = layout->has_device_plans = true;
    return PINFEED_OK;
}

/* It leaves field->ops NULL if the device declines, with the reason in *refusal. */
static pinfeed_status offer_deferral(pf_layout *layout, pf_field_layout *field,
                                     const pf_deferral *deferral, bool forced, uint64_t *budget,
                                     pinfeed_error *refusal, pinfeed_error *error) {
    /* Records take more memory than finished rows, which must not cost the ring its depth. */
    uint64_t work =
        pf_device_ops_bytes(layout->device, &field->plan->description, layout->rows, deferral);
    uint64_t slot = 2 * (uint64_t)layout->rows * deferral->record_room + field->largest.bytes;
    if (!forced && work + LEAST_SLOTS_FOR_OPS * slot > *budget)
        return PINFEED_OK;
    pinfeed_status status = pf_device_ops_create(layout->device, &field->plan->description,
                                                 layout->rows, deferral, &field->ops, error);
    if (status == PINFEED_OK)
        status = offer_plan(layout, field, error);
    if (status == PINFEED_OK) {
        layout->has_device_ops = true;
        layout->work_bytes += work;
        *budget -= PF_MIN(*budget, work + LEAST_SLOTS_FOR_OPS * slot);
    }
    /* A run must not fail for what was only going to be tried. */
    if (status == PINFEED_OK ||
        (status != PINFEED_ERROR_UNSUPPORTED && (forced || !deferral->decodes)))
        return status;
    pf_device_ops_destroy(field->ops);
    field->ops = NULL;
    *refusal = *error;
    refusal->status = status;
    return PINFEED_OK;
}

/* A CPU device would do the work on the host's own cores, and more slowly. */
static pinfeed_status offer_ops(pf_layout *layout, const pinfeed_source *source,
                                const pinfeed_loader_options *options, uint64_t budget,
                                pinfeed_error *error) {
    bool must_run = options->device_ops == PINFEED_ON;
    bool must_decode = options->decode == PINFEED_DECODE_DEVICE;
    bool may_gain = layout->device_type > PINFEED_DEVICE_CPU && layout->backend->prepare_kernel;
    layout->decode = PINFEED_DECODE_HOST;
    if (options->device_ops == PINFEED_OFF || options->device_transforms == PINFEED_OFF)
        return PINFEED_OK;
    for (size_t i = 0; i < source->field_count; i++) {
        pf_field_layout *field = &layout->fields[i];
        pf_deferral deferral = {
            .takes_moves = must_run, .decodes = true, .must_decode = must_decode};
        if ((must_decode || (may_gain && options->decode == PINFEED_DECODE_AUTO)) &&
            pf_deferral_measure(source, i, &deferral))
            PF_TRY(offer_deferral(layout, field, &deferral, must_decode, &budget,
                                  &layout->decode_refusal, error));
        deferral = (pf_deferral){.takes_moves = must_run};
        if (field->ops)
            layout->decode = options->decode;
        else if ((must_run || may_gain) && pf_deferral_measure(source, i, &deferral))
            PF_TRY(offer_deferral(layout, field, &deferral, must_run, &budget, &layout->ops_refusal,
                                  error));
    }
    return PINFEED_OK;
}

static pinfeed_status offer_plans(pf_layout *layout, pinfeed_switch wish, pinfeed_error *error) {
    /* A CPU device would run the plan on the same cores, in a second pass over memory. */
    bool host_is_faster = layout->zero_copy && layout->device_type <= PINFEED_DEVICE_CPU;
    if (!layout->backend->prepare_plan || wish == PINFEED_OFF ||
        (wish == PINFEED_AUTO && host_is_faster))
        return PINFEED_OK;
    for (size_t i = 0; i < layout->field_count; i++) {
        pf_field_layout *field = &layout->fields[i];
        if (!field->plan || field->plan->identity || !field->largest.bytes || field->on_device ||
            field->is_text)
            continue;
        pinfeed_status status = offer_plan(layout, field, error);
        if (status != PINFEED_OK && status != PINFEED_ERROR_UNSUPPORTED)
            return status;
    }
    return PINFEED_OK;
}

static bool has_extents(const pf_field_layout *field) {
    return field->ops || (field->plan && field->plan->description.kind != PINFEED_FIELD_DENSE);
}

static size_t input_bytes(const pf_field_layout *field, uint32_t rows) {
    size_t row_bytes =
        field->ops ? pf_device_ops_deferral(field->ops)->record_room : field->plan->input_row_bytes;
    return has_extents(field)
               ? pf_extent_table_bytes(rows) + rows * pf_round_up(row_bytes, PF_ROW_ALIGNMENT)
               : rows * row_bytes;
}

static void place(pf_layout *layout, size_t index, size_t part_index) {
    pf_field_layout *field = &layout->fields[index];
    pf_part *part = &layout->parts[part_index];
    field->part = part_index;
    field->offset = pf_round_up(part->bytes, FIELD_ALIGNMENT);
    part->bytes = field->offset + PF_MAX(field->staged_bytes, 1);
    part->last_field = index;
    part->outputs = field->on_device ? NULL : field->outputs;
}

/* An upload ends where its last field does, so a field whose length varies must come last. */
static void assign_parts(pf_layout *layout, bool pack) {
    size_t shared = PF_NO_FIELD;
    for (int varying = 0; varying <= 1; varying++) {
        for (size_t i = 0; i < layout->field_count; i++) {
            const pf_field_layout *field = &layout->fields[i];
            if (field->is_text ||
                (field->heap_bytes || (field->on_device && has_extents(field))) != varying)
                continue;
            bool may_share = pack && (field->on_device || !field->outputs);
            if (may_share && shared == PF_NO_FIELD)
                shared = layout->part_count++;
            place(layout, i, may_share ? shared : layout->part_count++);
            if (may_share && varying)
                shared = PF_NO_FIELD;
        }
    }
}

static pinfeed_status measure(pf_layout *layout, pinfeed_error *error) {
    uint64_t largest_buffer = 0;
    uint64_t host_bytes = (uint64_t)layout->rows * (sizeof(int64_t) + 2 * sizeof(bool));
    for (size_t i = 0; i < layout->part_count; i++) {
        const pf_part *part = &layout->parts[i];
        layout->staging_bytes += part->bytes;
        layout->device_bytes += part->outputs ? 0 : part->bytes;
        host_bytes += layout->zero_copy ? 0 : part->bytes;
        largest_buffer = PF_MAX(largest_buffer, part->bytes);
    }
    for (size_t i = 0; i < layout->field_count; i++) {
        const pf_field_layout *field = &layout->fields[i];
        host_bytes += field->heap_bytes;
        if (field->on_device && !field->outputs) {
            layout->device_bytes += field->largest.bytes;
            largest_buffer = PF_MAX(largest_buffer, field->largest.bytes);
        }
    }
    layout->slot_bytes = host_bytes + layout->device_bytes;

    const pinfeed_device_info *info = pinfeed_device_get_info(layout->device);
    bool one_too_large = info->max_buffer_bytes && largest_buffer > info->max_buffer_bytes;
    if (one_too_large || (info->memory_bytes && layout->device_bytes > info->memory_bytes))
        return PF_FAIL(
            error, PINFEED_ERROR_MEMORY,
            "%s (%s) cannot hold a batch of %u rows: it needs %s, and the device's %s is %s; use a "
            "smaller `batch_size`",
            info->string, info->name, layout->rows,
            pf_size_text(one_too_large ? largest_buffer : layout->device_bytes).text,
            one_too_large ? "largest buffer" : "memory",
            pf_size_text(one_too_large ? info->max_buffer_bytes : info->memory_bytes).text);
    return PINFEED_OK;
}

pinfeed_status pf_layout_attach(pf_layout *layout, const pinfeed_source *source,
                                pinfeed_device *device, const pinfeed_loader_options *options,
                                uint64_t budget, pinfeed_error *error) {
    layout->device = pinfeed_device_retain(device);
    layout->backend = pinfeed_device_backend(device);
    layout->handle = pinfeed_device_handle(device);
    layout->device_type = pinfeed_device_get_info(device)->type;
    layout->parts = calloc(layout->field_count, sizeof *layout->parts);
    if (!layout->parts)
        return PF_NO_MEMORY(error);
    PF_TRY(choose_transfer(layout, options, error));
    PF_TRY(offer_ops(layout, source, options, budget, error));
    PF_TRY(offer_plans(layout, options->device_transforms, error));

    uint64_t packed_bytes = 0;
    size_t longest_device_row = 0;
    for (size_t i = 0; i < layout->field_count; i++) {
        pf_field_layout *field = &layout->fields[i];
        if (field->is_text) {
            field->heap_bytes = input_bytes(field, layout->rows);
            field->part = PF_NO_FIELD;
            continue;
        }
        field->staged_bytes =
            field->on_device ? input_bytes(field, layout->rows) : field->largest.bytes;
        if (!field->on_device && field->plan &&
            field->plan->description.kind == PINFEED_FIELD_RAGGED) {
            field->heap_bytes = input_bytes(field, layout->rows);
            layout->has_heaps = true;
        }
        packed_bytes += field->staged_bytes + FIELD_ALIGNMENT;
        if (field->on_device)
            longest_device_row = PF_MAX(longest_device_row, field->largest.bytes / layout->rows);
    }
    if (layout->may_blank_rows && longest_device_row &&
        !(layout->zero_row = calloc(longest_device_row, 1)))
        return PF_NO_MEMORY(error);
    uint64_t largest_buffer = pinfeed_device_get_info(device)->max_buffer_bytes;
    assign_parts(layout,
                 options->pack_fields && (!largest_buffer || packed_bytes <= largest_buffer));
    return measure(layout, error);
}

void pf_layout_detach(pf_layout *layout) {
    if (!layout->backend)
        return;
    for (size_t i = 0; i < layout->field_count; i++) {
        pf_field_layout *field = &layout->fields[i];
        PF_IN_DRIVER(layout->backend->name);
        if (field->on_device)
            layout->backend->destroy_plan(layout->handle, field->prepared);
        pf_device_ops_destroy(field->ops);
        field->ops = NULL;
        if (field->patching.prepared)
            layout->backend->destroy_patches(layout->handle, field->patching.prepared);
        field->patching.prepared = NULL;
        field->on_device = false;
        field->heap_bytes = 0;
    }
    free(layout->parts);
    free(layout->zero_row);
    pinfeed_device_release(layout->device);
    *layout = (pf_layout){.rows = layout->rows,
                          .fields = layout->fields,
                          .field_count = layout->field_count,
                          .index_field = layout->index_field,
                          .tail = layout->tail,
                          .hard_labels = layout->hard_labels,
                          .soft_labels = layout->soft_labels,
                          .may_blank_rows = layout->may_blank_rows,
                          .output_count = layout->output_count};
}
