#include "formats/image_files.h"

#include "base/names.h"
#include "base/random.h"
#include "base/utf8.h"
#include "base/util.h"
#include "formats/file_role.h"
#include "formats/sample_array.h"
#include "source/fields.h"

#include <math.h>
#include <stdlib.h>

enum { IMAGE_FIELD, LABEL_FIELD };
/* Of arrays, so many are checked when they are opened, and give the fingerprint. */
enum { ARRAYS_LOOKED_AT = 8, FINGERPRINT_BYTES = 64 << 10 };
enum { ARRAYS_AHEAD = 64 }; /* of those, in a remote storage */

typedef struct folder {
    pf_storage *storage;
    size_t path; /* in `text` */
} folder;

typedef struct entry {
    size_t folder; /* in `folders` */
    size_t name;   /* in `text` */
} entry;

struct pf_image_files {
    pinfeed_source source;
    pinfeed_field fields[3]; /* any text is the last */
    pf_storage *storage;     /* of the input that is being listed */
    pf_bytes text;
    pf_bytes folders;
    pf_bytes entries;
    bool takes_sound; /* from that input */
    bool has_arrays, has_sound;
    pf_label_kind label_kind;
    pf_label_origin origin;
    size_t label_width; /* numbers for each sample */
    pf_bytes labels;    /* int64; vectors are doubles until every input is listed */
    pf_names classes;
    pf_names columns;
    pf_names texts;
};

