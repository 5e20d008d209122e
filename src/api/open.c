#include "api/open.h"

#include "api/fit_rows.h"
#include "api/foreign.h"
#include "api/images.h"
#include "api/ops.h"
#include "api/pairing.h"
#include "api/paths.h"
#include "api/registry.h"
#include "api/sounds.h"
#include "api/targets.h"
#include "base/progress.h"
#include "base/sized.h"
#include "base/util.h"
#include "container/compressed.h"
#include "formats/file_role.h"
#include "source/combine.h"
#include "source/fields.h"
#include "source/spare_label.h"
#include "source/traffic.h"

#include <limits.h>
#include <stdlib.h>

enum { HEAD_BYTES = 4096 };
/* A cold disk or a network file system is slow to open files too. */
enum { LOCAL_OPENS_AT_ONCE = 8, FILES_FOR_A_THREAD = 256 };
enum { LEAST_LISTED = 256 };

/* One path on its way to a source. */
typedef struct entry {
    pf_input input;
    void *head_copy;
    pf_identity identity;
    bool opened;
    pinfeed_source *source; /* of several that open together, the first has it */
    pinfeed_source *named;  /* the part of that which can name its samples, or NULL */
} entry;

typedef struct opening {
    pf_open_context context;
    pf_storages storages;
    const pf_format *unstored; /* of the only input, or NULL */
    bool has_images;           /* to decode */
    bool is_mixed;             /* with other inputs, which may take the options that these do not */
    const char *const *inputs;
    pf_paths *resolved; /* for each of those */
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

static pinfeed_status refuse_foreign(const pf_input *input, pinfeed_error *error) {
    pf_describe_foreign(input, error);
    return PINFEED_ERROR_DATA;
}

/* Sets the input's format, or says what it is instead. */
static pinfeed_status find_format(pf_input *input, pinfeed_error *error) {
    for (size_t i = 0; (input->format = pf_format_at(i)); i++)
        if (input->format->recognises(input))
            return PINFEED_OK;
    return refuse_foreign(input, error);
}

/* A look at the start comes first, so that a foreign or oversized file is refused at once. */
static pinfeed_status inflate_input(entry *self, pf_open_context *context, pinfeed_error *error) {
    uint8_t head[HEAD_BYTES];
    pf_input start = self->input;
    start.head = head;
    start.head_size = sizeof head;
    PF_TRY(pf_file_peek(start.file, PF_GZIP, head, &start.head_size, error));
    PF_TRY(find_format(&start, error));
    uint64_t expected = 0;
    if (start.format->claimed_size)
        PF_TRY(start.format->claimed_size(&start, &expected, error));
    pf_file *inflated;
    PF_TRY(pf_file_inflate(start.file, PF_GZIP, expected, &context->budget_left, &inflated, error));
    close_input(self);
    self->input.file = inflated;
    return read_head(self, error);
}

static bool is_gzipped(const pf_input *input) {
    bool seems_so = pf_is_gzip(input->head, input->head_size);
    const pf_format *format;
    for (size_t i = 0; seems_so && (format = pf_format_at(i)); i++)
        seems_so = !format->may_look_gzipped || !format->recognises(input);
    return seems_so;
}

static bool is_remote(const entry *self) {
    return pf_storage_hint_use(self->input.storage) == PF_HINTS_ALWAYS;
}

static pinfeed_status open_file(void *entries, size_t index, pinfeed_error *error) {
    entry *self = (entry *)entries + index;
    pf_input *input = &self->input;
    pinfeed_path_info info;
    input->head = (const uint8_t *)"";
    pf_progress_path(input->path);
    if (pf_storage_stat(input->storage, input->path, &info, error) != PINFEED_OK)
        return pf_cannot_open(input->path, error);
    if (pf_storage_is_local(input->storage))
        self->identity = (pf_identity){info.identity[0], info.identity[1]};
    if (info.kind == PINFEED_PATH_FOLDER)
        return PINFEED_OK;
    pinfeed_io io = (pinfeed_io)pinfeed_settings_whole(input->settings, "io");
    return pf_file_open(input->storage, input->path, io, &input->file, error);
}

static pinfeed_status look_at_start(void *entries, size_t index, pinfeed_error *error) {
    entry *self = (entry *)entries + index;
    pf_input *input = &self->input;
    if (!input->file || input->head_size)
        return PINFEED_OK;
    pf_progress_path(input->path);
    PF_TRY(read_head(self, error));
    if (input->head_size == 0)
        return refuse_foreign(input, error);
    const pf_format *format;
    for (size_t i = 0; is_remote(self) && (format = pf_format_at(i)); i++)
        if (format->look_ahead)
            format->look_ahead(input);
    return PINFEED_OK;
}

static size_t opens_at_once(const opening *self) {
    for (size_t i = 0; i < self->count; i++)
        if (is_remote(&self->entries[i]))
            return PF_ROUND_TRIPS_AT_ONCE;
    return PF_MIN(self->count / FILES_FOR_A_THREAD, LOCAL_OPENS_AT_ONCE);
}

/* Of a note that all the files have the first one's format. NULL if none is worth keeping. */
static pf_disk_cache *place_note(const opening *self, pf_cache_key *key) {
    const pf_format *format;
    *key = pf_key_of_release("one format 1");
    for (size_t i = 0; (format = pf_format_at(i)); i++)
        *key = pf_key_with_text(*key, format->name);
    for (size_t i = 0; i < self->count; i++)
        if (!self->entries[i].input.file || !pf_key_add_file(key, self->entries[i].input.file))
            return NULL;
    return self->count > 1 && opens_at_once(self) ? pf_file_disk_cache(self->entries->input.file)
                                                  : NULL;
}

/* The format of a file that need not be inflated, if that ignores heads; else NULL. */
static const pf_format *headless_format(const entry *self) {
    pf_input input = self->input;
    pinfeed_error ignored;
    return !is_gzipped(&input) && find_format(&input, &ignored) == PINFEED_OK &&
                   input.format->ignores_head
               ? input.format
               : NULL;
}

/* Gives each entry its file, and either its head or its format. */
static pinfeed_status open_files(opening *self, pinfeed_error *error) {
    entry *entries = self->entries;
    size_t width = opens_at_once(self), alike = 1;
    PF_TRY(pf_overlap(self->count, width, "opening", open_file, entries, error));
    pf_cache_key key;
    pf_disk_cache *cache = place_note(self, &key);
    if (cache)
        PF_TRY(look_at_start(entries, 0, error));
    const pf_format *format = cache ? headless_format(entries) : NULL;
    pf_bytes note = {0};
    bool is_noted =
        format && pf_disk_cache_get(cache, key = pf_key_with_text(key, format->name), &note);
    free(note.data);
    if (!is_noted) {
        PF_TRY(pf_overlap(self->count, width, "opening", look_at_start, entries, error));
        while (format && alike < self->count && headless_format(&entries[alike]) == format)
            alike++;
        if (!format || alike < self->count)
            return PINFEED_OK;
        pf_disk_cache_put(cache, key, "", 1);
    }
    for (size_t i = 0; i < self->count; i++)
        entries[i].input.format = format;
    return PINFEED_OK;
}

static pinfeed_status recognise(entry *self, pf_open_context *context, pinfeed_error *error) {
    pf_input *input = &self->input;
    if (!input->format && input->file && is_gzipped(input))
        PF_TRY(inflate_input(self, context, error));
    if (!input->format)
        PF_TRY(find_format(input, error));
    return input->format->spell_out ? input->format->spell_out(input, error) : PINFEED_OK;
}

/* The first entry gets the source, even if its stages then fail. */
static pinfeed_status open_inputs(opening *self, entry *first, const pf_input *inputs, size_t count,
                                  pinfeed_error *error) {
    pinfeed_source *source = NULL;
    pf_progress_path(first->input.path);
    PF_TRY(pf_progress_step("opening", (uint64_t)(first - self->entries), self->count, error));
    PF_TRY(first->input.format->open(inputs, count, &self->context, &source, error));
    first->source = source;
    first->named = source->ops->name_sample && !source->traits.has_own_order ? source : NULL;
    PF_TRY(pf_add_image_stages(&first->source, self->context.settings, &self->has_images, error));
    return pf_add_sound_stages(&first->source, self->context.settings, error);
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool open_together(const entry *a, const entry *b) {
    const pf_format *one = a->input.format, *other = b->input.format;
    return (one == other || one->sibling == other || other->sibling == one) &&
           same_text(a->input.field, b->input.field) && same_text(a->input.member, b->input.member);
}

static const char *main_field(const entry *self) {
    if (!self->input.field && same_text(self->input.member, "audio"))
        return self->input.format->holds_images ? "audio" : NULL;
    return !self->input.field && self->input.format->holds_images ? "image" : self->input.field;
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

/* Whether another input's field "label" will be joined with this one's samples. */
static bool is_labelled_elsewhere(const opening *self, const entry *one) {
    for (const entry *other = self->entries; other < self->entries + self->count; other++) {
        const pinfeed_source *source = other->source;
        if (same_text(other->input.field, "label") && !same_text(one->input.field, "label"))
            return true;
        if (source && pf_field_position(source, "label") < source->field_count &&
            !keeps_its_place(one, other) &&
            (one->input.field || other->input.field || !other->input.format->holds_images))
            return true;
    }
    return false;
}

static pinfeed_status tell_of_others(const opening *self, const entry *first, pf_input *group,
                                     size_t count, pinfeed_error *error) {
    pf_names with_member = {0};
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < self->count && status == PINFEED_OK; i++)
        if (self->entries[i].input.member)
            status = pf_names_add(&with_member, self->entries[i].input.path, SIZE_MAX, error);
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
            group[count++] = other->input;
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
            close_input(&self->entries[i]);
        }
    return PINFEED_OK;
}

static bool has_option(const pf_format *format, const char *name) {
    for (size_t i = 0; i < format->option_count; i++)
        if (!strcmp(((const pinfeed_option *)pf_sized_at(format->options, i))->name, name))
            return true;
    return false;
}

/* A front end may well give an option its default, or an empty list. */
static bool is_changed(const pinfeed_settings *settings, const pinfeed_option *option) {
    const char *text = pinfeed_settings_text(settings, option->name);
    uint64_t whole = pinfeed_settings_whole(settings, option->name);
    size_t count;
    if (!pinfeed_settings_given(settings, option->name))
        return false;
    if (option->type == PINFEED_OPTION_WHOLE && !text)
        return !option->default_value || whole != strtoull(option->default_value, NULL, 10);
    if (option->type == PINFEED_OPTION_BOOL || !text)
        return whole || pinfeed_settings_numbers(settings, option->name, &count);
    return !same_text(text, option->default_value);
}

static pinfeed_status refuse_option(const opening *self, const char *name, const char *users,
                                    pinfeed_error *error) {
    const pf_input *first = &self->entries[0].input;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "`%s` is an option for %s, but the format of %s is %s; leave it out", name,
                   users, first->path, first->format->name);
}

