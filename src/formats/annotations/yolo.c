/* YOLO's labels: a folder with a text file for each image, and in it a line for each object. The
 * images lie beside the files, or where the path has "images" for "labels". */
#include "base/progress.h"
#include "base/util.h"
#include "formats/annotations/objects.h"
#include "formats/annotations/yolo_text.h"
#include "formats/file_role.h"
#include "formats/list/csv.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define MAX_LABEL_FILE_BYTES (64 * PF_MIB)

/* In the order of pf_yolo_lines. */
static const char *const members[] = {"yolo", "yolo-polygons", "yolo-keypoints"};

/* Of a remote folder, this many label files are on their way at once. */
enum { LABELS_AHEAD = 1024 };

typedef struct listing {
    char path[PATH_MAX]; /* with a slash at its end */
    pf_names images, texts;
    bool has_classes; /* classes.txt */
} listing;

typedef struct opening {
    const pf_input *input;
    listing labels, sibling;
    pf_objects found;
    pf_names stems; /* of the label files */
    bool *is_used;  /* for each of those */
    pf_bytes content, converted;
    pinfeed_error *error;
} opening;

typedef enum entry_kind {
    ENTRY_OTHER,
    ENTRY_CLASSES,
    ENTRY_LABELS,
    ENTRY_IMAGE,
    ENTRY_SAMPLES /* of the folder format: an array, or a subfolder */
} entry_kind;

static entry_kind kind_of(const char *name, const pinfeed_path_info *info) {
    pf_file_role role = pf_role_of_file(name);
    if (info->kind == PINFEED_PATH_FOLDER || role == PF_FILE_ARRAY)
        return pf_is_clutter_folder(name, strlen(name)) ? ENTRY_OTHER : ENTRY_SAMPLES;
    if (!strcmp(name, "classes.txt"))
        return ENTRY_CLASSES;
    if (role == PF_FILE_IMAGE)
        return ENTRY_IMAGE;
    return role != PF_FILE_CLUTTER && pf_has_extension(name, ".txt") ? ENTRY_LABELS : ENTRY_OTHER;
}

static pinfeed_status note_kind(void *kinds, const char *name, const pinfeed_path_info *info,
                                pinfeed_error *error) {
    (void)error;
    *(unsigned *)kinds |= 1u << kind_of(name, info);
    return PINFEED_OK;
}

static pinfeed_status visit(void *opaque, const char *name, const pinfeed_path_info *info,
                            pinfeed_error *error) {
    listing *self = opaque;
    entry_kind kind = kind_of(name, info);
    self->has_classes |= kind == ENTRY_CLASSES;
    if (kind != ENTRY_IMAGE && kind != ENTRY_LABELS)
        return PINFEED_OK;
    return pf_names_add(kind == ENTRY_IMAGE ? &self->images : &self->texts, name, SIZE_MAX, error);
}

/* With a slash at its end. */
static void write_folder(char *out, const char *path) {
    size_t length = strlen(path);
    snprintf(out, PATH_MAX, "%s%s", path, length && path[length - 1] == '/' ? "" : "/");
}

static void listing_free(listing *self) {
    pf_names_free(&self->images);
    pf_names_free(&self->texts);
}

/* The last folder of a path that is called "labels", or NULL. */
static const char *find_labels_folder(const char *path) {
    const char *last = NULL;
    for (const char *at = path; (at = strstr(at, "labels")); at++)
        if ((at == path || at[-1] == '/') && (!at[6] || at[6] == '/'))
            last = at;
    return last;
}

/* The folder that has the images, or NULL. */
static pinfeed_status find_images(opening *self, const listing **out) {
    const char *path = self->labels.path, *part = find_labels_folder(path);
    pinfeed_path_info info;
    *out = self->labels.images.count ? &self->labels : NULL;
    if (*out || !part)
        return PINFEED_OK;
    snprintf(self->sibling.path, sizeof self->sibling.path, "%.*simages%s", (int)(part - path),
             path, part + strlen("labels"));
    pf_storage *storage = self->input->storage;
    if (pf_storage_stat(storage, self->sibling.path, &info, self->error) == PINFEED_ERROR_DATA)
        return PINFEED_OK;
    PF_TRY(pf_storage_list(storage, self->sibling.path, visit, &self->sibling, self->error));
    *out = self->sibling.images.count ? &self->sibling : NULL;
    return PINFEED_OK;
}