/* One thread's memory. */
typedef struct file_reader {
    pf_bytes path;
    pf_bytes content;
    uint64_t version; /* of that */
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

const char *pf_image_files_path(const pf_image_files *self, int64_t index, pf_bytes *room) {
    const char *start = text_at(self, folder_of(self, index)->path);
    const char *name = text_at(self, entry_at(self, index)->name);
    room->size = 0;
    return pf_bytes_append(room, start, strlen(start)) &&
                   pf_bytes_append_text(room, name, strlen(name))
               ? room->data
               : NULL;
}

/* After a failure of this or of the content's use, call blame(). */
static pinfeed_status load(const pf_image_files *self, file_reader *reader, int64_t index,
                           size_t most, pf_encoded *content, pinfeed_error *error) {
    const char *path = pf_image_files_path(self, index, &reader->path);
    if (!path)
        return PF_NO_MEMORY(error);
    pinfeed_status status =
        pf_storage_load_versioned(folder_of(self, index)->storage, path, most, &reader->content,
                                  content, &reader->version, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "cannot read the %s%s",
                        self->has_arrays  ? "array"
                        : self->has_sound ? "sound"
                                          : "image",
                        strstr(text_at(self, entry_at(self, index)->name), "://")
                            ? " in the list's own storage"
                            : "");
    return status;
}

static pinfeed_status blame(const pf_image_files *self, int64_t index, pinfeed_status status,
                            pinfeed_error *error) {
    if (status < 0)
        pf_error_prefix(error, "%s%s", text_at(self, folder_of(self, index)->path),
                        text_at(self, entry_at(self, index)->name));
    return status;
}

static pinfeed_status read_file(const pf_image_files *self, file_reader *reader,
                                const pf_sample *sample, pf_sink *sink, pinfeed_error *error) {
    pf_encoded content;
    PF_TRY(load(self, reader, sample->index, self->has_arrays ? SIZE_MAX : sink->wanted_bytes,
                &content, error));
    sink->version = reader->version;
    return self->has_arrays
               ? pf_sample_array_put(&content, &self->fields[IMAGE_FIELD], sink, sample->row, error)
               : sink->put_encoded(sink, sample->row, &content, error);
}

static size_t label_bytes(const pf_image_files *self) {
    return self->label_width * pinfeed_dtype_size(self->fields[LABEL_FIELD].dtype);
}

static pinfeed_status read_samples(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    const pf_image_files *self = (const pf_image_files *)source;
    pf_sink *images = request->sinks[IMAGE_FIELD];
    pf_sink *labels = self->label_kind != PF_LABEL_NONE ? request->sinks[LABEL_FIELD] : NULL;
    size_t last = source->field_count - 1;
    for (size_t i = 0; images && i < request->count; i++)
        PF_TRY(blame(self, request->samples[i].index,
                     read_file(self, reader, &request->samples[i], images, error), error));
    if (labels)
        labels->gather(labels, self->labels.data, label_bytes(self), request->samples,
                       request->count);
    for (size_t i = 0; self->texts.count && request->sinks[last] && i < request->count; i++) {
        const char *text = pf_names_at(&self->texts, (size_t)request->samples[i].index);
        pf_put_row(request->sinks[last], &self->fields[last], request->samples[i].row,
                   (uint32_t)strlen(text), 0, text);
    }
    return PINFEED_OK;
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    const pf_image_files *self = (const pf_image_files *)source;
    for (size_t i = 0; i < count; i++) {
        const char *path =
            pf_image_files_path(self, samples[i].index, &((file_reader *)reader)->path);
        if (path)
            pf_storage_hint_load(folder_of(self, samples[i].index)->storage, path);
    }
}

static pinfeed_status version_of(pinfeed_source *source, void *reader, size_t field, int64_t index,
                                 uint64_t *version, pinfeed_error *error) {
    (void)field;
    const pf_image_files *self = (const pf_image_files *)source;
    const char *path = pf_image_files_path(self, index, &((file_reader *)reader)->path);
    if (!path)
        return PF_NO_MEMORY(error);
    return blame(self, index,
                 pf_storage_find_version(folder_of(self, index)->storage, path, version, error),
                 error);
}

static bool opens_file(const pinfeed_source *source, pf_identity file) {
    const pf_image_files *self = (const pf_image_files *)source;
    file_reader reader = {0};
    bool found = false;
    for (int64_t index = 0; index < source->length && !found; index++) {
        const char *path = pf_image_files_path(self, index, &reader.path);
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

static int64_t array_spacing(const pf_image_files *self) {
    return (int64_t)pf_divide_up((uint64_t)self->source.length, ARRAYS_LOOKED_AT);
}

static pinfeed_status hash_arrays(pf_image_files *self, uint64_t *hash, pinfeed_error *error) {
    file_reader reader = {0};
    pinfeed_status status = PINFEED_OK;
    for (int64_t i = 0; i < self->source.length && status == PINFEED_OK; i += array_spacing(self)) {
        pf_encoded content;
        status = blame(self, i, load(self, &reader, i, FINGERPRINT_BYTES, &content, error), error);
        if (status == PINFEED_OK)
            *hash = pf_hash_bytes(*hash, content.bytes, content.size);
    }
    clear_reader(&self->source, &reader);
    return status;
}

/* Each file's own name and label: these stay the same when the data moves. */
static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    pf_image_files *self = (pf_image_files *)source;
    bool has_scalars = self->label_kind == PF_LABEL_NUMBER || self->label_kind == PF_LABEL_CLASS;
    for (int64_t index = 0; index < source->length; index++)
        *hash =
            pf_derive(pf_hash_text(*hash, pf_own_name(text_at(self, entry_at(self, index)->name))),
                      has_scalars ? ((const uint64_t *)self->labels.data)[index] : 0);
    if (self->texts.count)
        *hash = pf_hash_bytes(*hash, self->texts.text, self->texts.text_size);
    if (self->label_kind == PF_LABEL_VECTOR)
        *hash = pf_hash_bytes(*hash, self->labels.data, (size_t)source->length * label_bytes(self));
    return self->has_arrays ? hash_arrays(self, hash, error) : PINFEED_OK;
}

static bool name_sample(pinfeed_source *source, int64_t index, pf_bytes *name) {
    const char *path = pf_image_files_path((pf_image_files *)source, index, name);
    const char *dot = path ? strrchr(pf_own_name(path), '.') : NULL;
    if (path)
        name->size = dot ? (size_t)(dot - path) : strlen(path);
    return path;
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
    free((void *)self->fields[LABEL_FIELD].column_names);
    free(self->labels.data);
    pf_names_free(&self->classes);
    pf_names_free(&self->texts);
    pf_names_free(&self->columns);
    free(self);
}

static const pf_source_ops image_files_ops = {.destroy = destroy,
                                              .clear_reader = clear_reader,
                                              .read = read_samples,
                                              .hint = hint,
                                              .fingerprint = fingerprint,
                                              .name_sample = name_sample,
                                              .version_of = version_of,
                                              .opens_file = opens_file};

void pf_image_files_set_origin(pf_image_files *self, pf_label_origin origin) {
    self->origin = origin;
}

void pf_image_files_take_sound(pf_image_files *self, bool is_sound) {
    self->takes_sound = is_sound;
}

pinfeed_status pf_image_files_name_columns(pf_image_files *self, pf_names *names,
                                           pinfeed_error *error) {
    bool agree = !self->columns.count || pf_names_equal(&self->columns, names);
    pf_names_free(&self->columns);
    self->columns = *names;
    *names = (pf_names){0};
    return agree ? PINFEED_OK
                 : PF_FAIL(error, PINFEED_ERROR_DATA,
                           "its label's columns are not those of the list before it; choose them "
                           "by name");
}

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

static pinfeed_status add_label(pf_image_files *self, pf_label label, pinfeed_error *error) {
    size_t width =
        label.kind == PF_LABEL_VECTOR ? (size_t)label.value : label.kind != PF_LABEL_NONE;
    if (self->source.length && width != self->label_width)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the label has %zu numbers, but those before it have %zu; give all as many",
                       width, self->label_width);
    self->label_width = width;
    const void *numbers = label.kind == PF_LABEL_VECTOR ? (const void *)label.vector : &label.value;
    return !width || pf_bytes_append(&self->labels, numbers, width * sizeof(int64_t))
               ? PINFEED_OK
               : PF_NO_MEMORY(error);
}

pinfeed_status pf_image_files_add(pf_image_files *self, const char *path, const char *name,
                                  pf_label label, pinfeed_error *error) {
    static const char *const kinds[] = {"no label", "a number for a label", "a class name",
                                        "several numbers for a label"};
    int64_t length = self->source.length;
    if (length && label.kind != self->label_kind)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s%s has %s, but the images before it have %s; label them all alike", path,
                       name, kinds[label.kind], kinds[self->label_kind]);
    self->label_kind = label.kind;
    bool is_array = !self->takes_sound && pf_has_extension(name, ".npy");
    if (length && (is_array != self->has_arrays || self->takes_sound != self->has_sound))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s%s is %s, unlike the samples before it; to have both, make them two "
                       "fields, as in FIELD=PATH",
                       path, name,
                       is_array            ? "an array"
                       : self->takes_sound ? "sound"
                       : self->has_sound   ? "no sound"
                                           : "no .npy array");
    self->has_sound = self->takes_sound;
    self->has_arrays = is_array;
    PF_TRY(add_label(self, label, error));

    if (!enter_folder(self, path))
        return PF_NO_MEMORY(error);
    entry added = {self->folders.size / sizeof(folder) - 1, self->text.size};
    if (!pf_bytes_append_text(&self->text, name, strlen(name)) ||
        !pf_bytes_append(&self->entries, &added, sizeof added))
        return PF_NO_MEMORY(error);
    self->source.length++;
    return PINFEED_OK;
}

