/* The objects in some images, as a source with a sequence for each of their properties. */
#ifndef PF_FORMATS_ANNOTATIONS_OBJECTS_H
#define PF_FORMATS_ANNOTATIONS_OBJECTS_H

#include "base/names.h"
#include "formats/format.h"

enum { PF_MAX_CLASS = 65535 }; /* that can have a name, or be in a mask */

typedef struct pf_object {
    int64_t image; /* its place in `images` */
    int64_t label;
    float box[4];   /* x1, y1, x2, y2 */
    size_t outline; /* in `outlines` */
    size_t outline_bytes;
    bool is_crowd;
} pf_object;

typedef struct pf_annotated_image {
    int64_t id;
    pf_extent size; /* that its boxes refer to, as a trail has it; 0x0 if it is not known */
} pf_annotated_image;

/* What a parser collects. It starts zeroed. */
typedef struct pf_objects {
    pf_bytes images;     /* pf_annotated_image */
    pf_names file_names; /* of those */
    pf_bytes objects;    /* pf_object, in any order of images */
    pf_bytes outlines;
    pf_names classes; /* by label; or none */
    bool has_ids;     /* adds the fields image_id and iscrowd */
    bool has_masks;   /* adds the field mask; every size is then known, and every outline fits */
} pf_objects;

void pf_objects_free(pf_objects *objects);

static inline size_t pf_objects_count(const pf_objects *objects) {
    return objects->objects.size / sizeof(pf_object);
}

static inline pf_annotated_image *pf_objects_image(const pf_objects *objects, int64_t index) {
    return (pf_annotated_image *)objects->images.data + index;
}

/* Gives the fields boxes and labels, and before them the field image, unless `folder` is NULL.
 * That ends in a slash or is empty. `boxes` names the first. It may empty `objects`. */
pinfeed_status pf_objects_open(pf_objects *objects, const char *folder, const char *boxes,
                               const pf_input *input, pf_open_context *context,
                               pinfeed_source **out, pinfeed_error *error);

#endif
