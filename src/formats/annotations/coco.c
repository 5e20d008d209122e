/* COCO's JSON: a list of images, and the boxes and outlines of the objects in them. */
#include "base/progress.h"
#include "base/util.h"
#include "formats/annotations/objects.h"
#include "formats/annotations/outline.h"
#include "formats/file_role.h"
#include "source/fields.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Until every image is known, an object's `image` is the place of its image's id in `ids`. */
typedef struct parser {
    pf_json_walk walk;
    pf_objects found;
    pf_names ids;
    pf_bytes listed; /* for each image, the place of its id */
    pf_names category_names;
    pf_bytes category_ids; /* int64 */
    size_t boxless, shapeless;
    pinfeed_status status;
    pinfeed_error *error;
} parser;

static pf_json_walk walk_over(const uint8_t *bytes, size_t size) {
    size_t mark = PF_STARTS_WITH(bytes, size, "\xef\xbb\xbf") ? 3 : 0;
    return (pf_json_walk){.at = (const char *)bytes + mark, .end = (const char *)bytes + size};
}

/* Ends the walk after a failure. */
static void check(parser *self, pinfeed_status status) {
    if (status != PINFEED_OK && !self->walk.problem) {
        self->status = status;
        pf_json_fail(&self->walk, "");
    }
}

static void append(parser *self, pf_bytes *to, const void *bytes, size_t size) {
    check(self, pf_bytes_append(to, bytes, size) ? PINFEED_OK : PF_NO_MEMORY(self->error));
}

static int64_t read_whole(pf_json_walk *walk) {
    double number = pf_json_number(walk);
    if (number == floor(number) && fabs(number) <= 0x1p53)
        return (int64_t)number;
    pf_json_fail(walk, "there should be a whole number");
    return 0;
}

/* An id is a whole number or a text. Returns its place in `ids`. */
static int64_t read_id(parser *self) {
    pf_json_walk *walk = &self->walk;
    const char *text;
    size_t length;
    if (pf_json_peek(walk) == '"') {
        length = strlen(text = pf_json_string(walk));
    } else {
        text = walk->at;
        pf_json_number(walk);
        length = walk->problem ? 0 : (size_t)(walk->at - text);
        length -= length > 2 && !memcmp(text + length - 2, ".0", 2) ? 2 : 0;
    }
    int64_t place = -1;
    check(self, pf_names_intern_part(&self->ids, text, length, &place, self->error));
    return place;
}

static void read_file_name(parser *self) {
    if (!*pf_json_string(&self->walk))
        return;
    for (char *at = self->walk.text.data; (at = strchr(at, '\\'));) /* written on Windows */
        *at = '/';
    check(self, pf_names_add(&self->found.file_names, self->walk.text.data, SIZE_MAX, self->error));
}

static void read_image(parser *self) {
    pf_json_walk *walk = &self->walk;
    pf_annotated_image image = {0};
    size_t named = self->found.file_names.count;
    int64_t id = -1;
    for (pf_json_enter(walk, '{'); pf_json_next_key(walk);) {
        bool is_null = pf_json_peek(walk) == 'n';
        if (pf_json_text_is(walk, "id"))
            id = read_id(self);
        else if (pf_json_text_is(walk, "file_name"))
            read_file_name(self);
        else if (pf_json_text_is(walk, "width") && !is_null)
            image.size.width = read_whole(walk);
        else if (pf_json_text_is(walk, "height") && !is_null)
            image.size.height = read_whole(walk);
        else
            pf_json_skip(walk);
    }
    if (id < 0 || self->found.file_names.count != named + 1)
        pf_json_fail(walk, "the image that ends there needs an \"id\" and one \"file_name\"");
    if (pf_check_image_size(image.size, "", NULL) != PINFEED_OK)
        image.size = (pf_extent){0};
    if (self->found.has_masks && !image.size.width)
        pf_json_fail(walk, "for a mask, the image that ends there needs a \"height\" and a "
                           "\"width\" within the limits");
    if (walk->problem)
        return;
    char *end;
    image.id = strtoll(pf_names_at(&self->ids, (size_t)id), &end, 10);
    image.id = *end ? (int64_t)named : image.id;
    append(self, &self->found.images, &image, sizeof image);
    append(self, &self->listed, &id, sizeof id);
}

