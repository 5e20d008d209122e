/* From a field and a transform to a plan. */
#include "pipeline/plan/plan.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/util.h"
#include "pipeline/plan/host_plan.h"
#include "pipeline/plan/scalar.h"

#include <stdlib.h>

static bool normalises(const pinfeed_transform *transform) {
    return transform->mean_count || transform->std_count;
}

static bool has_arithmetic(const pinfeed_transform *transform) {
    return normalises(transform) || transform->normalize_total != 0 || transform->log1p;
}

static pinfeed_status check_transform(const pinfeed_transform *transform, pinfeed_error *error) {
    const pinfeed_status bad = PINFEED_ERROR_ARGUMENT;
    pinfeed_dtype dtype = transform->dtype;
    bool is_whole = dtype == PINFEED_INT32 || dtype == PINFEED_INT64;
    if (dtype != PINFEED_DTYPE_AUTO && dtype != PINFEED_FLOAT32 && dtype != PINFEED_FLOAT16 &&
        dtype != PINFEED_BFLOAT16 && !is_whole)
        return PF_FAIL(error, bad,
                       "cannot convert to %s; choose float32, float16, bfloat16, int32 or int64, "
                       "or no dtype to keep the stored one",
                       pinfeed_dtype_name(dtype) ? pinfeed_dtype_name(dtype) : "an unknown type");
    if (is_whole && has_arithmetic(transform))
        return PF_FAIL(error, bad,
                       "`mean`, `std`, `normalize_total` and `log1p` give fractions, which "
                       "`dtype=%s` would lose; choose a float type",
                       pinfeed_dtype_name(dtype));
    if (transform->layout != PINFEED_LAYOUT_HWC && transform->layout != PINFEED_LAYOUT_CHW)
        return PF_FAIL(error, bad, "unknown layout %d; choose HWC or CHW", (int)transform->layout);
    if (!transform->mean != !transform->mean_count)
        return PF_FAIL(error, bad, "give both mean and mean_count, or neither");
    if (!transform->std != !transform->std_count)
        return PF_FAIL(error, bad, "give both std and std_count, or neither");
    for (size_t i = 0; i < transform->mean_count; i++)
        if (!isfinite(transform->mean[i]))
            return PF_FAIL(error, bad, "mean[%zu] is %g; give a finite number", i,
                           transform->mean[i]);
    for (size_t i = 0; i < transform->std_count; i++) {
        float std = transform->std[i];
        if (std == 0)
            return PF_FAIL(error, bad,
                           "std[%zu] is zero, and values are divided by it; give 1 to leave a "
                           "channel unscaled",
                           i);
        if (!isfinite(std) || !isfinite(1.0f / std))
            return PF_FAIL(error, bad, "std[%zu] is %g; both it and 1 / std must be finite", i,
                           std);
    }
    if (!isfinite(transform->normalize_total) || transform->normalize_total < 0)
        return PF_FAIL(error, bad, "normalize_total is %g; give a positive sum, such as 10000",
                       transform->normalize_total);
    return PINFEED_OK;
}

static pinfeed_status choose_types(pf_plan *plan, const pinfeed_field *field,
                                   const pinfeed_transform *transform, pinfeed_error *error) {
    pinfeed_dtype input = field->kind == PINFEED_FIELD_CSR ? PINFEED_FLOAT32 : field->dtype;
    pinfeed_dtype output = transform->dtype;
    if (output == PINFEED_DTYPE_AUTO)
        output = has_arithmetic(transform) ? PINFEED_FLOAT32
                 : field->batch_dtype      ? field->batch_dtype
                                           : input;
    plan->description.input_dtype = input;
    plan->description.output_dtype = output;
    plan->host->input_size = pinfeed_dtype_size(input);
    plan->host->output_size = pinfeed_dtype_size(output);
    plan->casts = input != output && pf_dtype_is_integer(output);
    plan->narrows = plan->casts && !pf_integers_fit(output, input);
    plan->host->converts = !plan->casts && (input != output || has_arithmetic(transform));
    if (!plan->host->input_size)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its element type is unknown");
    if (plan->casts && input != PINFEED_BOOL && !pf_dtype_is_integer(input))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its values are %s, and `dtype=%s` would lose their fractions; choose a "
                       "float type, or an integer field with `transform_field`",
                       pinfeed_dtype_name(input), pinfeed_dtype_name(output));
    if (plan->host->converts && pf_dtype_is_complex(input))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s values cannot be converted or normalised; load them as they are, or "
                       "store the real and imaginary parts as a last axis",
                       pinfeed_dtype_name(input));
    return PINFEED_OK;
}

