#include "formats/images/file_store.h"

#include "base/error.h"
#include "base/random.h"
#include "base/util.h"
#include "formats/images/image_source.h"
#include "formats/images/names.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Files past this size must show a sound header before they are read whole. */
#define LARGE_FILE (16 * PF_MIB)

typedef struct entry {
    size_t folder; /* both in `text` */
    size_t name;
    int64_t label;
} entry;

struct pf_file_store {
    pf_store store;
    char *start_folder; /* relative paths outlive a chdir() */
    pf_bytes text;
    pf_bytes entries;
    pf_label_kind label_kind;
    pf_old_names classes;
    const char **sorted_classes;
    pinfeed_field label;
};

static entry *entry_at(const pf_file_store *self, int64_t index) {
    return (entry *)self->entries.data + index;
}

static const char *text_at(const pf_file_store *self, size_t offset) {
    return (const char *)self->text.data + offset;
}

static int open_image(const pf_file_store *self, int64_t index) {
    const char *folder = text_at(self, entry_at(self, index)->folder);
    const char *name = text_at(self, entry_at(self, index)->name);
    const char *start = (*folder ? *folder : *name) == '/' ? "" : self->start_folder;
    char path[PATH_MAX];
    if (strlen(start) + strlen(folder) + strlen(name) >= sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    stpcpy(stpcpy(stpcpy(path, start), folder), name);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not block */
}

/* A file that is not there is bad data. Other failures may pass, or are the process's own. */
static pinfeed_status fail_access(int code, pinfeed_error *error) {
    pinfeed_status status = pf_io_status(code);
    if (code == ENOENT || code == ENOTDIR || code == ELOOP || code == EACCES || code == EISDIR ||
        code == ESPIPE || code == ENAMETOOLONG)
        status = PINFEED_ERROR_DATA;
    return PF_FAIL_ERRNO(error, status, code, "cannot read the image");
}

/* Reads `size` bytes, or to the end. */
static pinfeed_status read_start(int descriptor, size_t size, pf_bytes *bytes, pf_encoded *file,
                                 pinfeed_error *error) {
    if (!pf_bytes_reserve(bytes, size))
        return PF_NO_MEMORY(error);
    *file = (pf_encoded){.bytes = bytes->data};
    while (file->size < size && !file->whole) {
        ssize_t got =
            pread(descriptor, (char *)bytes->data + file->size, size - file->size, file->size);
        if (got < 0 && errno != EINTR)
            return fail_access(errno, error);
        file->size += (size_t)PF_MAX(got, 0);
        file->whole = got == 0;
    }
    return PINFEED_OK;
}

static pinfeed_status read_whole(int descriptor, pf_bytes *bytes, pf_encoded *file,
                                 pinfeed_error *error) {
    struct stat status;
    if (fstat(descriptor, &status))
        return fail_access(errno, error);
    size_t size = (size_t)status.st_size;
    if (size > PF_MAX_ENCODED_BYTES)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the file is %s, past the limit of %s an image",
                       pf_size_text(size).text, pf_size_text(PF_MAX_ENCODED_BYTES).text);
    if (size > LARGE_FILE) {
        pf_image_header header;
        PF_TRY(read_start(descriptor, PF_MIB, bytes, file, error));
        pinfeed_status verdict = pf_image_read_header(file, true, &header, error);
        if (verdict < 0)
            return verdict;
    }
    PF_TRY(read_start(descriptor, size, bytes, file, error));
    file->whole = true;
    return PINFEED_OK;
}

static pinfeed_status load(pf_store *store, int64_t index, size_t enough, pf_load_scratch *scratch,
                           pf_encoded *file, pinfeed_error *error) {
    int descriptor = open_image((pf_file_store *)store, index);
    if (descriptor < 0)
        return fail_access(errno, error);
    pinfeed_status status = enough == PF_WHOLE_FILE
                                ? read_whole(descriptor, &scratch->bytes, file, error)
                                : read_start(descriptor, enough, &scratch->bytes, file, error);
    close(descriptor);
    return status;
}

static void blame(pf_store *store, int64_t index, pinfeed_error *error) {
    pf_file_store *self = (pf_file_store *)store;
    pf_error_prefix(error, "%s%s", text_at(self, entry_at(self, index)->folder),
                    text_at(self, entry_at(self, index)->name));
}

static pinfeed_status read_labels(pinfeed_source *source, void *reader, const pf_request *request,
                                  pinfeed_error *error) {
    (void)reader, (void)error;
    pf_sink *sink = request->sinks[0];
    if (sink)
        sink->gather(sink, &entry_at((pf_file_store *)source, 0)->label, sizeof(entry),
                     request->samples, request->count);
    return PINFEED_OK;
}

static void read_ahead(pinfeed_source *source, void *reader, const pf_sample *samples,
                       size_t count) {
    (void)reader;
    for (size_t i = 0; i < count; i++) {
        int descriptor = open_image((pf_file_store *)source, samples[i].index);
        if (descriptor < 0)
            continue;
        posix_fadvise(descriptor, 0, LARGE_FILE, POSIX_FADV_WILLNEED);
        close(descriptor);
    }
}

