#include "loader/patching.h"

#include "base/dtype.h"
#include "source/fields.h"

/* For a field that is neither erased nor mixed. */
static pinfeed_status check_bystander(const pinfeed_field *field, const pinfeed_field *patched,
                                      const pf_tail *tail, pinfeed_error *error) {
    if (field->role == PINFEED_ROLE_IMAGE && patched->role != PINFEED_ROLE_IMAGE)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "erasing and mixing would apply to '%s', but the images are '%s'; call "
                       "their field image",
                       patched->name, field->name);
    if (field->role && tail->batches.count)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "mixing takes one image and class labels, and '%s' could not follow it; "
                       "leave one out",
                       field->name);
    return PINFEED_OK;
}

pinfeed_status pf_describe_patching(const pinfeed_source *source, size_t field, const pf_plan *plan,
                                    pf_patching *patching, pinfeed_error *error) {
    const pf_tail *tail = source->traits.tail;
    const pinfeed_field *stored = &source->fields[field];
    size_t first = pf_main_field(source);
    if (field < first || field >= first + pf_count_views(source, first))
        return check_bystander(stored, &source->fields[first], tail, error);
    patching->view = field - first;
    const pinfeed_plan *about = &plan->description;
    if (stored->kind != PINFEED_FIELD_DENSE || stored->ndim > 3 || !plan->output_row_bytes ||
        plan->output_row_bytes > UINT32_MAX)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "erasing and mixing need rows of one size, with at most three axes, and '%s' "
            "has others; put a crop or a resize before them",
            stored->name);
    if (patching->view && tail->batches.count)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "several views cannot be mixed; leave one out");
    uint64_t height = stored->ndim > 1 ? (uint64_t)stored->shape[0] : 1;
    uint64_t width = stored->ndim ? (uint64_t)stored->shape[stored->ndim > 1] : 1;
    uint64_t channels = stored->ndim == 3 ? (uint64_t)stored->shape[2] : 1;
    uint64_t line = plan->pad_divisor > 1 ? plan->output_width : width;
    size_t bytes = pinfeed_dtype_size(about->output_dtype);
    uint64_t values = plan->output_row_bytes / bytes, step = about->channels_first ? 1 : channels;
    patching->target =
        (pinfeed_patch_target){.struct_size = sizeof patching->target,
                               .dtype = about->output_dtype,
                               .channels = (uint32_t)channels,
                               .row_stride = values,
                               .y_stride = line * step,
                               .x_stride = step,
                               .channel_stride = about->channels_first ? values / channels : 1};
    patching->form = (pf_form){{(int64_t)width, (int64_t)height},
                               {about->output_dtype, channels, channels * bytes}};
    pf_pixel_type type = patching->form.type;
    PF_TRY(pf_chain_check_type(&tail->rows, &type, error));
    return pf_chain_check_type(&tail->batches, &type, error);
}

static bool may_be_labels(const pinfeed_field *field) {
    return field->kind == PINFEED_FIELD_DENSE && !pf_dtype_is_complex(field->dtype) &&
           (field->ndim == 1 || (field->ndim == 0 && pf_dtype_is_integer(field->dtype)));
}

static size_t usual_labels(const pinfeed_source *source) {
    static const char *const usual[] = {"label", "labels", "y", "target", "cls"};
    size_t field = source->field_count;
    for (size_t i = 0; i < PF_COUNT(usual) && field == source->field_count; i++)
        field = pf_field_position(source, usual[i]);
    return field;
}

pinfeed_status pf_find_labels(const pinfeed_source *source, size_t *field, int64_t *classes,
                              pinfeed_error *error) {
    const pf_tail *tail = source->traits.tail;
    *field = usual_labels(source);
    if (tail->labels)
        PF_TRY(pf_find_field(source, tail->labels, field, error));
    if (*field == source->field_count || *field == pf_main_field(source) ||
        !may_be_labels(&source->fields[*field]))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "mixing needs labels, as class numbers or as a row of shares; name their "
                       "field in the op's labels_getter");
    const pinfeed_field *labels = &source->fields[*field];
    *classes = labels->ndim    ? labels->shape[0]
               : tail->classes ? tail->classes
                               : (int64_t)labels->class_count;
    if (!*classes || (tail->classes && tail->classes != *classes))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "give the op's num_classes, as the number of classes in '%s'", labels->name);
    return PINFEED_OK;
}