static pinfeed_status load_text(opening *self, const char *name, pf_csv *text) {
    char path[2 * PATH_MAX];
    pf_encoded content;
    snprintf(path, sizeof path, "%s%s", self->labels.path, name);
    PF_TRY(pf_storage_load(self->input->storage, path, MAX_LABEL_FILE_BYTES, &self->content,
                           &content, self->error));
    if (!content.whole)
        return PF_FAIL(self->error, PINFEED_ERROR_DATA, "it is past the limit of %s",
                       pf_size_text(MAX_LABEL_FILE_BYTES).text);
    return pf_csv_begin(content.size ? content.bytes : (const uint8_t *)"", content.size,
                        &self->converted, text, self->error);
}

static pinfeed_status read_classes(opening *self) {
    pf_csv text;
    pf_csv_row row = {0};
    pinfeed_status status = load_text(self, "classes.txt", &text);
    while (status == PINFEED_OK && (status = pf_csv_next(&text, &row, self->error)) == PINFEED_OK)
        if (row.count)
            status =
                pf_names_add(&self->found.classes, pf_csv_cell(&row, 0), SIZE_MAX, self->error);
    free(row.text.data);
    if (status < 0)
        pf_error_prefix(self->error, "classes.txt");
    return status < 0 ? status : PINFEED_OK;
}

static pf_yolo_lines lines_of(const char *member) {
    size_t at = 0;
    while (member && at < PF_COUNT(members) && strcmp(member, members[at]) != 0)
        at++;
    return (pf_yolo_lines)at;
}

static size_t stem_length(const char *name) {
    return (size_t)(strrchr(name, '.') - name);
}

/* An image with no label file has no objects. */
static pinfeed_status add_image(opening *self, const char *name) {
    pf_objects *found = &self->found;
    int64_t image = (int64_t)found->file_names.count, file;
    PF_TRY(pf_names_add(&found->file_names, name, SIZE_MAX, self->error));
    if (!pf_bytes_append(&found->images, &(pf_annotated_image){image, PF_RELATIVE_SIZE},
                         sizeof(pf_annotated_image)))
        return PF_NO_MEMORY(self->error);
    PF_TRY(pf_names_intern_part(&self->stems, name, stem_length(name), &file, self->error));
    if ((size_t)file >= self->labels.texts.count)
        return PINFEED_OK;
    self->is_used[file] = true;
    name = pf_names_at(&self->labels.texts, (size_t)file);
    pf_csv text;
    pinfeed_status status = load_text(self, name, &text);
    if (status == PINFEED_OK)
        status = pf_yolo_parse(text.at, text.end, lines_of(self->input->member), image,
                               &found->objects, self->error);
    if (status != PINFEED_OK)
        pf_error_prefix(self->error, "%s", name);
    return status;
}

static void hint_labels(opening *self, const char *image) {
    int64_t file;
    char path[2 * PATH_MAX];
    if (pf_names_intern_part(&self->stems, image, stem_length(image), &file, self->error) !=
            PINFEED_OK ||
        (size_t)file >= self->labels.texts.count)
        return;
    snprintf(path, sizeof path, "%s%s", self->labels.path,
             pf_names_at(&self->labels.texts, (size_t)file));
    pf_storage_hint_load(self->input->storage, path);
}