/* Each file's own name and label: these stay the same when the data moves. */
static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    (void)error;
    pf_file_store *self = (pf_file_store *)source;
    for (int64_t index = 0; index < source->length; index++) {
        const char *name = text_at(self, entry_at(self, index)->name), *slash = strrchr(name, '/');
        *hash = pf_derive(pf_hash_text(*hash, slash ? slash + 1 : name),
                          (uint64_t)entry_at(self, index)->label);
    }
    return PINFEED_OK;
}

static void destroy(pinfeed_source *source) {
    pf_file_store *self = (pf_file_store *)source;
    free(self->start_folder);
    free(self->text.data);
    free(self->entries.data);
    free((void *)self->sorted_classes);
    pf_old_names_free(&self->classes);
    free(self);
}

static const pf_source_ops ops = {
    .destroy = destroy, .read = read_labels, .hint = read_ahead, .fingerprint = fingerprint};

int64_t pf_file_store_length(const pf_file_store *self) {
    return self->store.source.length;
}

pinfeed_status pf_file_store_class(pf_file_store *self, const char *name, pf_label *label,
                                   pinfeed_error *error) {
    size_t number;
    if (!pf_old_names_add(&self->classes, name, strlen(name), &number))
        return PF_NO_MEMORY(error);
    *label = (pf_label){PF_LABEL_CLASS, (int64_t)number};
    return PINFEED_OK;
}

pinfeed_status pf_file_store_add(pf_file_store *self, const char *folder, const char *name,
                                 pf_label label, pinfeed_error *error) {
    static const char *const kinds[] = {"no label", "a number for a label", "a class name"};
    int64_t length = self->store.source.length;
    if (length && label.kind != self->label_kind)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s%s has %s, but the images before it have %s; label them all alike",
                       folder, name, kinds[label.kind], kinds[self->label_kind]);
    self->label_kind = label.kind;

    entry added = {.folder = self->text.size, .label = label.value};
    if (length && !strcmp(folder, text_at(self, entry_at(self, length - 1)->folder)))
        added.folder = entry_at(self, length - 1)->folder;
    else if (!pf_bytes_append_text(&self->text, folder, strlen(folder)))
        return PF_NO_MEMORY(error);
    added.name = self->text.size;
    if (!pf_bytes_append_text(&self->text, name, strlen(name)) ||
        !pf_bytes_append(&self->entries, &added, sizeof added))
        return PF_NO_MEMORY(error);
    self->store.source.length++;
    return PINFEED_OK;
}

static pinfeed_status sort_classes(pf_file_store *self, pinfeed_error *error) {
    size_t count = self->classes.count;
    const char **sorted = self->sorted_classes = calloc(count, sizeof *sorted);
    int64_t *ranks = calloc(count, sizeof *ranks);
    if (!sorted || !ranks) {
        free(ranks);
        return PF_NO_MEMORY(error);
    }
    for (size_t number = 0; number < count; number++)
        sorted[number] = pf_old_names_at(&self->classes, number);
    qsort((void *)sorted, count, sizeof *sorted, pf_compare_strings);
    for (size_t rank = 0, number; rank < count; rank++)
        if (pf_old_names_find(&self->classes, sorted[rank], strlen(sorted[rank]), &number))
            ranks[number] = (int64_t)rank;
    for (int64_t index = 0; index < self->store.source.length; index++)
        entry_at(self, index)->label = ranks[entry_at(self, index)->label];
    free(ranks);
    self->label.class_names = sorted;
    self->label.class_count = count;
    return PINFEED_OK;
}

static pinfeed_status fill(pf_file_store *self, pf_file_lister *list, const pf_input *inputs,
                           size_t count, pinfeed_error *error) {
    char here[PATH_MAX + 1];
    if (getcwd(here, PATH_MAX))
        memcpy(here + strlen(here), "/", 2);
    else
        here[0] = '\0';
    self->start_folder = strdup(here);
    if (!self->start_folder)
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        PF_TRY(list(self, &inputs[i], error));
    self->label = PINFEED_FIELD(.name = "label", .dtype = PINFEED_INT64);
    self->store.source.fields = &self->label;
    self->store.source.field_count = self->label_kind != PF_LABEL_NONE;
    return self->label_kind == PF_LABEL_CLASS ? sort_classes(self, error) : PINFEED_OK;
}

pinfeed_status pf_file_store_open(const char *format, pf_file_lister *list, const pf_input *inputs,
                                  size_t count, const pf_open_context *context,
                                  pinfeed_source **out, pinfeed_error *error) {
    pf_recipe recipe;
    PF_TRY(pf_recipe_init(&recipe, &context->images, error));
    pf_file_store *self = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->store.source, &ops, format);
    self->store.load = load;
    self->store.blame = blame;
    pinfeed_status status = fill(self, list, inputs, count, error);
    if (status != PINFEED_OK) {
        destroy(&self->store.source);
        return status;
    }
    return pf_image_source_create(&self->store, inputs[0].field, &recipe, out, error);
}
