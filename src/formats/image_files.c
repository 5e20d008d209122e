#include "formats/image_files.h"

#include "base/names.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/util.h"

#include <stdlib.h>

enum { IMAGE_FIELD, LABEL_FIELD };

typedef struct folder {
    pf_storage *storage;
    size_t path; /* in `text` */
} folder;

typedef struct entry {
    size_t folder; /* in `folders` */
    size_t name;   /* in `text` */
    int64_t label;
} entry;

struct pf_image_files {
    pinfeed_source source;
    pinfeed_field fields[2];
    pf_storage *storage; /* of the input that is being listed */
    pf_bytes text;
    pf_bytes folders;
    pf_bytes entries;
    pf_label_kind label_kind;
    pf_names classes;
};

/* One thread's memory. */
typedef struct file_reader {
    pf_bytes path;
    pf_bytes content;
} file_reader;

static entry *entry_at(const pf_image_files *self, int64_t index) {
    return (entry *)self->entries.data + index;
}

static const folder *folder_of(const pf_image_files *self, int64_t index) {
    return (const folder *)self->folders.data + entry_at(self, index)->folder;
}

static const char *text_at(const pf_image_files *self, size_t offset) {
    return (const char *)self->text.data + offset;
}

/* NULL when out of memory. */
static const char *path_of(const pf_image_files *self, int64_t index, file_reader *reader) {
    const char *start = text_at(self, folder_of(self, index)->path);
    const char *name = text_at(self, entry_at(self, index)->name);
    reader->path.size = 0;
    return pf_bytes_append(&reader->path, start, strlen(start)) &&
                   pf_bytes_append_text(&reader->path, name, strlen(name))
               ? reader->path.data
               : NULL;
}

static pinfeed_status read_image(const pf_image_files *self, file_reader *reader,
                                 const pf_sample *sample, pf_sink *sink, pinfeed_error *error) {
    const char *path = path_of(self, sample->index, reader);
    if (!path)
        return PF_NO_MEMORY(error);
    pf_encoded content;
    pinfeed_status status = pf_storage_load(folder_of(self, sample->index)->storage, path,
                                            sink->wanted_bytes, &reader->content, &content, error);
    if (status == PINFEED_OK)
        status = sink->put_encoded(sink, sample->row, &content, error);
    else
        pf_error_prefix(error, strstr(text_at(self, entry_at(self, sample->index)->name), "://")
                                   ? "cannot read the image in the list's own storage"
                                   : "cannot read the image");
    if (status < 0)
        pf_error_prefix(error, "%s", path);
    return status;
}

static pinfeed_status read_samples(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    const pf_image_files *self = (const pf_image_files *)source;
    pf_sink *images = request->sinks[IMAGE_FIELD];
    pf_sink *labels = source->field_count > LABEL_FIELD ? request->sinks[LABEL_FIELD] : NULL;
    for (size_t i = 0; images && i < request->count; i++)
        PF_TRY(read_image(self, reader, &request->samples[i], images, error));
    if (labels)
        labels->gather(labels, &entry_at(self, 0)->label, sizeof(entry), request->samples,
                       request->count);
    return PINFEED_OK;
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    const pf_image_files *self = (const pf_image_files *)source;
    for (size_t i = 0; i < count; i++) {
        const char *path = path_of(self, samples[i].index, reader);
        if (path)
            pf_storage_hint_load(folder_of(self, samples[i].index)->storage, path);
    }
}

static bool opens_file(const pinfeed_source *source, pf_identity file) {
    const pf_image_files *self = (const pf_image_files *)source;
    file_reader reader = {0};
    bool found = false;
    for (int64_t index = 0; index < source->length && !found; index++) {
        const char *path = path_of(self, index, &reader);
        found = !path || pf_same_identity(pf_identity_of(path), file); /* in doubt, it is kept */
    }
    free(reader.path.data);
    return found;
}

static void clear_reader(pinfeed_source *source, void *reader) {
    (void)source;
    free(((file_reader *)reader)->path.data);
    free(((file_reader *)reader)->content.data);
}

/* Each file's own name and label: these stay the same when the data moves. */
static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    (void)error;
    pf_image_files *self = (pf_image_files *)source;
    for (int64_t index = 0; index < source->length; index++) {
        const char *name = text_at(self, entry_at(self, index)->name), *slash = strrchr(name, '/');
        *hash = pf_derive(pf_hash_text(*hash, slash ? slash + 1 : name),
                          (uint64_t)entry_at(self, index)->label);
    }
    return PINFEED_OK;
}

static void destroy(pinfeed_source *source) {
    pf_image_files *self = (pf_image_files *)source;
    for (size_t i = 0; i < self->folders.size / sizeof(folder); i++)
        pf_storage_release(((folder *)self->folders.data)[i].storage);
    free(self->text.data);
    free(self->folders.data);
    free(self->entries.data);
    free((void *)self->fields[IMAGE_FIELD].name);
    free((void *)self->fields[LABEL_FIELD].class_names);
    pf_names_free(&self->classes);
    free(self);
}