/* Whether there is one. */
static bool read_box(pf_json_walk *walk, float *box) {
    double numbers[4] = {0};
    size_t count = 0;
    for (pf_json_enter(walk, '['); pf_json_next_item(walk); count++)
        numbers[count % 4] = pf_json_number(walk);
    if (count && (count != 4 || numbers[2] < 0 || numbers[3] < 0))
        pf_json_fail(walk, "a \"bbox\" is x, y, and a width and a height that are not negative");
    for (size_t i = 0; i < 4; i++)
        box[i] = (float)fmax(-1e9, fmin(numbers[i] + (i < 2 ? 0 : numbers[i - 2]), 1e9));
    return count;
}

static bool read_truth(pf_json_walk *walk) {
    char first = pf_json_peek(walk);
    if (first != 't' && first != 'f' && first != 'n')
        return pf_json_number(walk) != 0;
    pf_json_skip(walk);
    return first == 't';
}

static void read_annotation(parser *self) {
    pf_json_walk *walk = &self->walk;
    pf_bytes *outlines = &self->found.outlines;
    pf_object object = {.image = -1, .label = INT64_MIN, .outline = outlines->size};
    bool has_box = false;
    for (pf_json_enter(walk, '{'); pf_json_next_key(walk);)
        if (pf_json_text_is(walk, "image_id"))
            object.image = read_id(self);
        else if (pf_json_text_is(walk, "category_id"))
            object.label = read_whole(walk);
        else if (pf_json_text_is(walk, "bbox") && pf_json_peek(walk) != 'n')
            has_box = read_box(walk, object.box);
        else if (pf_json_text_is(walk, "iscrowd"))
            object.is_crowd = read_truth(walk);
        else if (pf_json_text_is(walk, "segmentation") && self->found.has_masks)
            pf_outline_read(walk, outlines);
        else
            pf_json_skip(walk);
    if (object.image < 0 || object.label == INT64_MIN)
        pf_json_fail(walk, "the annotation that ends there needs an \"image_id\" and a "
                           "\"category_id\"; captions and panoptic segments are not read");
    if (self->found.has_masks && (object.label < 0 || object.label > PF_MAX_CLASS))
        pf_json_fail(walk, "a mask takes a \"category_id\" from 0 to 65535");
    object.outline_bytes = outlines->size - object.outline;
    self->boxless += !has_box;
    self->shapeless += self->found.has_masks && (!object.outline_bytes || !object.label);
    append(self, &self->found.objects, &object, sizeof object);
}

static void read_category(parser *self) {
    pf_json_walk *walk = &self->walk;
    size_t named = self->category_names.count;
    int64_t id = -1;
    for (pf_json_enter(walk, '{'); pf_json_next_key(walk);)
        if (pf_json_text_is(walk, "id"))
            id = read_whole(walk);
        else if (pf_json_text_is(walk, "name") && pf_json_peek(walk) == '"')
            check(self,
                  pf_names_add(&self->category_names, pf_json_string(walk), SIZE_MAX, self->error));
        else
            pf_json_skip(walk);
    for (; named < self->category_names.count; named++)
        append(self, &self->category_ids, &id, sizeof id);
}

static void read_document(parser *self, const char *start) {
    pf_json_walk *walk = &self->walk;
    for (pf_json_enter(walk, '{'); pf_json_next_key(walk);) {
        void (*read)(parser *) = pf_json_text_is(walk, "images")        ? read_image
                                 : pf_json_text_is(walk, "annotations") ? read_annotation
                                 : pf_json_text_is(walk, "categories")  ? read_category
                                                                        : NULL;
        if (!read || pf_json_peek(walk) == 'n') {
            pf_json_skip(walk);
            continue;
        }
        for (pf_json_enter(walk, '['); pf_json_next_item(walk);) {
            read(self);
            if (!walk->problem)
                check(self, pf_progress_step("reading annotations", (uint64_t)(walk->at - start),
                                             (uint64_t)(walk->end - start), self->error));
        }
    }
    if (pf_json_peek(walk) && *walk->at != 0x1a) /* DOS's end of file */
        pf_json_fail(walk, "more follows the one object that the file should hold");
}

