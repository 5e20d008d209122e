#include "api/open.h"

#include "api/fit_rows.h"
#include "api/images.h"
#include "api/inputs.h"
#include "api/ops.h"
#include "api/pairing.h"
#include "api/sounds.h"
#include "api/targets.h"
#include "api/unused_options.h"
#include "base/names.h"
#include "base/progress.h"
#include "base/util.h"
#include "source/combine.h"
#include "source/fields.h"
#include "source/spare_label.h"

#include <stdlib.h>

/* One path on its way to a source. */
typedef struct entry {
    const pf_input *input;
    bool opened;
    pinfeed_source *source; /* of several that open together, the first has it */
    pinfeed_source *named;  /* the part of that which can name its samples, or NULL */
} entry;

typedef struct opening {
    pf_open_context context;
    pf_inputs *inputs;
    const pf_format *unstored; /* of the only input, or NULL */
    bool has_images;           /* to decode */
    bool is_mixed;             /* with other inputs, which may take the options that these do not */
    entry *entries;            /* for each of the inputs */
    size_t count;
} opening;

/* The parts of a mixture share one budget, and one check of the options. */
typedef struct mixture {
    uint64_t budget_left;
    pf_input *parts; /* the path and format of each that is open */
    size_t count;
} mixture;

/* The first entry gets the source, even if its stages then fail. */
static pinfeed_status open_inputs(opening *self, entry *first, const pf_input *inputs, size_t count,
                                  pinfeed_error *error) {
    pinfeed_source *source = NULL;
    pf_progress_path(first->input->path);
    PF_TRY(pf_progress_step("opening", (uint64_t)(first - self->entries), self->count, error));
    PF_TRY(first->input->format->open(inputs, count, &self->context, &source, error));
    first->source = source;
    first->named = source->ops->name_sample && !source->traits.has_own_order ? source : NULL;
    PF_TRY(pf_add_image_stages(&first->source, self->context.settings, &self->has_images, error));
    return pf_add_sound_stages(&first->source, self->context.settings, error);
}

static bool open_together(const entry *a, const entry *b) {
    const pf_format *one = a->input->format, *other = b->input->format;
    return (one == other || one->sibling == other || other->sibling == one) &&
           pf_same_text(a->input->field, b->input->field) &&
           pf_same_text(a->input->member, b->input->member);
}

static const char *main_field(const entry *self) {
    if (!self->input->field && pf_same_text(self->input->member, "audio"))
        return self->input->format->holds_images ? "audio" : NULL;
    return !self->input->field && self->input->format->holds_images ? "image" : self->input->field;
}

/* Whether `other` gives the same field in another way, so that no group may reach past it. */
static bool keeps_its_place(const entry *first, const entry *other) {
    for (size_t i = 0; other->source && i < other->source->field_count; i++)
        if (pf_same_text(main_field(first), other->source->fields[i].name))
            return true;
    return pf_same_text(main_field(first), main_field(other));
}

static const pf_input *find_opened(const opening *self, const char *path) {
    for (size_t i = 0; i < self->count; i++)
        if (self->entries[i].opened && strcmp(self->entries[i].input->path, path) == 0)
            return self->entries[i].input;
    return NULL;
}

/* Whether another input's field "label" will be joined with this one's samples. */
static bool is_labelled_elsewhere(const opening *self, const entry *one) {
    for (const entry *other = self->entries; other < self->entries + self->count; other++) {
        const pinfeed_source *source = other->source;
        if (pf_same_text(other->input->field, "label") && !pf_same_text(one->input->field, "label"))
            return true;
        if (source && pf_field_position(source, "label") < source->field_count &&
            !keeps_its_place(one, other) &&
            (one->input->field || other->input->field || !other->input->format->holds_images))
            return true;
    }
    return false;
}

static pinfeed_status tell_of_others(const opening *self, const entry *first, pf_input *group,
                                     size_t count, pinfeed_error *error) {
    pf_names with_member = {0};
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < self->count && status == PINFEED_OK; i++)
        if (self->entries[i].input->member)
            status = pf_names_add(&with_member, self->entries[i].input->path, SIZE_MAX, error);
    bool is_labelled = is_labelled_elsewhere(self, first), is_joined = false;
    for (const entry *other = self->entries; other < self->entries + self->count; other++)
        is_joined |= !keeps_its_place(first, other);
    for (size_t i = 0; i < count && status == PINFEED_OK; i++) {
        int64_t at = -1;
        status = pf_names_find(&with_member, group[i].path, &at, error);
        group[i].has_member_read = at >= 0;
        group[i].is_labelled = is_labelled;
        group[i].is_joined = is_joined;
    }
    pf_names_free(&with_member);
    return status;
}

