/* The half of a layout that needs no device: a batch's fields, their plans and their sizes. */
#include "loader/layout.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/util.h"
#include "device/device.h"
#include "source/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Far above any device, and low enough that sums of sizes cannot overflow. */
#define LARGEST_ARRAY ((size_t)1 << 46)
/* Above this, a ring is cut to the rows that the data has. Below it, a later order may be longer.
 */
#define SPARE_ROW_BYTES (64 * PF_MIB)

static pf_column *find_column(const pf_layout *layout, const char *name) {
    for (size_t i = 0; name && i < layout->column_count; i++)
        if (layout->columns[i].largest.name && strcmp(layout->columns[i].largest.name, name) == 0)
            return &layout->columns[i];
    return NULL;
}

static pinfeed_status create_plans(const pinfeed_source *source,
                                   const pinfeed_loader_options *options, pf_layout *layout,
                                   pinfeed_error *error) {
    pinfeed_transform transform;
    for (size_t i = 0; i < options->transform_count; i++) {
        PF_TRY(pf_sized_import(&transform, sizeof transform, pf_sized_at(options->transforms, i),
                               "pinfeed_transform", error));
        size_t field = pf_main_field(source);
        if (transform.field)
            PF_TRY(pf_find_field(source, transform.field, &field, error));
        if (layout->columns[field].plan)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "the field \"%s\" has two transforms; put its steps in one",
                           source->fields[field].name);
        PF_TRY(pf_plan_create(&source->fields[field], &transform, &layout->columns[field].plan,
                              error));
    }
    transform = (pinfeed_transform){.struct_size = sizeof transform};
    for (size_t i = 0; i < source->field_count; i++)
        if (!layout->columns[i].plan)
            PF_TRY(pf_plan_create(&source->fields[i], &transform, &layout->columns[i].plan, error));
    return PINFEED_OK;
}

static pinfeed_status describe(pf_column *column, const char *name, const char *suffix,
                               pinfeed_dtype dtype, const int64_t *row_shape, uint32_t row_ndim,
                               pinfeed_error *error) {
    size_t size = strlen(name) + strlen(suffix) + 1;
    char *full_name = malloc(size);
    if (!full_name)
        return PF_NO_MEMORY(error);
    snprintf(full_name, size, "%s%s", name, suffix);
    column->largest = (pinfeed_tensor){.name = full_name, .dtype = dtype, .ndim = row_ndim + 1};
    for (uint32_t axis = 0; axis < row_ndim; axis++)
        column->largest.shape[axis + 1] = row_shape[axis];
    column->size_column = PF_NO_COLUMN;
    return PINFEED_OK;
}

static pinfeed_status add_column(pf_layout *layout, const char *name, const char *suffix,
                                 pinfeed_dtype dtype, const int64_t *row_shape, uint32_t row_ndim,
                                 pinfeed_error *error) {
    pf_column *column = &layout->columns[layout->column_count++];
    PF_TRY(describe(column, name, suffix, dtype, row_shape, row_ndim, error));
    if (find_column(layout, column->largest.name) != column)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the data has a field \"%s\", which the loader also adds; rename yours",
                       column->largest.name);
    return PINFEED_OK;
}

static pinfeed_status describe_columns(const pinfeed_source *source, bool index_field,
                                       pf_layout *layout, pinfeed_error *error) {
    for (size_t i = 0; i < source->field_count; i++) {
        const pf_plan *plan = layout->columns[i].plan;
        PF_TRY(describe(&layout->columns[i], source->fields[i].name, "",
                        plan->description.output_dtype, plan->shape, plan->ndim, error));
    }
    for (size_t i = 0; i < source->field_count; i++) {
        const pf_plan *plan = layout->columns[i].plan;
        if (plan->description.kind != PINFEED_FIELD_RAGGED && plan->pad_divisor == 1)
            continue;
        layout->columns[i].size_column = layout->column_count;
        PF_TRY(add_column(layout, source->fields[i].name, "_size", PINFEED_INT32, (int64_t[]){2}, 1,
                          error));
    }
    if (!index_field)
        return PINFEED_OK;
    layout->index_column = layout->column_count;
    return add_column(layout, "index", "", PINFEED_INT64, NULL, 0, error);
}

