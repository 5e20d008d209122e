/* Stands before the sink of each field that is cut. A source that can read part of a row asks which
 * part; any other gives the whole row, and the patch is copied from that. */
#include "source/patch.h"

#include "base/dtype.h"
#include "base/util.h"
#include "source/cutter.h"
#include "source/fields.h"
#include "storage/lattice.h"

#include <string.h>

enum { MOST_USUAL_CHANNELS = 4 };

typedef struct patched {
    pf_combined combined;
    pf_patch_rule rule;
    pinfeed_field fields[];
} patched;

static void *open_section(pf_sink *sink, uint32_t row, pf_section *wanted) {
    pf_cutter *self = (pf_cutter *)sink;
    *wanted = pf_patch_section(&((const patched *)self->source)->rule, self->stored->shape,
                               self->stored->ndim, pf_sample_in(self->request, row)->random_key);
    self->is_whole = false;
    return self->next->open(self->next, row, 0, 0);
}

static void put_row(pf_sink *sink, uint32_t row, const void *bytes) {
    const pf_cutter *self = (const pf_cutter *)sink;
    pf_section section;
    void *to = open_section(sink, row, &section);
    pf_lattice lattice =
        pf_lattice_of(&section, self->stored->shape, NULL, pinfeed_dtype_size(self->stored->dtype));
    pf_lattice_copy(&lattice, bytes, to);
    self->next->close(self->next, row);
}

static void *open_row(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)row, (void)height, (void)width;
    pf_cutter *self = (pf_cutter *)sink;
    self->is_whole = true;
    return self->whole;
}

static void close_row(pf_sink *sink, uint32_t row) {
    const pf_cutter *self = (const pf_cutter *)sink;
    if (self->is_whole)
        put_row(sink, row, self->whole);
    else
        self->next->close(self->next, row);
}

/* Whether this part may open whole rows of such a field. Renumbering classes or columns does. */
static bool opens_whole_rows(const pinfeed_source *part, const void *field) {
    for (const pinfeed_field *own = part->fields; own < part->fields + part->field_count; own++)
        if (pf_same_row_shape(own, field) &&
            (!part->ops->reads_sections || own->class_count || own->column_names))
            return true;
    return false;
}

static pinfeed_status start_reader(pinfeed_source *source, void *reader, pinfeed_error *error) {
    pf_sink sink = {.put = put_row,
                    .gather = pf_gather_by_putting,
                    .open = open_row,
                    .close = close_row,
                    .open_section = open_section};
    return pf_cutting_start(source, reader, sink, opens_whole_rows, error);
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    pf_sample run[64];
    for (size_t first = 0; first < count; first += PF_COUNT(run)) {
        size_t length = PF_MIN(count - first, PF_COUNT(run));
        for (size_t i = 0; i < length; i++) {
            run[i] = samples[first + i];
            run[i].patch = &((const patched *)source)->rule;
        }
        pf_wrapper_hint(source, reader, run, length);
    }
}

static const pf_source_ops patched_ops = {.destroy = pf_combined_destroy,
                                          .start_reader = start_reader,
                                          .clear_reader = pf_cutting_clear,
                                          .read = pf_cutting_read,
                                          .hint = hint,
                                          .measure = pf_wrapper_measure,
                                          .fingerprint = pf_combined_fingerprint,
                                          .held_bytes = pf_combined_held_bytes};

/* Choosing the axes. */

static bool fits_at(const pf_patch_rule *rule, const pinfeed_field *field, uint32_t first) {
    bool fits = field->kind == PINFEED_FIELD_DENSE && first + rule->rank <= field->ndim;
    for (uint32_t i = 0; fits && i < rule->rank; i++)
        fits = rule->size[i] <= field->shape[first + i];
    return fits;
}

/* The last axes that the patch fits, but for a last one that looks like channels; or -1. */
static int likely_axis(const pf_patch_rule *rule, const pinfeed_field *field) {
    int last = (int)field->ndim - (int)rule->rank;
    if (last > 0 && field->shape[field->ndim - 1] <= MOST_USUAL_CHANNELS &&
        field->shape[last - 1] > MOST_USUAL_CHANNELS && fits_at(rule, field, (uint32_t)last - 1))
        return last - 1;
    while (last >= 0 && !fits_at(rule, field, (uint32_t)last))
        last--;
    return PF_MAX(last, -1);
}

