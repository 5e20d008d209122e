#include "api/inputs.h"

#include "api/foreign.h"
#include "api/paths.h"
#include "api/registry.h"
#include "base/progress.h"
#include "base/util.h"
#include "container/compressed.h"
#include "formats/file_role.h"
#include "source/traffic.h"

#include <limits.h>
#include <stdlib.h>

enum { HEAD_BYTES = 4096 };
/* A cold disk or a network file system is slow to open files too. */
enum { LOCAL_OPENS_AT_ONCE = 8, FILES_FOR_A_THREAD = 256 };
enum { LEAST_LISTED = 256 };

typedef struct entry {
    pf_input input;
    void *head_copy;
    pf_identity identity;
} entry;

struct pf_inputs {
    pf_storages storages;
    const char *const *texts;
    pf_paths *resolved; /* for each of those */
    size_t resolved_count;
    entry *entries;
    size_t count;
};

pinfeed_status pf_inputs_create(const pinfeed_settings *settings, pf_inputs **out,
                                pinfeed_error *error) {
    if (!(*out = calloc(1, sizeof **out)))
        return PF_NO_MEMORY(error);
    (*out)->storages.settings = settings;
    return PINFEED_OK;
}

size_t pf_inputs_count(const pf_inputs *self) {
    return self->count;
}

pf_input *pf_inputs_at(pf_inputs *self, size_t index) {
    return &self->entries[index].input;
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
    if (count < LEAST_LISTED || !pf_same_text(scheme, "s3") || length >= sizeof folder ||
        strncmp(first, pf_names_at(&paths->found, count - 1), length) != 0)
        return;
    *(char *)mempcpy(folder, first, length) = '\0';
    pf_storage_list(paths->storage, folder, count_down, &(size_t){4 * count}, &(pinfeed_error){0});
}

static pinfeed_status resolve(void *user, size_t index, pinfeed_error *error) {
    pf_inputs *self = user;
    const char *input = self->texts[index];
    pf_progress_path(input);
    PF_TRY(pf_paths_resolve(&self->resolved[index], input, &self->storages, error));
    if (!strpbrk(input, "*?["))
        list_range(&self->resolved[index]);
    return PINFEED_OK;
}

/* Connects to every storage that resolving may ask, after which threads can share the list. */
static pinfeed_status connect_all(pf_inputs *self, size_t *width, pinfeed_error *error) {
    pf_paths paths = {.storages = &self->storages};
    for (size_t i = 0; i < self->resolved_count; i++) {
        const char *input = self->texts[i];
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

pinfeed_status pf_inputs_list(pf_inputs *self, const char *const *texts, size_t count,
                              pinfeed_error *error) {
    if (!(self->resolved = calloc(count, sizeof *self->resolved)))
        return PF_NO_MEMORY(error);
    self->texts = texts;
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
                                                            .settings = self->storages.settings};
    return PINFEED_OK;
}

pinfeed_status pf_inputs_list_unstored(pf_inputs *self, const pf_format *format, const char *name,
                                       pinfeed_error *error) {
    pf_paths local = {.storages = &self->storages};
    PF_TRY(pf_paths_enter_storage(&local, "", error));
    if (!(self->entries = calloc(1, sizeof *self->entries)))
        return PF_NO_MEMORY(error);
    self->entries[self->count++].input =
        (pf_input){.path = name, .storage = local.storage, .format = format};
    return PINFEED_OK;
}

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

static size_t opens_at_once(const pf_inputs *self) {
    for (size_t i = 0; i < self->count; i++)
        if (is_remote(&self->entries[i]))
            return PF_ROUND_TRIPS_AT_ONCE;
    return PF_MIN(self->count / FILES_FOR_A_THREAD, LOCAL_OPENS_AT_ONCE);
}

/* Of a note that all the files have the first one's format. NULL if none is worth keeping. */
static pf_disk_cache *place_note(const pf_inputs *self, pf_cache_key *key) {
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

pinfeed_status pf_inputs_open_files(pf_inputs *self, pinfeed_error *error) {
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

pinfeed_status pf_inputs_recognise(pf_inputs *self, size_t index, pf_open_context *context,
                                   pinfeed_error *error) {
    pf_input *input = &self->entries[index].input;
    if (!input->format && input->file && is_gzipped(input))
        PF_TRY(inflate_input(&self->entries[index], context, error));
    if (!input->format)
        PF_TRY(find_format(input, error));
    return input->format->spell_out ? input->format->spell_out(input, error) : PINFEED_OK;
}

void pf_inputs_close(pf_inputs *self, size_t index) {
    close_input(&self->entries[index]);
}

pinfeed_status pf_inputs_note_origins(const pf_inputs *self, pinfeed_source *source,
                                      pinfeed_error *error) {
    for (size_t i = 0; i < self->count; i++)
        if (!pf_bytes_append(&source->origins, &self->entries[i].identity, sizeof(pf_identity)))
            return PF_NO_MEMORY(error);
    pf_storage *const *storages = self->storages.connected.data;
    for (size_t i = 0; i < self->storages.connected.size / sizeof *storages; i++)
        PF_TRY(pf_source_note_storage(source, storages[i], error));
    return PINFEED_OK;
}

pinfeed_status pf_inputs_check_cache(const pf_inputs *self, pf_warnings *warnings,
                                     pinfeed_error *error) {
    const char *folder = pinfeed_settings_text(self->storages.settings, "cache_dir");
    pf_storage *const *storages = self->storages.connected.data;
    for (size_t i = 0; folder && i < self->storages.connected.size / sizeof *storages; i++)
        if (storages[i]->fetcher && storages[i]->disk_cache &&
            !pf_disk_cache_room(storages[i]->disk_cache))
            return pf_warn(warnings, error,
                           "nothing can be kept in %s, so each epoch fetches all the data again; "
                           "give a `cache_dir` that you can write to",
                           folder);
    return PINFEED_OK;
}

void pf_inputs_destroy(pf_inputs *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++)
        close_input(&self->entries[i]);
    for (size_t i = 0; i < self->resolved_count; i++)
        pf_paths_end(&self->resolved[i]);
    pf_storages_end(&self->storages);
    free(self->entries);
    free(self->resolved);
    free(self);
}

static pinfeed_status list_members(pf_inputs *self, const char *const *input,
                                   pinfeed_contents_visitor *visit, void *user,
                                   pinfeed_error *error) {
    PF_TRY(pf_inputs_list(self, input, 1, error));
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
    pf_inputs *self;
    pinfeed_error own;
    pinfeed_status status = pf_inputs_create(settings, &self, &own);
    if (status == PINFEED_OK)
        status = list_members(self, &input, visit, user, &own);
    pf_inputs_destroy(self);
    return status == PINFEED_OK ? status : pf_error_copy(error, &own);
}
