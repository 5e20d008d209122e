/* From input strings to one source. */
#include "formats/format.h"

#include "api/paths.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/util.h"
#include "container/compressed.h"
#include "source/combine.h"
#include "source/fields.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { HEAD_BYTES = 4096 };

/* One path on its way to a source. */
typedef struct entry {
    pf_input input;
    const pf_format *format;
    void *head_copy;
    bool opened;
    pinfeed_source *source; /* of several that open together, the first has it */
} entry;

typedef struct opening {
    pf_open_context context;
    pf_paths *resolved;
    size_t resolved_count;
    entry *entries;
    size_t count;
} opening;

static void close_input(entry *self) {
    pf_file_release(self->input.file);
    free(self->head_copy);
    self->input.file = NULL;
    self->input.head = self->head_copy = NULL;
}

static pinfeed_status read_head(entry *self, pinfeed_error *error) {
    pf_input *input = &self->input;
    input->head_size = PF_MIN(pf_file_size(input->file), HEAD_BYTES);
    return pf_file_view(input->file, 0, input->head_size, &input->head, &self->head_copy, error);
}

/* A look at the start comes first, so that a foreign or oversized file is refused at once. */
static pinfeed_status inflate_input(entry *self, pf_open_context *context, pinfeed_error *error) {
    uint8_t head[HEAD_BYTES];
    pf_input start = self->input;
    start.head = head;
    start.head_size = sizeof head;
    PF_TRY(pf_file_peek(start.file, PF_GZIP, head, &start.head_size, error));
    const pf_format *format = pf_find_format(&start);
    if (!format)
        return pf_refuse_foreign(&start, error);
    uint64_t expected = 0;
    if (format->claimed_size)
        PF_TRY(format->claimed_size(&start, &expected, error));
    pf_file *inflated;
    PF_TRY(pf_file_inflate(start.file, PF_GZIP, expected, &context->budget_left, &inflated, error));
    close_input(self);
    self->input.file = inflated;
    return read_head(self, error);
}

static pinfeed_status recognise(entry *self, pf_open_context *context, pinfeed_error *error) {
    pf_input *input = &self->input;
    struct stat facts;
    input->head = (const uint8_t *)"";
    if (stat(input->path, &facts) != 0 || !S_ISDIR(facts.st_mode)) {
        PF_TRY(pf_file_open(input->path, context->io, &input->file, error));
        PF_TRY(read_head(self, error));
        if (input->head_size == 0)
            return pf_refuse_foreign(input, error);
        if (pf_is_gzip(input->head, input->head_size))
            PF_TRY(inflate_input(self, context, error));
    }
    self->format = pf_find_format(input);
    if (self->format && self->format->spell_out)
        self->format->spell_out(input);
    return self->format ? PINFEED_OK : pf_refuse_foreign(input, error);
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool open_together(const entry *a, const entry *b) {
    return a->format == b->format && same_text(a->input.field, b->input.field) &&
           same_text(a->input.member, b->input.member);
}

static const char *main_field(const entry *self) {
    return !self->input.field && self->format->takes_image_options ? "image" : self->input.field;
}

/* Whether `other` gives the same field in another way, so that no group may reach past it. */
static bool keeps_its_place(const entry *first, const entry *other) {
    for (size_t i = 0; other->source && i < other->source->field_count; i++)
        if (same_text(main_field(first), other->source->fields[i].name))
            return true;
    return same_text(main_field(first), main_field(other));
}

static const pf_input *find_opened(const opening *self, const char *path) {
    for (size_t i = 0; i < self->count; i++)
        if (self->entries[i].opened && strcmp(self->entries[i].input.path, path) == 0)
            return &self->entries[i].input;
    return NULL;
}

/* `group` has room for every input. */
static pinfeed_status open_group(opening *self, size_t at, pf_input *group, pinfeed_error *error) {
    entry *first = &self->entries[at];
    size_t count = 0, end = at;
    for (; end < self->count; end++) {
        entry *other = &self->entries[end];
        if (open_together(first, other))
            group[count++] = other->input;
        else if (keeps_its_place(first, other))
            break;
    }
    for (size_t i = 0; at && i < count && (!i || group[i - 1].earlier); i++)
        group[i].earlier = find_opened(self, group[i].path);
    pinfeed_source *source = NULL;
    PF_TRY(first->format->open(group, count, &self->context, &source, error));
    first->source = source;
    for (size_t i = at; i < end; i++)
        if (open_together(first, &self->entries[i])) {
            self->entries[i].opened = true;
            close_input(&self->entries[i]);
        }
    return PINFEED_OK;
}

/* Skips struct_size, which is always set. */
static bool any_option_set(const void *options, size_t size) {
    for (size_t at = sizeof(uint32_t); at < size; at++)
        if (((const uint8_t *)options)[at])
            return true;
    return false;
}

static pinfeed_status check_options_are_taken(const opening *self, pinfeed_error *error) {
    bool images = any_option_set(&self->context.images, sizeof self->context.images);
    bool cells = any_option_set(&self->context.cells, sizeof self->context.cells);
    for (size_t i = 0; i < self->count; i++) {
        images &= !self->entries[i].format->takes_image_options;
        cells &= !self->entries[i].format->takes_cell_options;
    }
    if (!images && !cells)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA, "%s, but the format of %s is %s; leave them out",
                   images ? "image options (resize, crop, flip, cache and so on) apply to images "
                            "in a folder, tar or list"
                          : "cell options (obs, obsm, layer and so on) apply to .h5ad files",
                   self->entries[0].input.path, self->entries[0].format->name);
}