/* A field with only the patch's axes, as labels have, shows which those are in the main one. */
static int axis_shown(const pf_patch_rule *rule, const pinfeed_source *source) {
    for (size_t i = 0; i < source->field_count; i++) {
        const pinfeed_field *field = &source->fields[i];
        if (field->ndim != rule->rank || !fits_at(rule, field, 0))
            continue;
        pf_patch_rule bare = {.rank = rule->rank, .ndim = rule->rank};
        memcpy(bare.shape, field->shape, field->ndim * sizeof *field->shape);
        int axis = pf_patch_axis(&bare, rule->shape, rule->ndim);
        if (axis >= 0)
            return axis;
    }
    return -1;
}

static const pinfeed_field *main_field(const pinfeed_source *source, uint32_t rank) {
    const pinfeed_field *main = &source->fields[pf_main_field(source)];
    for (size_t i = 0; main->ndim < rank && i < source->field_count; i++)
        main = source->fields[i].ndim >= rank ? &source->fields[i] : main;
    return main;
}

static pinfeed_status choose_axes(pf_patch_rule *rule, const pinfeed_source *source, int first_axis,
                                  pinfeed_error *error) {
    const pinfeed_field *main = main_field(source, rule->rank);
    if (main->kind != PINFEED_FIELD_DENSE)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "`patch` needs dense rows of one shape, but those of '%s' are %s",
                       main->name,
                       main->kind == PINFEED_FIELD_RAGGED ? "of mixed sizes; use `op=random-crop`"
                       : main->kind == PINFEED_FIELD_CSR  ? "sparse"
                                                          : "sequences");
    rule->ndim = main->ndim;
    memcpy(rule->shape, main->shape, main->ndim * sizeof *main->shape);
    int axis = first_axis >= 0 ? first_axis : axis_shown(rule, source);
    axis = axis >= 0 ? axis : likely_axis(rule, main);
    if (axis < 0 || !fits_at(rule, main, (uint32_t)axis))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "`patch` %s does not fit in the rows of '%s', whose shape is %s%s; %s",
                       pf_shape_text(rule->size, rule->rank).text, main->name,
                       pf_shape_text(main->shape, main->ndim).text,
                       first_axis >= 0 ? ", from `patch_axis` on" : "",
                       main->ndim < rule->rank
                           ? "give it fewer axes, since an array's first one counts the samples"
                           : "make it smaller");
    rule->axis = (uint32_t)axis;
    return PINFEED_OK;
}

static pinfeed_status cut_field(patched *self, pinfeed_field *field, pinfeed_error *error) {
    const pf_patch_rule *rule = &self->rule;
    if (field->role == PINFEED_ROLE_BOXES)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the boxes of '%s' cannot follow `patch`; use `op=random-crop`",
                       field->name);
    int axis = pf_patch_axis(rule, field->shape, field->ndim);
    if (axis >= 0 && field->kind == PINFEED_FIELD_DENSE) {
        int64_t columns = field->shape[field->ndim - 1];
        memcpy(field->shape + axis, rule->size, rule->rank * sizeof *rule->size);
        if (columns != field->shape[field->ndim - 1])
            field->column_names = NULL;
        return PINFEED_OK;
    }
    if (axis < 0 && likely_axis(rule, field) < 0)
        return PINFEED_OK;
    return pf_warn(&self->combined.base.warnings, error,
                   "`patch` leaves '%s' whole: it cuts axes of %s, and that field's rows %s%s",
                   field->name, pf_shape_text(rule->shape + rule->axis, rule->rank).text,
                   axis < 0 ? "have the shape " : "are not dense",
                   axis < 0 ? pf_shape_text(field->shape, field->ndim).text : "");
}

pinfeed_status pf_source_patch(pinfeed_source *source, const int64_t *size, uint32_t rank,
                               int first_axis, pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_combined_check(&source, 1, "cut into patches", error));
    size_t count = source->field_count;
    patched *self =
        pf_combined_create(sizeof *self + count * sizeof *self->fields, &patched_ops, &source, 1);
    if (!self)
        return PF_NO_MEMORY(error);
    pinfeed_source *base = &self->combined.base;
    base->length = source->length;
    base->fields = memcpy(self->fields, source->fields, count * sizeof *self->fields);
    base->field_count = count;
    base->traits.costly_samples = true; /* a small patch may take many chunks, or a whole row */
    self->rule.rank = rank;
    memcpy(self->rule.size, size, rank * sizeof *size);
    pinfeed_status status = choose_axes(&self->rule, source, first_axis, error);
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = cut_field(self, &self->fields[i], error);
    return pf_source_finish(base, status, out);
}