static pinfeed_status check_options_are_taken(const opening *self, pinfeed_error *error) {
    const pinfeed_settings *settings = self->context.settings;
    const pf_format *format;
    for (size_t i = 0; (format = pf_format_at(i)); i++)
        for (size_t row = 0; row < format->option_count; row++) {
            const pinfeed_option *option = pf_sized_at(format->options, row);
            bool taken = !self->count || !is_changed(settings, option);
            for (size_t at = 0; at < self->count && !taken; at++)
                taken = has_option(self->entries[at].input.format, option->name);
            if (!taken && !format->sibling) /* which has the same options, and a better name */
                return refuse_option(self, option->name, format->name, error);
        }
    for (size_t at = 0; at < self->count; at++)
        if (self->entries[at].input.format->holds_images)
            return PINFEED_OK;
    const char *name = self->count ? pf_given_decoding_option(settings) : NULL;
    return name ? refuse_option(self, name, "images in a folder, tar or list", error) : PINFEED_OK;
}

static bool has_ops(const opening *self) {
    const pinfeed_settings *settings = self->context.settings;
    return pinfeed_settings_text(settings, "op") || pinfeed_settings_whole(settings, "views") ||
           pinfeed_settings_text(settings, "masks") || pinfeed_settings_text(settings, "boxes");
}