/* Sees the stored row as height x width x channels. */
static pinfeed_status find_axes(pf_plan *plan, const pinfeed_field *field, pinfeed_error *error) {
    pinfeed_plan *description = &plan->description;
    pf_shape_string shape = pf_shape_text(field->shape, field->ndim);
    uint32_t axes = field->ndim;
    bool is_sequence = field->kind == PINFEED_FIELD_SEQUENCE;
    bool pads = !is_sequence && (plan->pad_divisor > 1 || field->kind == PINFEED_FIELD_RAGGED);
    if (description->channels_first && axes < 2)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the CHW layout needs rows with a height and a width, but their shape is "
                       "%s; leave the layout as stored",
                       shape.text);
    if (pads && axes != 2 && axes != 3)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "padding needs rows of height x width or height x width x channels, but "
                       "their shape is %s; leave out the pad divisor",
                       shape.text);

    bool grey = is_sequence ? axes == 1 : axes == 2 && (pads || description->channels_first);
    description->channels = axes > 0 && !grey ? (uint64_t)field->shape[--axes] : 1;
    description->width = axes > 0 ? (uint64_t)field->shape[--axes] : 1;
    description->height = 1;
    while (axes > 0)
        description->height *= (uint64_t)field->shape[--axes];
    if (is_sequence) {
        description->width *= description->height;
        description->height = plan->item_width = 1;
        for (uint32_t axis = 1; axis + 1 < field->ndim; axis++)
            plan->item_width *= (uint64_t)field->shape[axis];
        if (!plan->item_width || description->width > INT32_MAX)
            return PF_FAIL(error, PINFEED_ERROR_DATA, "sequences of shape %s are empty or too long",
                           shape.text);
    }

    if (description->swap_rb && field->kind == PINFEED_FIELD_CSR)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a sparse matrix has no red and blue channels to swap; leave out the swap");
    if (description->swap_rb && description->channels != 3 && description->channels != 4)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "swapping red and blue needs 3 or 4 channels in the last axis, but rows of "
                       "shape %s have %zu; leave out the swap",
                       shape.text, (size_t)description->channels);
    return PINFEED_OK;
}

void pf_plan_pad(const pf_plan *plan, uint64_t *height, uint64_t *width) {
    *height = plan->item_width ? 1 : pf_round_up(*height, plan->pad_divisor);
    *width = pf_round_up(*width, plan->pad_divisor * PF_MAX(plan->item_width, 1));
}

void pf_plan_fit_shape(const pf_plan *plan, uint64_t height, uint64_t width, int64_t *shape) {
    shape += plan->description.channels_first;
    shape[0] = (int64_t)(plan->item_width ? width / plan->item_width : height);
    if (!plan->item_width)
        shape[1] = (int64_t)width;
}

static pinfeed_status shape_output(pf_plan *plan, const pinfeed_field *field,
                                   pinfeed_error *error) {
    const pinfeed_plan *description = &plan->description;
    plan->output_height = description->height;
    plan->output_width = description->width;
    pf_plan_pad(plan, &plan->output_height, &plan->output_width);

    int64_t *stored_axes = plan->shape;
    uint32_t kept = field->ndim;
    if (description->channels_first) {
        *stored_axes++ = (int64_t)description->channels;
        kept -= field->ndim > 2 || plan->item_width;
    }
    memcpy(stored_axes, field->shape, kept * sizeof *stored_axes);
    plan->ndim = kept + description->channels_first;
    if (plan->pad_divisor > 1)
        pf_plan_fit_shape(plan, plan->output_height, plan->output_width, plan->shape);
    if (!pf_shape_bytes(description->output_dtype, plan->shape, plan->ndim,
                        &plan->output_row_bytes))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "rows of shape %s are too large once converted and padded; use a smaller "
                       "type or pad divisor",
                       pf_shape_text(field->shape, field->ndim).text);
    return PINFEED_OK;
}