static pinfeed_status add_images(opening *self, const pf_names *names) {
    const pf_names *texts = &self->labels.texts;
    for (size_t i = 0; i < texts->count; i++)
        PF_TRY(pf_names_add(&self->stems, pf_names_at(texts, i), stem_length(pf_names_at(texts, i)),
                            self->error));
    const char **sorted = pf_names_pointers(names);
    self->is_used = calloc(texts->count + 1, sizeof *self->is_used);
    pinfeed_status status = sorted && self->is_used ? PINFEED_OK : PF_NO_MEMORY(self->error);
    if (status == PINFEED_OK)
        qsort((void *)sorted, names->count, sizeof *sorted, pf_compare_strings);
    size_t hinted = pf_storage_hint_use(self->input->storage) == PF_HINTS_ALWAYS ? 0 : SIZE_MAX;
    for (size_t i = 0; i < names->count && status == PINFEED_OK; i++) {
        for (; hinted < names->count && hinted < i + LABELS_AHEAD; hinted++)
            hint_labels(self, sorted[hinted]);
        if ((status = pf_progress_step("reading labels", i, names->count, self->error)) ==
            PINFEED_OK)
            status = add_image(self, sorted[i]);
    }
    free((void *)sorted);
    return status;
}

static pinfeed_status check_use(const opening *self, const char *folder, pf_warnings *warnings) {
    pf_tally unused = {0};
    for (size_t i = 0; i < self->labels.texts.count; i++)
        if (!self->is_used[i])
            pf_tally_add(&unused, "", pf_names_at(&self->labels.texts, i));
    if (unused.count == self->labels.texts.count)
        return PF_FAIL(self->error, PINFEED_ERROR_DATA,
                       "no image in %s has a label file; that of NAME.jpg is NAME.txt", folder);
    if (!unused.count)
        return PINFEED_OK;
    return pf_warn(warnings, self->error,
                   "%s: %zu of the label files have no image in %s and are left out, such as %s",
                   self->input->path, unused.count, folder, unused.example);
}

/* With a FIELD, another input gives the images. */
static pinfeed_status open_folder(opening *self, pf_open_context *context, pinfeed_source **out) {
    const pf_input *input = self->input;
    const listing *images;
    write_folder(self->labels.path, input->path);
    PF_TRY(pf_storage_list(input->storage, self->labels.path, visit, &self->labels, self->error));
    if (!self->labels.texts.count)
        return PF_FAIL(self->error, PINFEED_ERROR_DATA, "it holds no .txt files of YOLO's labels");
    PF_TRY(find_images(self, &images));
    if (!images && !input->field)
        return PF_FAIL(
            self->error, PINFEED_ERROR_DATA,
            "it looks like YOLO's labels, but there are no images beside them, or where "
            "the path has \"images\" for \"labels\"; give both, as in IMAGES boxes=LABELS");
    PF_TRY(add_images(self, images ? &images->images : &self->labels.texts));
    if (images)
        PF_TRY(check_use(self, images->path, &context->warnings));
    if (self->labels.has_classes)
        PF_TRY(read_classes(self));
    return pf_objects_open(&self->found, input->field ? NULL : images->path,
                           input->field ? input->field : "boxes", input, context, out, self->error);
}

static pinfeed_status open_yolo(const pf_input *input, size_t count, pf_open_context *context,
                                pinfeed_source **out, pinfeed_error *error) {
    (void)count;
    opening self = {.input = input, .error = error};
    pinfeed_status status = open_folder(&self, context, out);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", input->path);
    listing_free(&self.labels);
    listing_free(&self.sibling);
    pf_objects_free(&self.found);
    pf_names_free(&self.stems);
    free(self.is_used);
    free(self.content.data);
    free(self.converted.data);
    return status;
}

/* Only a folder whose name or field suggests it is listed, as the folder format lists it again. */
static bool recognises(const pf_input *input) {
    if (input->file || input->member)
        return !input->file && (size_t)lines_of(input->member) < PF_COUNT(members);
    bool is_boxes = input->field && strcasestr(input->field, "box");
    if (!is_boxes && !find_labels_folder(input->path))
        return false;
    char path[PATH_MAX];
    unsigned kinds = 0;
    write_folder(path, input->path);
    /* Opening then says why it cannot be listed. */
    return pf_storage_list(input->storage, path, note_kind, &kinds, &(pinfeed_error){0}) !=
               PINFEED_OK ||
           (kinds & 1u << ENTRY_LABELS && !(kinds & (1u << ENTRY_IMAGE | 1u << ENTRY_SAMPLES)));
}

const pf_format pf_yolo_format = {
    .name = "yolo", .recognises = recognises, .open = open_yolo, .holds_images = true};