static const pf_source_ops image_files_ops = {.destroy = destroy,
                                              .clear_reader = clear_reader,
                                              .read = read_samples,
                                              .hint = hint,
                                              .fingerprint = fingerprint,
                                              .opens_file = opens_file};

int64_t pf_image_files_length(const pf_image_files *self) {
    return self->source.length;
}

pinfeed_status pf_image_files_class(pf_image_files *self, const char *name, pf_label *label,
                                    pinfeed_error *error) {
    label->kind = PF_LABEL_CLASS;
    return pf_names_intern(&self->classes, name, &label->value, error);
}

/* Makes this the last of the folders. False when out of memory. */
static bool enter_folder(pf_image_files *self, const char *path) {
    const folder *last = self->source.length ? folder_of(self, self->source.length - 1) : NULL;
    if (last && last->storage == self->storage && !strcmp(path, text_at(self, last->path)))
        return true;
    folder added = {self->storage, self->text.size};
    return pf_bytes_append_text(&self->text, path, strlen(path)) &&
           pf_bytes_append(&self->folders, &added, sizeof added) &&
           pf_storage_retain(self->storage);
}

pinfeed_status pf_image_files_add(pf_image_files *self, const char *path, const char *name,
                                  pf_label label, pinfeed_error *error) {
    static const char *const kinds[] = {"no label", "a number for a label", "a class name"};
    int64_t length = self->source.length;
    PF_TRY(pf_progress_check(error));
    if (length && label.kind != self->label_kind)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s%s has %s, but the images before it have %s; label them all alike", path,
                       name, kinds[label.kind], kinds[self->label_kind]);
    self->label_kind = label.kind;

    if (!enter_folder(self, path))
        return PF_NO_MEMORY(error);
    entry added = {self->folders.size / sizeof(folder) - 1, self->text.size, label.value};
    if (!pf_bytes_append_text(&self->text, name, strlen(name)) ||
        !pf_bytes_append(&self->entries, &added, sizeof added))
        return PF_NO_MEMORY(error);
    self->source.length++;
    return PINFEED_OK;
}

static pinfeed_status sort_classes(pf_image_files *self, pinfeed_error *error) {
    size_t count = self->classes.count;
    const char **sorted = pf_names_pointers(&self->classes);
    self->fields[LABEL_FIELD].class_names = sorted;
    self->fields[LABEL_FIELD].class_count = count;
    int64_t *ranks = calloc(count, sizeof *ranks), number;
    pinfeed_status status = sorted && ranks ? PINFEED_OK : PF_NO_MEMORY(error);
    if (status == PINFEED_OK)
        qsort((void *)sorted, count, sizeof *sorted, pf_compare_strings);
    for (size_t rank = 0; rank < count && status == PINFEED_OK; rank++)
        if ((status = pf_names_find(&self->classes, sorted[rank], &number, error)) == PINFEED_OK)
            ranks[number] = (int64_t)rank;
    for (int64_t index = 0; index < self->source.length && status == PINFEED_OK; index++)
        entry_at(self, index)->label = ranks[entry_at(self, index)->label];
    free(ranks);
    return status;
}

static pinfeed_status fill(pf_image_files *self, pf_file_lister *list, const pf_input *inputs,
                           size_t count, pf_open_context *context, pinfeed_error *error) {
    char *name = strdup(inputs->field ? inputs->field : "image");
    self->fields[IMAGE_FIELD] = PINFEED_FIELD(.kind = PF_FIELD_ENCODED, .name = name);
    self->fields[LABEL_FIELD] = PINFEED_FIELD(.name = "label", .dtype = PINFEED_INT64);
    if (!name)
        return PF_NO_MEMORY(error);
    pf_source_traits *traits = &self->source.traits;
    for (size_t i = 0; i < count; i++) {
        self->storage = inputs[i].storage;
        traits->hints = PF_MAX(traits->hints, pf_storage_hint_use(self->storage));
        PF_TRY(list(self, &inputs[i], context, error));
    }
    self->source.fields = self->fields;
    self->source.field_count = self->label_kind == PF_LABEL_NONE ? 1 : 2;
    if (self->label_kind != PF_LABEL_NONE && !strcmp(name, "label"))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the images and another field are both called \"label\"; name the images "
                       "otherwise, as in FIELD=PATH");
    return self->label_kind == PF_LABEL_CLASS ? sort_classes(self, error) : PINFEED_OK;
}

pinfeed_status pf_image_files_open(pf_file_lister *list, const pf_input *inputs, size_t count,
                                   pf_open_context *context, pinfeed_source **out,
                                   pinfeed_error *error) {
    pf_image_files *self = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->source, &image_files_ops, inputs->format->name);
    self->source.reader_bytes = sizeof(file_reader);
    return pf_source_finish(&self->source, fill(self, list, inputs, count, context, error), out);
}