/* 1.0 lets its options for geometry pass over a shard's array that is chosen as a MEMBER. */
static bool spares_arrays(const opening *self) {
    for (size_t at = 0; at < self->count && !has_ops(self); at++)
        if (!strcmp(self->entries[at].input.format->name, "tar") && self->entries[at].input.member)
            return true;
    return self->has_images;
}

static pinfeed_status open_entries(opening *self, pinfeed_error *error) {
    if (!self->unstored)
        PF_TRY(open_files(self, error));
    for (size_t i = 0; i < self->count; i++) {
        entry *one = &self->entries[i];
        pf_progress_path(one->input.path);
        PF_TRY(pf_progress_step("opening", i, self->count, error));
        if (!self->unstored)
            PF_TRY(recognise(one, &self->context, error));
        if (one->input.format->opens_many)
            continue;
        PF_TRY(open_inputs(self, one, &one->input, 1, error));
        one->opened = true;
        close_input(one);
    }
    if (!self->is_mixed)
        PF_TRY(check_options_are_taken(self, error));
    pf_input *group = calloc(self->count + 1, sizeof *group);
    pinfeed_status status = group ? PINFEED_OK : PF_NO_MEMORY(error);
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
            labels[count] = other->input.path;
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
            PF_TRY(pf_pair_by_name((pf_named){first->named, first->input.path},
                                   (pf_named){one->named, one->input.path}, &one->source,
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
            labels[count] = self->entries[i].input.path;
            sources[count++] = self->entries[i].source;
        }
    if (status == PINFEED_OK)
        status = pf_source_join(sources, labels, count, out, error);
    free(sources);
    free(labels);
    return status;
}

static pinfeed_status count_down(void *left, const char *name, const pinfeed_path_info *info,
                                 pinfeed_error *error) {
    (void)name, (void)info;
    return --*(size_t *)left ? PINFEED_OK : PF_FAIL(error, PINFEED_ERROR_IO, "it has too many");
}

/* One request to S3 lists a thousand files with their versions, and its session remembers those.
 * If the listing is refused, or has mostly other files, each is asked for as it is opened. */
static void list_range(const pf_paths *paths) {
    const char *scheme = paths->storage->calls->scheme, *first = pf_names_at(&paths->found, 0);
    size_t length = (size_t)(pf_own_name(first) - first), count = paths->found.count;
    char folder[PATH_MAX];
    if (count < LEAST_LISTED || !same_text(scheme, "s3") || length >= sizeof folder ||
        strncmp(first, pf_names_at(&paths->found, count - 1), length) != 0)
        return;
    *(char *)mempcpy(folder, first, length) = '\0';
    pf_storage_list(paths->storage, folder, count_down, &(size_t){4 * count}, &(pinfeed_error){0});
}

static pinfeed_status resolve(void *user, size_t index, pinfeed_error *error) {
    opening *self = user;
    const char *input = self->inputs[index];
    pf_progress_path(input);
    PF_TRY(pf_paths_resolve(&self->resolved[index], input, &self->storages, error));
    if (!strpbrk(input, "*?["))
        list_range(&self->resolved[index]);
    return PINFEED_OK;
}

/* Connects to every storage that resolving may ask, after which threads can share the list. */
static pinfeed_status connect_all(opening *self, size_t *width, pinfeed_error *error) {
    pf_paths paths = {.storages = &self->storages};
    for (size_t i = 0; i < self->resolved_count; i++) {
        const char *input = self->inputs[i];
        if (!input)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "input %zu is NULL", i);
        const char *equals = input + strcspn(input, "=/");
        PF_TRY(pf_paths_enter_storage(&paths, input, error));
        if (*equals == '=')
            PF_TRY(pf_paths_enter_storage(&paths, equals + 1, error));
        /* A pattern overlaps its own requests. */
        if (pf_storage_hint_use(paths.storage) == PF_HINTS_ALWAYS && !strchr(input, '{'))
            *width = PF_MIN(*width + 1, PF_ROUND_TRIPS_AT_ONCE);
    }
    return PINFEED_OK;
}