/* `group` has room for every input. */
static pinfeed_status open_group(opening *self, size_t at, pf_input *group, pinfeed_error *error) {
    entry *first = &self->entries[at];
    size_t count = 0, end = at;
    for (; end < self->count; end++) {
        entry *other = &self->entries[end];
        if (open_together(first, other))
            group[count++] = *other->input;
        else if (keeps_its_place(first, other))
            break;
    }
    for (size_t i = 0; at && i < count && (!i || group[i - 1].earlier); i++)
        group[i].earlier = find_opened(self, group[i].path);
    PF_TRY(tell_of_others(self, first, group, count, error));
    PF_TRY(open_inputs(self, first, group, count, error));
    for (size_t i = at; i < end; i++)
        if (open_together(first, &self->entries[i])) {
            self->entries[i].opened = true;
            pf_inputs_close(self->inputs, i);
        }
    return PINFEED_OK;
}

static bool has_ops(const opening *self) {
    const pinfeed_settings *settings = self->context.settings;
    return pinfeed_settings_text(settings, "op") || pinfeed_settings_whole(settings, "views") ||
           pinfeed_settings_text(settings, "masks") || pinfeed_settings_text(settings, "boxes");
}

/* 1.0 lets its options for geometry pass over a shard's array that is chosen as a MEMBER. */
static bool spares_arrays(const opening *self) {
    for (size_t at = 0; at < self->count && !has_ops(self); at++)
        if (!strcmp(self->entries[at].input->format->name, "tar") &&
            self->entries[at].input->member)
            return true;
    return self->has_images;
}

static pinfeed_status open_entries(opening *self, pinfeed_error *error) {
    if (!self->unstored)
        PF_TRY(pf_inputs_open_files(self->inputs, error));
    for (size_t i = 0; i < self->count; i++) {
        entry *one = &self->entries[i];
        pf_progress_path(one->input->path);
        PF_TRY(pf_progress_step("opening", i, self->count, error));
        if (!self->unstored)
            PF_TRY(pf_inputs_recognise(self->inputs, i, &self->context, error));
        if (one->input->format->opens_many)
            continue;
        PF_TRY(open_inputs(self, one, one->input, 1, error));
        one->opened = true;
        pf_inputs_close(self->inputs, i);
    }
    pf_input *group = calloc(self->count + 1, sizeof *group);
    if (!group)
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < self->count; i++)
        group[i] = *self->entries[i].input;
    pinfeed_status status =
        self->is_mixed
            ? PINFEED_OK
            : pf_check_options_are_taken(group, self->count, self->context.settings, error);
    for (size_t i = 0; i < self->count && status == PINFEED_OK; i++)
        if (!self->entries[i].opened)
            status = open_group(self, i, group, error);
    free(group);
    return status;
}

static pinfeed_status check_ops_reach_all(const opening *self, pinfeed_source *const *sources,
                                          const char *const *labels, size_t count,
                                          pinfeed_error *error) {
    for (size_t i = 1; i < count && has_ops(self); i++)
        if (sources[i]->traits.decodes_images != sources[0]->traits.decodes_images)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "images from files are concatenated with arrays (%s and %s), and the "
                           "ops would miss the arrays; store them all alike",
                           labels[0], labels[i]);
    return PINFEED_OK;
}

static bool are_alike(const pinfeed_source *a, const pinfeed_source *b) {
    return pf_same_field_names(a, b) || pf_differs_by_spare_label(a, b) ||
           pf_differs_by_spare_label(b, a);
}

/* Replaces the entry's source by its concatenation with every later one of the same fields. */
static pinfeed_status absorb_alike(opening *self, size_t at, pinfeed_source **sources,
                                   const char **labels, pinfeed_error *error) {
    const pinfeed_source *first = self->entries[at].source;
    size_t count = 0;
    for (size_t i = at; i < self->count; i++) {
        entry *other = &self->entries[i];
        if (other->source && are_alike(first, other->source)) {
            labels[count] = other->input->path;
            sources[count++] = other->source;
            other->source = NULL;
        }
    }
    if (count > 1)
        self->entries[at].named = NULL;
    pinfeed_status status = check_ops_reach_all(self, sources, labels, count, error);
    if (status == PINFEED_OK)
        status = pf_source_concat(sources, labels, count, &self->entries[at].source, error);
    for (size_t i = 0; i < count; i++)
        pinfeed_source_release(sources[i]);
    return status;
}

static pinfeed_status pair_by_name(opening *self, pinfeed_error *error) {
    const entry *first = NULL;
    for (entry *one = self->entries; one < self->entries + self->count; one++) {
        if (!one->source || !one->named)
            continue;
        if (first)
            PF_TRY(pf_pair_by_name((pf_named){first->named, first->input->path},
                                   (pf_named){one->named, one->input->path}, &one->source,
                                   &self->context.warnings, error));
        first = first ? first : one;
    }
    return PINFEED_OK;
}

static pinfeed_status combine(opening *self, pinfeed_source **out, pinfeed_error *error) {
    pinfeed_source **sources = calloc(self->count + 1, sizeof *sources);
    const char **labels = calloc(self->count + 1, sizeof *labels);
    pinfeed_status status = sources && labels ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; i < self->count && status == PINFEED_OK; i++)
        if (self->entries[i].source)
            status = absorb_alike(self, i, sources, labels, error);
    if (status == PINFEED_OK && !pf_reads_as_1_0(&self->context))
        status = pair_by_name(self, error);
    size_t count = 0;
    for (size_t i = 0; i < self->count && status == PINFEED_OK; i++)
        if (self->entries[i].source) {
            labels[count] = self->entries[i].input->path;
            sources[count++] = self->entries[i].source;
        }
    if (status == PINFEED_OK)
        status = pf_source_join(sources, labels, count, out, error);
    free(sources);
    free(labels);
    return status;
}