static pinfeed_status size_input(pf_plan *plan, const pinfeed_field *field, pinfeed_error *error) {
    if (field->ndim >= PINFEED_MAX_DIMS ||
        !pf_shape_bytes(plan->description.input_dtype, field->shape, field->ndim,
                        &plan->input_row_bytes))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its rows are too large to address");
    if (field->kind != PINFEED_FIELD_CSR)
        return PINFEED_OK;
    if (field->shape[0] > UINT32_MAX || (uint64_t)field->max_stored_values > UINT32_MAX)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a sparse row may have up to %u columns and stored values; choose a subset "
                       "of the columns",
                       UINT32_MAX);
    if (plan->description.normalize_total != 0 || plan->description.log1p)
        plan->scratch_bytes = pf_round_up(plan->input_row_bytes, PF_CACHE_LINE);
    plan->input_row_bytes = 8 * (size_t)field->max_stored_values;
    return PINFEED_OK;
}

static pinfeed_status check_count(const char *name, size_t count, const pf_plan *plan,
                                  const pinfeed_field *field, pinfeed_error *error) {
    size_t channels = plan->description.channels;
    if (count <= 1 || count == channels)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s has %zu values, but rows of shape %s have %zu channel%s; give one value, or "
                   "one for each channel",
                   name, count, pf_shape_text(field->shape, field->ndim).text, channels,
                   channels == 1 ? "" : "s");
}

static pinfeed_status make_tables(pf_plan *plan, const pinfeed_field *field,
                                  const pinfeed_transform *transform, pinfeed_error *error) {
    if (!normalises(transform))
        return PINFEED_OK;
    PF_TRY(check_count("mean", transform->mean_count, plan, field, error));
    PF_TRY(check_count("std", transform->std_count, plan, field, error));

    pf_host_plan *host = plan->host;
    size_t length = plan->description.channels + PF_TILE, bytes;
    if (!pf_multiply(length, sizeof(float), &bytes) || !(host->mean = pf_alloc_aligned(bytes)) ||
        !(host->scale = pf_alloc_aligned(bytes)))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < length; i++) {
        host->mean[i] = transform->mean_count ? transform->mean[i % transform->mean_count] : 0;
        host->scale[i] = transform->std_count ? 1.0f / transform->std[i % transform->std_count] : 1;
    }
    host->varying = transform->mean_count > 1 || transform->std_count > 1;
    plan->description.mean = host->mean;
    plan->description.scale = host->scale;
    return PINFEED_OK;
}

pinfeed_status pf_plan_set_pad_value(pf_plan *plan, double value, pinfeed_error *error) {
    pinfeed_dtype dtype = plan->description.output_dtype;
    pf_host_plan *host = plan->host;
    plan->description.pad_value = (float)value;
    plan->pad_value = value;
    plan->pads_on_host = pf_dtype_is_integer(dtype) && plan->description.pad_value != value;
    for (size_t at = 0; at < sizeof host->padding; at += host->output_size)
        if (!pf_encode_real(value, dtype, host->padding + at))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s cannot hold the pad value %.*g; choose another value, or convert to "
                           "float32",
                           pinfeed_dtype_name(dtype), value == trunc(value) ? 16 : 6, value);
    return PINFEED_OK;
}

static bool is_identity(const pf_plan *plan) {
    const pinfeed_plan *description = &plan->description;
    bool transposes = description->channels_first && description->channels > 1;
    return description->kind == PINFEED_FIELD_DENSE && !plan->host->converts && !plan->casts &&
           !description->swap_rb && !transposes && plan->output_height == description->height &&
           plan->output_width == description->width;
}

static pinfeed_status fill_plan(pf_plan *plan, const pinfeed_field *field,
                                const pinfeed_transform *transform, pinfeed_error *error) {
    plan->description = (pinfeed_plan){
        .struct_size = sizeof(pinfeed_plan),
        .kind = field->kind == PINFEED_FIELD_SEQUENCE ? PINFEED_FIELD_RAGGED : field->kind,
        .normalize_total = transform->normalize_total,
        .pad_value = transform->pad_value != 0 || field->pad_value == 0 ? transform->pad_value
                                                                        : field->pad_value,
        .swap_rb = transform->swap_rb,
        .log1p = transform->log1p,
        .channels_first = transform->layout == PINFEED_LAYOUT_CHW,
    };
    plan->pad_divisor = PF_MAX(transform->pad_divisor, 1);
    plan->host->kernels = pf_kernels_best();
    PF_TRY(choose_types(plan, field, transform, error));
    PF_TRY(size_input(plan, field, error));
    PF_TRY(find_axes(plan, field, error));
    PF_TRY(shape_output(plan, field, error));
    PF_TRY(pf_plan_set_pad_value(plan, plan->description.pad_value, error));
    PF_TRY(make_tables(plan, field, transform, error));
    plan->identity = is_identity(plan);
    return PINFEED_OK;
}