static pinfeed_status list_entries(opening *self, const char *const *inputs, size_t count,
                                   pinfeed_error *error) {
    if (!(self->resolved = calloc(count, sizeof *self->resolved)))
        return PF_NO_MEMORY(error);
    self->inputs = inputs;
    self->resolved_count = count;
    size_t total = 0, width = 0;
    PF_TRY(connect_all(self, &width, error));
    PF_TRY(pf_overlap(count, width, "opening", resolve, self, error));
    for (size_t i = 0; i < count; i++)
        total += self->resolved[i].found.count;
    if (!(self->entries = calloc(total, sizeof *self->entries)))
        return PF_NO_MEMORY(error);
    for (const pf_paths *paths = self->resolved; paths < self->resolved + count; paths++)
        for (size_t i = 0; i < paths->found.count; i++)
            self->entries[self->count++].input = (pf_input){.field = paths->field,
                                                            .path = pf_names_at(&paths->found, i),
                                                            .member = paths->member,
                                                            .storage = paths->storage,
                                                            .settings = self->context.settings};
    return PINFEED_OK;
}

static pinfeed_status list_unstored(opening *self, const char *name, pinfeed_error *error) {
    pf_paths local = {.storages = &self->storages};
    PF_TRY(pf_paths_enter_storage(&local, "", error));
    if (!(self->entries = calloc(1, sizeof *self->entries)))
        return PF_NO_MEMORY(error);
    self->entries[self->count++].input =
        (pf_input){.path = name, .storage = local.storage, .format = self->unstored};
    return PINFEED_OK;
}