static pinfeed_status parse(parser *self, const uint8_t *bytes, size_t size) {
    const char *start = (const char *)bytes, *line = start;
    self->walk = walk_over(bytes, size);
    read_document(self, start);
    if (self->walk.lacks_memory)
        return PF_NO_MEMORY(self->error);
    if (self->status != PINFEED_OK || !self->walk.problem)
        return self->status;
    size_t lines = 1;
    for (const char *at = start; at < self->walk.problem_at; at++)
        if (*at == '\n')
            lines++, line = at + 1;
    return PF_FAIL(self->error, PINFEED_ERROR_DATA, "line %zu, column %zu: %s", lines,
                   (size_t)(self->walk.problem_at - line) + 1, self->walk.problem);
}

/* `images` has a zero for each id. */
static pinfeed_status give_objects_to_images(parser *self, int64_t *images) {
    const int64_t *listed = self->listed.data;
    for (size_t i = 0; i < self->found.file_names.count; i++) {
        if (images[listed[i]])
            return PF_FAIL(self->error, PINFEED_ERROR_DATA,
                           "two images have the id %.100s; give each its own",
                           pf_names_at(&self->ids, (size_t)listed[i]));
        images[listed[i]] = (int64_t)i + 1;
    }
    for (size_t i = 0; i < pf_objects_count(&self->found); i++) {
        pf_object *object = (pf_object *)self->found.objects.data + i;
        const char *id = pf_names_at(&self->ids, (size_t)object->image), *problem = NULL;
        if ((object->image = images[object->image] - 1) < 0)
            problem = "\"images\" has no such image; add it, or remove its annotations";
        else if (object->outline_bytes)
            problem = pf_outline_misfit((char *)self->found.outlines.data + object->outline,
                                        object->outline_bytes,
                                        pf_objects_image(&self->found, object->image)->size);
        if (problem)
            return PF_FAIL(self->error, PINFEED_ERROR_DATA,
                           "an annotation has the image_id %.100s, but %s", id, problem);
    }
    return PINFEED_OK;
}

/* A label is the category's id, so the ids that are not used have empty names. */
static pinfeed_status name_classes(parser *self) {
    const int64_t *ids = self->category_ids.data;
    int64_t last = -1;
    for (size_t i = 0; i < self->category_names.count; i++)
        last = PF_MAX(last, ids[i]);
    if (last < 0 || last > PF_MAX_CLASS)
        return PINFEED_OK;
    const char **names = calloc((size_t)last + 1, sizeof *names);
    pinfeed_status status = names ? PINFEED_OK : PF_NO_MEMORY(self->error);
    for (size_t i = 0; names && i < self->category_names.count; i++)
        if (ids[i] >= 0)
            names[ids[i]] = pf_names_at(&self->category_names, i);
    for (int64_t id = 0; id <= last && status == PINFEED_OK; id++)
        status =
            pf_names_add(&self->found.classes, names[id] ? names[id] : "", SIZE_MAX, self->error);
    free((void *)names);
    return status;
}

static pinfeed_status read_file(parser *self, const pf_input *input, pf_warnings *warnings) {
    const uint8_t *bytes;
    void *copy;
    size_t size = pf_file_size(input->file);
    PF_TRY(pf_file_view(input->file, 0, size, &bytes, &copy, self->error));
    pinfeed_status status = parse(self, bytes, size);
    free(copy);
    PF_TRY(pf_file_check_whole(input->file, self->error));
    PF_TRY(status);
    if (!self->found.file_names.count)
        return PF_FAIL(self->error, PINFEED_ERROR_DATA,
                       "it looks like COCO's JSON, but lists no \"images\"");
    int64_t *images = calloc(self->ids.count, sizeof *images);
    status = images ? give_objects_to_images(self, images) : PF_NO_MEMORY(self->error);
    free(images);
    PF_TRY(status);
    if (self->boxless)
        PF_TRY(pf_warn(warnings, self->error,
                       "%s: %zu of its annotations have no \"bbox\", and their boxes are zeros",
                       input->path, self->boxless));
    if (self->shapeless)
        PF_TRY(pf_warn(warnings, self->error,
                       "%s: %zu of its annotations have no \"segmentation\", or the background's "
                       "category_id of 0, so the masks do not show them",
                       input->path, self->shapeless));
    return name_classes(self);
}