static bool size_columns(pf_layout *layout, uint32_t rows, size_t *total) {
    layout->rows = rows;
    *total = 0;
    for (size_t i = 0; i < layout->column_count; i++) {
        pinfeed_tensor *largest = &layout->columns[i].largest;
        const pf_plan *plan = layout->columns[i].plan;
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
    pf_column *column = find_column(layout, output->field);
    if (!column || column->outputs)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "output buffers for \"%s\": %s",
                       output->field ? output->field : "",
                       column ? "they are given twice" : "a batch has no such field");
    if (!output->buffers || !output->buffer_count ||
        (layout->output_count && layout->output_count != output->buffer_count))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "every output needs the same number of buffers, and at least one");
    layout->output_count = output->buffer_count;
    column->outputs = calloc(output->buffer_count, sizeof *column->outputs);
    if (!column->outputs)
        return PF_NO_MEMORY(error);
    for (uint32_t i = 0; i < output->buffer_count; i++) {
        pinfeed_buffer *buffer = output->buffers[i];
        if (!buffer || pf_buffer_device(buffer) != device)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "output buffer %u for \"%s\" is not on the loader's opened_device", i,
                           output->field);
        if (pinfeed_buffer_size(buffer) < column->largest.bytes)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "output buffer %u for \"%s\" has %zu bytes, but a batch needs %zu", i,
                           output->field, pinfeed_buffer_size(buffer), column->largest.bytes);
        for (size_t other = 0; other < layout->column_count; other++) {
            pinfeed_buffer **taken = layout->columns[other].outputs;
            for (uint32_t j = 0; taken && j < layout->output_count && taken[j]; j++)
                if (pinfeed_buffer_handle(taken[j]) == pinfeed_buffer_handle(buffer))
                    return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                                   "output buffer %u for \"%s\" is given twice, so batches would "
                                   "overwrite each other",
                                   i, output->field);
        }
        column->outputs[i] = pinfeed_buffer_retain(buffer);
    }
    return PINFEED_OK;
}

pinfeed_status pf_layout_create(const pinfeed_source *source, const pinfeed_loader_options *options,
                                uint32_t needed_rows, pf_layout *layout, pinfeed_error *error) {
    layout->index_column = PF_NO_COLUMN;
    layout->may_blank_rows =
        source->traits.skips_samples || source->length == PINFEED_LENGTH_UNKNOWN;
    layout->columns = calloc(2 * source->field_count + 1, sizeof *layout->columns);
    if (!layout->columns)
        return PF_NO_MEMORY(error);
    layout->column_count = source->field_count;
    PF_TRY(create_plans(source, options, layout, error));
    PF_TRY(describe_columns(source, options->index_field, layout, error));

    size_t bytes;
    bool is_small = size_columns(layout, options->batch_size, &bytes) &&
                    bytes + options->batch_size * sizeof(pf_sample) <= SPARE_ROW_BYTES;
    if (!is_small && !size_columns(layout, needed_rows, &bytes))
        return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                       "no device can hold a batch of %u such rows; use a smaller batch size",
                       needed_rows);

    for (size_t i = 0; i < options->output_count; i++) {
        pinfeed_output output;
        PF_TRY(pf_sized_import(&output, sizeof output, pf_sized_at(options->outputs, i),
                               "pinfeed_output", error));
        PF_TRY(add_output(layout, &output, options->opened_device, error));
    }
    return PINFEED_OK;
}

void pf_layout_clear(pf_layout *layout) {
    pf_layout_detach(layout);
    for (size_t i = 0; i < layout->column_count; i++) {
        pf_column *column = &layout->columns[i];
        for (uint32_t j = 0; column->outputs && j < layout->output_count; j++)
            pinfeed_buffer_release(column->outputs[j]);
        free(column->outputs);
        free((char *)column->largest.name);
        pf_plan_destroy(column->plan);
    }
    free(layout->columns);
    *layout = (pf_layout){0};
}