static pinfeed_status open_all(opening *self, const char *const *inputs, size_t count,
                               pinfeed_source **source, pinfeed_error *error) {
    PF_TRY(pf_check_image_options(self->context.settings, error));
    PF_TRY(self->unstored ? list_unstored(self, inputs[0], error)
                          : list_entries(self, inputs, count, error));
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
    for (size_t i = 0; i < self->count; i++)
        if (!pf_bytes_append(&(*source)->origins, &self->entries[i].identity, sizeof(pf_identity)))
            return PF_NO_MEMORY(error);
    pf_storage *const *storages = self->storages.connected.data;
    for (size_t i = 0; i < self->storages.connected.size / sizeof *storages; i++)
        PF_TRY(pf_source_note_storage(*source, storages[i], error));
    pf_warnings *warnings = &(*source)->warnings;
    return pf_warnings_inherit(warnings, &self->context.warnings) ? PINFEED_OK
                                                                  : PF_NO_MEMORY(error);
}

static void end_opening(opening *self) {
    for (size_t i = 0; i < self->count; i++) {
        close_input(&self->entries[i]);
        pinfeed_source_release(self->entries[i].source);
    }
    for (size_t i = 0; i < self->resolved_count; i++)
        pf_paths_end(&self->resolved[i]);
    pf_warnings_clear(&self->context.warnings);
    pf_storages_end(&self->storages);
    free(self->entries);
    free(self->resolved);
}

/* A part of a mixture adds an entry with its format to `whole`, and shares its budget. For any
 * other source, that is NULL. */
static pinfeed_status open_source(const pf_format *unstored, const char *const *inputs,
                                  size_t count, const pinfeed_settings *settings, opening *whole,
                                  pinfeed_source **out, pinfeed_error *error) {
    uint64_t budget = pinfeed_settings_whole(settings, "memory_budget");
    budget = budget ? budget : pf_default_budget();
    opening self = {.context = {.settings = settings, .budget = budget, .budget_left = budget},
                    .storages = {.settings = settings},
                    .unstored = unstored,
                    .is_mixed = whole};
    if (whole && whole->count)
        self.context.budget_left = whole->context.budget_left;
    pinfeed_error own; /* attempts that fail on the way must not touch the caller's */
    pinfeed_status status = open_all(&self, inputs, count, out, &own);
    if (status == PINFEED_OK && whole) {
        whole->entries[whole->count++].input =
            (pf_input){.path = inputs[0], .format = self.entries[0].input.format};
        whole->context.budget_left = self.context.budget_left;
    }
    if (status != PINFEED_OK) {
        pf_error_copy(error, &own);
        pinfeed_source_release(*out);
        *out = NULL;
    }
    end_opening(&self);
    return status;
}

static pinfeed_status list_members(opening *self, const char *const *input,
                                   pinfeed_contents_visitor *visit, void *user,
                                   pinfeed_error *error) {
    PF_TRY(list_entries(self, input, 1, error));
    PF_TRY(open_file(self->entries, 0, error));
    PF_TRY(look_at_start(self->entries, 0, error));
    pf_input *first = &self->entries->input;
    PF_TRY(find_format(first, error));
    return first->format->list_members ? first->format->list_members(first, visit, user, error)
                                       : PINFEED_OK;
}

pinfeed_status pf_list_input_members(const char *input, const pinfeed_settings *settings,
                                     pinfeed_contents_visitor *visit, void *user,
                                     pinfeed_error *error) {
    opening self = {.context = {.settings = settings}, .storages = {.settings = settings}};
    pinfeed_error own;
    pinfeed_status status = list_members(&self, &input, visit, user, &own);
    end_opening(&self);
    return status == PINFEED_OK ? status : pf_error_copy(error, &own);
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
    opening all = {.context = {.settings = settings}, .entries = calloc(count, sizeof(entry))};
    pinfeed_status status = sources && all.entries ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        status = open_source(NULL, &inputs[i], 1, settings, &all, &sources[i], error);
    if (status == PINFEED_OK)
        status = check_options_are_taken(&all, error);
    if (status == PINFEED_OK)
        status = pf_source_mix(sources, inputs, weights, count, out, error);
    pf_release_sources(sources, count);
    free(all.entries);
    return status;
}