/* MEMBER names the images' folder. Otherwise it is the first of the usual places that holds the
 * first image, where "val2017" is the split of "instances_val2017.json". */
static pinfeed_status find_folder(const pf_input *input, const char *image, char *folder,
                                  pinfeed_error *error) {
    static const struct {
        const char *path;
        bool has_split;
    } places[] = {{"", false},   {"images/", false},   {"data/", false},      {"", true},
                  {"../", true}, {"../images/", true}, {"../images/", false}, {"../", false}};
    const char *name = pf_own_name(input->path), *bar = strrchr(name, '_');
    const char *split = bar ? bar + 1 : name;
    int own = (int)(name - input->path);
    if (input->member) {
        snprintf(folder, PATH_MAX, "%.*s%s/",
                 pf_storage_is_absolute(input->storage, input->member) ? 0 : own, input->path,
                 input->member);
        return PINFEED_OK;
    }
    for (size_t i = 0; i < PF_COUNT(places); i++) {
        char path[2 * PATH_MAX];
        pinfeed_path_info info;
        snprintf(folder, PATH_MAX, "%.*s%s%.*s%s", own, input->path, places[i].path,
                 places[i].has_split ? (int)strcspn(split, ".") : 0, split,
                 places[i].has_split ? "/" : "");
        snprintf(path, sizeof path, "%s%s", folder, image);
        if (pf_storage_is_absolute(input->storage, image))
            return PINFEED_OK;
        pinfeed_status status = pf_storage_stat(input->storage, path, &info, error);
        if (status != PINFEED_ERROR_DATA)
            return status;
    }
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "its first image, %.200s, is in none of the usual places; add the images' "
                   "folder, from the file's own, as in %s:../pictures",
                   image, name);
}

static pinfeed_status open_coco(const pf_input *input, size_t count, pf_open_context *context,
                                pinfeed_source **out, pinfeed_error *error) {
    (void)count;
    parser self = {
        .found = {.has_ids = true,
                  .has_masks = pf_role_of(context->settings, "mask") == PINFEED_ROLE_MASK},
        .error = error};
    char folder[PATH_MAX];
    pinfeed_status status = read_file(&self, input, &context->warnings);
    if (status == PINFEED_OK)
        status = find_folder(input, pf_names_at(&self.found.file_names, 0), folder, error);
    if (status == PINFEED_OK)
        status = pf_objects_open(&self.found, folder, "boxes", input, context, out, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s", input->path);
    pf_objects_free(&self.found);
    pf_names_free(&self.ids);
    pf_names_free(&self.category_names);
    free(self.listed.data);
    free(self.category_ids.data);
    free(self.walk.text.data);
    return status;
}

/* One object with such a list of objects. A row of JSON Lines has more rows after it. */
static bool recognises(const pf_input *input) {
    char key[4096]; /* holds any, so that recognising needs no memory */
    pf_json_walk walk = walk_over(input->head, PF_MIN(input->head_size, sizeof key));
    walk.text = (pf_bytes){.data = key, .capacity = sizeof key};
    bool has_list = false;
    for (pf_json_enter(&walk, '{'); pf_json_next_key(&walk);) {
        const char *value = (pf_json_peek(&walk), walk.at);
        bool is_info = pf_json_text_is(&walk, "info");
        if (pf_json_text_is(&walk, "images") || pf_json_text_is(&walk, "annotations") ||
            pf_json_text_is(&walk, "categories") || pf_json_text_is(&walk, "licenses")) {
            pf_json_walk list = {.at = value, .end = walk.end};
            pf_json_enter(&list, '[');
            has_list |= pf_json_peek(&list) == '{';
        }
        pf_json_skip(&walk);
        has_list |= is_info && walk.at == walk.end;
    }
    return has_list && pf_json_peek(&walk) != '{';
}

const pf_format pf_coco_format = {
    .name = "coco", .recognises = recognises, .open = open_coco, .holds_images = true};