static pinfeed_status open_entries(opening *self, pinfeed_error *error) {
    for (size_t i = 0; i < self->count; i++) {
        entry *one = &self->entries[i];
        PF_TRY(recognise(one, &self->context, error));
        if (one->format->opens_many)
            continue;
        pinfeed_source *source = NULL;
        PF_TRY(one->format->open(&one->input, 1, &self->context, &source, error));
        one->source = source;
        one->opened = true;
        close_input(one);
    }
    PF_TRY(check_options_are_taken(self, error));
    pf_input *group = calloc(self->count + 1, sizeof *group);
    pinfeed_status status = group ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; i < self->count && status == PINFEED_OK; i++)
        if (!self->entries[i].opened)
            status = open_group(self, i, group, error);
    free(group);
    return status;
}

/* Replaces the entry's source by its concatenation with every later one of the same fields. */
static pinfeed_status absorb_alike(opening *self, size_t at, pinfeed_source **sources,
                                   const char **labels, pinfeed_error *error) {
    const pinfeed_source *first = self->entries[at].source;
    size_t count = 0;
    for (size_t i = at; i < self->count; i++) {
        entry *other = &self->entries[i];
        if (other->source && pf_same_field_names(first, other->source)) {
            labels[count] = other->input.path;
            sources[count++] = other->source;
            other->source = NULL;
        }
    }
    pinfeed_status status =
        pf_source_concat(sources, labels, count, &self->entries[at].source, error);
    for (size_t i = 0; i < count; i++)
        pinfeed_source_release(sources[i]);
    return status;
}

static pinfeed_status combine(opening *self, pinfeed_source **out, pinfeed_error *error) {
    pinfeed_source **sources = calloc(self->count + 1, sizeof *sources);
    const char **labels = calloc(self->count + 1, sizeof *labels);
    pinfeed_status status = sources && labels ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; i < self->count && status == PINFEED_OK; i++)
        if (self->entries[i].source)
            status = absorb_alike(self, i, sources, labels, error);
    size_t count = 0;
    for (size_t i = 0; i < self->count && status == PINFEED_OK; i++)
        if (self->entries[i].source) {
            labels[count] = self->entries[i].input.path;
            sources[count++] = self->entries[i].source;
        }
    if (status == PINFEED_OK)
        status = pf_source_join(sources, labels, count, out, error);
    free(sources);
    free(labels);
    return status;
}

static pinfeed_status list_entries(opening *self, const char *const *inputs, size_t count,
                                   pinfeed_error *error) {
    if (!inputs || count == 0)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "there are no inputs; give at least one");
    if (!(self->resolved = calloc(count, sizeof *self->resolved)))
        return PF_NO_MEMORY(error);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!inputs[i])
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "input %zu is NULL", i);
        PF_TRY(pf_paths_resolve(&self->resolved[self->resolved_count++], inputs[i], error));
        total += self->resolved[i].count;
    }
    if (!(self->entries = calloc(total, sizeof *self->entries)))
        return PF_NO_MEMORY(error);
    for (const pf_paths *paths = self->resolved; paths < self->resolved + count; paths++)
        for (size_t i = 0; i < paths->count; i++)
            self->entries[self->count++].input =
                (pf_input){.field = paths->field, .path = paths->paths[i], .member = paths->member};
    return PINFEED_OK;
}

static pinfeed_status import_options(pf_open_context *context, const pinfeed_source_options *given,
                                     pinfeed_error *error) {
    pinfeed_source_options options;
    PF_TRY(pf_sized_import(&options, sizeof options, given, "pinfeed_source_options", error));
    if ((unsigned)options.io > PINFEED_IO_READ)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the I/O mode %d is unknown; use map or read",
                       (int)options.io);
    context->io = options.io;
    context->budget = options.memory_budget ? options.memory_budget : pf_default_budget();
    context->budget_left = context->budget;
    PF_TRY(pf_sized_import(&context->images, sizeof context->images, options.images,
                           "pinfeed_image_options", error));
    return pf_sized_import(&context->cells, sizeof context->cells, options.cells,
                           "pinfeed_cell_options", error);
}

static pinfeed_status open_all(opening *self, const char *const *inputs, size_t count,
                               const pinfeed_source_options *options, pinfeed_source **out,
                               pinfeed_error *error) {
    PF_TRY(import_options(&self->context, options, error));
    PF_TRY(list_entries(self, inputs, count, error));
    PF_TRY(open_entries(self, error));
    PF_TRY(combine(self, out, error));
    if ((*out)->length != 0)
        return PINFEED_OK;
    pinfeed_source_release(*out);
    *out = NULL;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is empty: it has no samples; give data with at least one", inputs[0]);
}

pinfeed_status pinfeed_source_open_many(const char *const *inputs, size_t count,
                                        const pinfeed_source_options *options, pinfeed_source **out,
                                        pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    opening self = {0};
    pinfeed_error own; /* attempts that fail on the way must not touch the caller's */
    pinfeed_status status = open_all(&self, inputs, count, options, out, &own);
    if (status != PINFEED_OK)
        pf_error_copy(error, &own);
    for (size_t i = 0; i < self.count; i++) {
        close_input(&self.entries[i]);
        pinfeed_source_release(self.entries[i].source);
    }
    for (size_t i = 0; i < self.resolved_count; i++)
        pf_paths_end(&self.resolved[i]);
    free(self.entries);
    free(self.resolved);
    return status;
}

pinfeed_status pinfeed_source_open(const char *input, const pinfeed_source_options *options,
                                   pinfeed_source **out, pinfeed_error *error) {
    return pinfeed_source_open_many(&input, 1, options, out, error);
}
