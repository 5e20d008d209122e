#include "formats/annotations/objects.h"

#include "base/random.h"
#include "base/util.h"
#include "formats/annotations/outline.h"
#include "formats/file_role.h"
#include "formats/image_files.h"
#include "source/combine.h"
#include "source/fields.h"

#include <stdlib.h>

enum { BOXES, LABELS, IS_CROWD, IMAGE_ID, MASK, FIELDS };

typedef struct objects_source {
    pinfeed_source base;
    pinfeed_field fields[FIELDS];
    pf_objects all;
    size_t *starts; /* in `order`, for each image and for the end */
    size_t *order;  /* of the objects, by image and then as they came */
} objects_source;

void pf_objects_free(pf_objects *objects) {
    free(objects->images.data);
    pf_names_free(&objects->file_names);
    free(objects->objects.data);
    free(objects->outlines.data);
    pf_names_free(&objects->classes);
}

static const pf_object *object_at(const objects_source *self, size_t place) {
    return (const pf_object *)self->all.objects.data + self->order[place];
}

static void put_property(const objects_source *self, size_t field, const pf_sample *sample,
                         pf_sink *sink) {
    static const size_t offsets[] = {offsetof(pf_object, box), offsetof(pf_object, label),
                                     offsetof(pf_object, is_crowd)};
    size_t first = self->starts[sample->index], end = self->starts[sample->index + 1];
    size_t bytes = pf_row_bytes(&self->fields[field], 1, 0);
    char *out = sink->open(sink, sample->row, (uint32_t)(end - first), 0);
    for (size_t i = first; i < end; i++, out += bytes)
        memcpy(out, (const char *)object_at(self, i) + offsets[field], bytes);
    if (sink->trail)
        sink->trail->size = pf_objects_image(&self->all, sample->index)->size;
    sink->close(sink, sample->row);
}

/* Where objects overlap, the later one shows. */
static void put_mask(const objects_source *self, const pf_sample *sample, pf_sink *sink,
                     void *scratch) {
    const pinfeed_field *field = &self->fields[MASK];
    pf_extent size = pf_objects_image(&self->all, sample->index)->size;
    uint32_t height = (uint32_t)size.height, width = (uint32_t)size.width;
    void *mask = sink->open(sink, sample->row, height, width);
    memset(mask, 0, pf_row_bytes(field, height, width));
    for (size_t i = self->starts[sample->index]; i < self->starts[sample->index + 1]; i++) {
        const pf_object *object = object_at(self, i);
        if (object->outline_bytes)
            pf_outline_paint((const char *)self->all.outlines.data + object->outline,
                             object->outline_bytes, mask, size, pinfeed_dtype_size(field->dtype),
                             (uint16_t)object->label, scratch);
    }
    sink->close(sink, sample->row);
}

static pinfeed_status read_samples(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    const objects_source *self = (const objects_source *)source;
    for (const pf_sample *one = request->samples; one < request->samples + request->count; one++) {
        PF_TRY(pf_check_stop(request->context, error));
        for (size_t field = 0; field < source->field_count; field++) {
            pf_sink *sink = request->sinks[field];
            if (sink && field == MASK)
                put_mask(self, one, sink, reader);
            else if (sink && field == IMAGE_ID)
                sink->put(sink, one->row, &pf_objects_image(&self->all, one->index)->id);
            else if (sink)
                put_property(self, field, one, sink);
        }
    }
    return PINFEED_OK;
}

static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    (void)error;
    const objects_source *self = (const objects_source *)source;
    *hash = pf_derive(*hash, (uint64_t)source->length);
    for (size_t i = 0; i < pf_objects_count(&self->all); i++)
        *hash = pf_hash_bytes(*hash, object_at(self, i), offsetof(pf_object, outline));
    return PINFEED_OK;
}

static bool name_sample(pinfeed_source *source, int64_t index, pf_bytes *name) {
    const char *file = pf_names_at(&((objects_source *)source)->all.file_names, (size_t)index);
    const char *dot = strrchr(pf_own_name(file), '.');
    name->size = 0;
    return pf_bytes_reserve(name, 1) &&
           pf_bytes_append(name, file, dot ? (size_t)(dot - file) : strlen(file));
}

static uint64_t held_bytes(pinfeed_source *source) {
    const pf_objects *all = &((objects_source *)source)->all;
    return all->objects.size + all->outlines.size;
}

static void destroy(pinfeed_source *source) {
    objects_source *self = (objects_source *)source;
    pf_objects_free(&self->all);
    free((void *)self->fields[BOXES].name);
    free((void *)self->fields[LABELS].class_names);
    free(self->starts);
    free(self->order);
    free(self);
}

static const pf_source_ops objects_ops = {.destroy = destroy,
                                          .read = read_samples,
                                          .fingerprint = fingerprint,
                                          .name_sample = name_sample,
                                          .held_bytes = held_bytes};