pinfeed_status pf_plan_create(const pinfeed_field *field, const pinfeed_transform *transform,
                              pf_plan **out, pinfeed_error *error) {
    *out = NULL;
    PF_TRY(check_transform(transform, error));
    pf_plan *plan = calloc(1, sizeof *plan);
    if (!plan || !(plan->host = calloc(1, sizeof *plan->host))) {
        free(plan);
        return PF_NO_MEMORY(error);
    }
    pinfeed_status status = fill_plan(plan, field, transform, error);
    if (status != PINFEED_OK) {
        pf_error_prefix(error, "field \"%s\"", field->name ? field->name : "");
        pf_plan_destroy(plan);
        return status;
    }
    *out = plan;
    return PINFEED_OK;
}

void pf_plan_destroy(pf_plan *plan) {
    if (!plan)
        return;
    free(plan->host->mean);
    free(plan->host->scale);
    free(plan->host);
    free(plan);
}

static bool all_alike(const float *values, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[0])
            return false;
    return true;
}

/* As " `mean=1,2,3`", with the values times 255. */
static void suggest(pinfeed_error *doubt, const char *option, const float *values, size_t count,
                    bool are_inverted) {
    count = all_alike(values, count) ? 1 : count;
    pf_error_append(doubt, " `%s=", option);
    for (size_t i = 0; i < count && i < 4; i++)
        pf_error_append(doubt, "%s%g", i ? "," : "",
                        are_inverted ? 255.0 / values[i] : 255.0 * values[i]);
    pf_error_append(doubt, count > 4 ? ",...`" : "`");
}

static bool rounds_tokens(const pinfeed_plan *steps, const pinfeed_field *field) {
    bool are_tokens = field->batch_dtype || !strcmp(field->name, "input_ids");
    return are_tokens && pf_dtype_is_integer(field->dtype) && !steps->mean &&
           (steps->output_dtype == PINFEED_FLOAT16 || steps->output_dtype == PINFEED_BFLOAT16);
}

bool pf_plan_has_doubt(const pf_plan *plan, const pinfeed_field *field, pinfeed_error *doubt) {
    const pinfeed_plan *steps = &plan->description;
    if (rounds_tokens(steps, field)) {
        pf_error_set(
            doubt, PINFEED_OK,
            "\"%s\" seems to hold tokens, and `dtype=%s` rounds large ones; name the field "
            "that it is meant for with `transform_field`",
            field->name, pinfeed_dtype_name(steps->output_dtype));
        return true;
    }
    if (field->dtype != PINFEED_UINT8 || !steps->mean || steps->log1p ||
        steps->normalize_total != 0)
        return false;
    /* A vector with statistics for each entry is a table's row, and may well hold small counts. */
    if (field->ndim < 2 && !(field->ndim && all_alike(steps->mean, steps->channels)))
        return false;
    float most_mean = 0, least_scale = INFINITY;
    for (size_t i = 0; i < steps->channels; i++) {
        most_mean = fmaxf(most_mean, steps->mean[i]);
        least_scale = fminf(least_scale, steps->scale[i]);
    }
    bool small_mean = most_mean > 0 && most_mean<1, small_std = least_scale> 1;
    if (!small_mean && !small_std)
        return false;
    pf_error_set(doubt, PINFEED_OK,
                 "%s meant for values from 0 to 1, but \"%s\" is uint8, from 0 to 255, and is not "
                 "scaled first; give",
                 !small_std    ? "`mean` seems"
                 : !small_mean ? "`std` seems"
                               : "`mean` and `std` seem",
                 field->name);
    if (small_mean)
        suggest(doubt, "mean", steps->mean, steps->channels, false);
    if (least_scale >= 1) {
        pf_error_append(doubt, "%s", small_mean ? " and" : "");
        suggest(doubt, "std", steps->scale, steps->channels, true);
    }
    return true;
}