static pinfeed_status list_entries(opening *self, const char *const *texts, size_t count,
                                   pinfeed_error *error) {
    PF_TRY(pf_inputs_create(self->context.settings, &self->inputs, error));
    PF_TRY(self->unstored ? pf_inputs_list_unstored(self->inputs, self->unstored, texts[0], error)
                          : pf_inputs_list(self->inputs, texts, count, error));
    size_t total = pf_inputs_count(self->inputs);
    if (!(self->entries = calloc(total, sizeof *self->entries)))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < total; i++)
        self->entries[i].input = pf_inputs_at(self->inputs, i);
    self->count = total;
    return PINFEED_OK;
}

static pinfeed_status open_all(opening *self, const char *const *inputs, size_t count,
                               pinfeed_source **source, pinfeed_error *error) {
    PF_TRY(pf_check_image_options(self->context.settings, error));
    PF_TRY(list_entries(self, inputs, count, error));
    PF_TRY(open_entries(self, error));
    PF_TRY(combine(self, source, error));
    if ((*source)->length == 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is empty: it has no samples; give data with at least one", inputs[0]);
    PF_TRY(pf_check_sound_options(*source, inputs[0], self->context.settings, error));
    PF_TRY(pf_add_array_stages(source, self->context.settings, spares_arrays(self), error));
    PF_TRY(pf_add_target_stage(source, self->context.settings, true, error));
    PF_TRY(pf_add_tail(source, self->context.settings, error));
    PF_TRY(pf_fit_rows(source, self->context.settings, error));
    PF_TRY(pf_inputs_note_origins(self->inputs, *source, error));
    PF_TRY(pf_inputs_check_cache(self->inputs, &self->context.warnings, error));
    pf_warnings *warnings = &(*source)->warnings;
    return pf_warnings_inherit(warnings, &self->context.warnings) ? PINFEED_OK
                                                                  : PF_NO_MEMORY(error);
}

static void end_opening(opening *self) {
    for (size_t i = 0; i < self->count; i++)
        pinfeed_source_release(self->entries[i].source);
    pf_inputs_destroy(self->inputs);
    pf_warnings_clear(&self->context.warnings);
    free(self->entries);
}

/* `whole` is NULL, unless the source is a part of a mixture. */
static pinfeed_status open_source(const pf_format *unstored, const char *const *inputs,
                                  size_t count, const pinfeed_settings *settings, mixture *whole,
                                  pinfeed_source **out, pinfeed_error *error) {
    uint64_t budget = pinfeed_settings_whole(settings, "memory_budget");
    budget = budget ? budget : pf_default_budget();
    opening self = {.context = {.settings = settings, .budget = budget, .budget_left = budget},
                    .unstored = unstored,
                    .is_mixed = whole};
    if (whole && whole->count)
        self.context.budget_left = whole->budget_left;
    pinfeed_error own; /* attempts that fail on the way must not touch the caller's */
    pinfeed_status status = open_all(&self, inputs, count, out, &own);
    if (status == PINFEED_OK && whole) {
        whole->parts[whole->count++] =
            (pf_input){.path = inputs[0], .format = self.entries[0].input->format};
        whole->budget_left = self.context.budget_left;
    }
    if (status != PINFEED_OK) {
        pf_error_copy(error, &own);
        pinfeed_source_release(*out);
        *out = NULL;
    }
    end_opening(&self);
    return status;
}

pinfeed_status pf_open_unstored(const pf_format *format, const char *name,
                                const pinfeed_settings *settings, pinfeed_source **out,
                                pinfeed_error *error) {
    return open_source(format, &name, 1, settings, NULL, out, error);
}

pinfeed_status pf_open_inputs(const char *const *inputs, size_t count,
                              const pinfeed_settings *settings, pinfeed_source **out,
                              pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    if (!inputs || count == 0)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "there are no inputs; give at least one");
    size_t weight_count;
    const double *weights = pinfeed_settings_numbers(settings, "mix", &weight_count);
    if (!weights)
        return open_source(NULL, inputs, count, settings, NULL, out, error);
    if (weight_count != count)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`mix` has %zu weights for %zu inputs; give one for each, and quote a "
                       "pattern so that it stays one input",
                       weight_count, count);
    PF_TRY(pf_check_mix_weights(weights, count, error));
    pinfeed_source **sources = calloc(count, sizeof *sources);
    mixture all = {.parts = calloc(count, sizeof *all.parts)};
    pinfeed_status status = sources && all.parts ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = open_source(NULL, &inputs[i], 1, settings, &all, &sources[i], error);
    if (status == PINFEED_OK)
        status = pf_check_options_are_taken(all.parts, count, settings, error);
    if (status == PINFEED_OK)
        status = pf_source_mix(sources, inputs, weights, count, out, error);
    pf_release_sources(sources, count);
    free(all.parts);
    return status;
}