/* Returns the most objects in any image. */
static int64_t sort_by_image(objects_source *self) {
    const pf_object *objects = self->all.objects.data;
    size_t count = pf_objects_count(&self->all), most = 0;
    for (size_t i = 0; i < count; i++) {
        self->starts[objects[i].image]++;
        most = PF_MAX(most, self->starts[objects[i].image]);
    }
    for (int64_t image = 1; image <= self->base.length; image++)
        self->starts[image] += self->starts[image - 1];
    for (size_t i = count; i--;)
        self->order[--self->starts[objects[i].image]] = i;
    return (int64_t)most;
}

static void describe_masks(objects_source *self) {
    pinfeed_field *field = &self->fields[MASK];
    *field = self->fields[LABELS];
    field->name = "mask";
    field->kind = PINFEED_FIELD_RAGGED;
    field->dtype = PINFEED_UINT8;
    field->ndim = 2;
    field->shape[0] = 0;
    for (int64_t i = 0; i < self->base.length; i++) {
        field->shape[0] = PF_MAX(field->shape[0], pf_objects_image(&self->all, i)->size.height);
        field->shape[1] = PF_MAX(field->shape[1], pf_objects_image(&self->all, i)->size.width);
    }
    for (size_t i = 0; i < pf_objects_count(&self->all); i++) {
        field->dtype = object_at(self, i)->label > UINT8_MAX ? PINFEED_UINT16 : field->dtype;
        self->base.reader_bytes =
            PF_MAX(self->base.reader_bytes, object_at(self, i)->outline_bytes);
    }
    self->base.field_count = FIELDS;
    self->base.traits.costly_samples = true;
}

static pinfeed_status describe(objects_source *self, const char *boxes, pinfeed_error *error) {
    const pf_names *classes = &self->all.classes;
    pinfeed_field *fields = self->fields;
    self->base.length = (int64_t)self->all.file_names.count;
    self->starts = calloc((size_t)self->base.length + 1, sizeof *self->starts);
    self->order = calloc(pf_objects_count(&self->all) + 1, sizeof *self->order);
    if (!self->starts || !self->order)
        return PF_NO_MEMORY(error);
    int64_t most = sort_by_image(self);
    for (size_t field = BOXES; field <= IS_CROWD; field++)
        fields[field] = PINFEED_FIELD(.kind = PINFEED_FIELD_SEQUENCE, .ndim = 1, .shape = {most});
    fields[BOXES].name = strdup(boxes);
    fields[BOXES].dtype = PINFEED_FLOAT32;
    fields[BOXES].shape[fields[BOXES].ndim++] = 4;
    fields[BOXES].role = PINFEED_ROLE_BOXES;
    fields[LABELS].name = "labels";
    fields[LABELS].dtype = PINFEED_INT64;
    fields[LABELS].class_names = classes->count ? pf_names_pointers(classes) : NULL;
    fields[LABELS].class_count = classes->count;
    fields[IS_CROWD].name = "iscrowd";
    fields[IS_CROWD].dtype = PINFEED_BOOL;
    fields[IMAGE_ID] = PINFEED_FIELD(.name = "image_id", .dtype = PINFEED_INT64);
    if (!fields[BOXES].name || (classes->count && !fields[LABELS].class_names))
        return PF_NO_MEMORY(error);
    self->base.fields = fields;
    self->base.field_count = self->all.has_ids ? IMAGE_ID + 1 : LABELS + 1;
    if (self->all.has_masks)
        describe_masks(self);
    for (size_t field = BOXES + 1; field < self->base.field_count; field++)
        if (!strcmp(fields[field].name, boxes))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the boxes and another field are both called \"%s\"; write boxes=PATH",
                           boxes);
    return PINFEED_OK;
}

/* An input that brings its lister what to list. */
typedef struct listing {
    pf_input input;
    const char *folder;
    const pf_names *names;
} listing;

static pinfeed_status list_images(pf_image_files *files, const pf_input *input,
                                  pf_open_context *context, pinfeed_error *error) {
    (void)context;
    const listing *self = (const listing *)input;
    for (size_t i = 0; i < self->names->count; i++) {
        const char *name = pf_names_at(self->names, i);
        PF_TRY(pf_image_files_add(files,
                                  pf_storage_is_absolute(input->storage, name) ? "" : self->folder,
                                  name, (pf_label){0}, error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_objects_open(pf_objects *objects, const char *folder, const char *boxes,
                               const pf_input *input, pf_open_context *context,
                               pinfeed_source **out, pinfeed_error *error) {
    objects_source *self = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->base, &objects_ops, input->format->name);
    self->all = *objects;
    *objects = (pf_objects){0};
    context->budget_left -= PF_MIN(context->budget_left, held_bytes(&self->base));
    pinfeed_status status = describe(self, boxes, error);
    if (status != PINFEED_OK || !folder)
        return pf_source_finish(&self->base, status, out);
    listing images = {*input, folder, &self->all.file_names};
    pinfeed_source *parts[] = {NULL, &self->base};
    status = pf_image_files_open(list_images, true, &images.input, 1, context, &parts[0], error);
    if (status == PINFEED_OK)
        status = pf_source_join(parts, NULL, PF_COUNT(parts), out, error);
    pinfeed_source_release(parts[0]);
    pinfeed_source_release(parts[1]);
    return status;
}