pinfeed_status pf_image_files_add_text(pf_image_files *self, const char *text,
                                       pinfeed_error *error) {
    PF_TRY(pf_check_utf8((const uint8_t *)text, strlen(text), error));
    return pf_names_add(&self->texts, text, SIZE_MAX, error);
}

static pinfeed_status look_at_array(pf_image_files *self, file_reader *reader, int64_t index,
                                    const pinfeed_settings *settings, pinfeed_error *error) {
    pf_encoded content;
    PF_TRY(load(self, reader, index, SIZE_MAX, &content, error));
    if (pf_sample_arrays_may_vary(settings))
        return pf_sample_array_survey(&content, !index, settings, &self->fields[IMAGE_FIELD],
                                      error);
    return index ? pf_sample_array_put(&content, &self->fields[IMAGE_FIELD], NULL, 0, error)
                 : pf_sample_array_describe(&content, &self->fields[IMAGE_FIELD], error);
}

static pinfeed_status describe_arrays(pf_image_files *self, const pinfeed_settings *settings,
                                      pinfeed_error *error) {
    file_reader reader = {0};
    pinfeed_status status = PINFEED_OK;
    self->fields[IMAGE_FIELD].kind = PINFEED_FIELD_DENSE;
    self->source.traits.costly_samples = true; /* each takes system calls */
    int64_t step = pf_sample_arrays_may_vary(settings) ? 1 : array_spacing(self);
    int64_t hinted = self->source.traits.hints == PF_HINTS_ALWAYS ? 0 : self->source.length;
    for (int64_t i = 0; i < self->source.length && status == PINFEED_OK; i += step) {
        for (; hinted < PF_MIN(i + ARRAYS_AHEAD * step, self->source.length); hinted += step)
            hint(&self->source, &reader, &(pf_sample){.index = hinted}, 1);
        status = blame(self, i, look_at_array(self, &reader, i, settings, error), error);
        if (status == PINFEED_ERROR_DATA && i && self->label_kind == PF_LABEL_NONE)
            pf_error_append(error, ". Each file here is one sample; name a file that holds many as "
                                   "an input of its own");
    }
    clear_reader(&self->source, &reader);
    return status;
}

/* Turns the doubles into int64 if they are all whole, and else into float32. */
static pinfeed_status describe_vectors(pf_image_files *self, pinfeed_error *error) {
    pinfeed_field *field = &self->fields[LABEL_FIELD];
    size_t count = self->labels.size / sizeof(double), size = sizeof(int64_t);
    const double *numbers = self->labels.data;
    for (size_t i = 0; i < count; i++)
        if (numbers[i] != trunc(numbers[i]) || fabs(numbers[i]) > 0x1p53) {
            field->dtype = PINFEED_FLOAT32;
            size = sizeof(float);
        }
    for (size_t i = 0; i < count; i++)
        if (field->dtype == PINFEED_FLOAT32)
            memcpy((char *)self->labels.data + i * size, &(float){(float)numbers[i]}, size);
        else
            memcpy((char *)self->labels.data + i * size, &(int64_t){(int64_t)numbers[i]}, size);
    field->ndim = 1;
    field->shape[0] = (int64_t)self->label_width;
    if (self->columns.count == self->label_width &&
        !(field->column_names = pf_names_pointers(&self->columns)))
        return PF_NO_MEMORY(error);
    return PINFEED_OK;
}

static pinfeed_status describe_labels(pf_image_files *self, const char *path,
                                      pf_open_context *context, pinfeed_error *error) {
    pinfeed_field *field = &self->fields[LABEL_FIELD];
    size_t count = (size_t)self->source.length;
    self->source.field_count = 2;
    if (!strcmp(self->fields[IMAGE_FIELD].name, field->name))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the images and another field are both called \"label\"; name the images "
                       "otherwise, as in FIELD=PATH");
    if (self->label_kind == PF_LABEL_VECTOR)
        return describe_vectors(self, error);
    if (self->label_kind == PF_LABEL_CLASS)
        PF_TRY(pf_sort_classes(&self->classes, self->labels.data, count, field, error));
    return pf_doubt_labels(field, self->labels.data, count, self->origin, path, &context->warnings,
                           error);
}

static pinfeed_status describe_texts(pf_image_files *self, const char *path, pinfeed_error *error) {
    if (self->texts.count != (size_t)self->source.length)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "%s and the lists beside it do not all have a column of text; give each one, "
            "or leave it out with PATH:audio",
            path);
    if (!strcmp(self->fields[IMAGE_FIELD].name, "text"))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s: the files and another field are both called \"text\"; name the files "
                       "otherwise, as in FIELD=PATH",
                       path);
    pinfeed_field *field = &self->fields[self->source.field_count++];
    *field = PINFEED_FIELD(.kind = PINFEED_FIELD_SEQUENCE, .name = "text", .dtype = PINFEED_UINT8,
                           .ndim = 1, .role = PINFEED_ROLE_TEXT);
    for (size_t i = 0; i < self->texts.count; i++)
        field->shape[0] = PF_MAX(field->shape[0], (int64_t)strlen(pf_names_at(&self->texts, i)));
    return PINFEED_OK;
}

static pinfeed_status fill(pf_image_files *self, pf_file_lister *list, const pf_input *inputs,
                           size_t count, pf_open_context *context, pinfeed_error *error) {
    pf_source_traits *traits = &self->source.traits;
    for (size_t i = 0; i < count; i++) {
        self->storage = inputs[i].storage;
        self->takes_sound = false;
        traits->hints = PF_MAX(traits->hints, pf_storage_hint_use(self->storage));
        PF_TRY(list(self, &inputs[i], context, error));
    }
    char *name = strdup(inputs->field      ? inputs->field
                        : self->has_arrays ? "x"
                        : self->has_sound  ? "audio"
                                           : "image");
    if (!name)
        return PF_NO_MEMORY(error);
    self->fields[IMAGE_FIELD] =
        PINFEED_FIELD(.kind = self->has_sound ? PF_FIELD_ENCODED_SOUND : PF_FIELD_ENCODED,
                      .name = name);
    self->fields[LABEL_FIELD] = PINFEED_FIELD(.name = "label", .dtype = PINFEED_INT64);
    self->source.fields = self->fields;
    self->source.field_count = 1;
    self->source.shelf = pf_shelf_of(inputs->storage->disk_cache, inputs->path,
                                     inputs[count - 1].path, inputs->member);
    if (self->has_arrays)
        PF_TRY(describe_arrays(self, context->settings, error));
    if (self->label_kind != PF_LABEL_NONE)
        PF_TRY(describe_labels(self, inputs->path, context, error));
    return self->texts.count ? describe_texts(self, inputs->path, error) : PINFEED_OK;
}

pinfeed_status pf_image_files_open(pf_file_lister *list, bool has_own_order, const pf_input *inputs,
                                   size_t count, pf_open_context *context, pinfeed_source **out,
                                   pinfeed_error *error) {
    pf_image_files *self = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->source, &image_files_ops, inputs->format->name);
    self->source.traits.has_own_order = has_own_order;
    self->source.reader_bytes = sizeof(file_reader);
    return pf_source_finish(&self->source, fill(self, list, inputs, count, context, error), out);
}
