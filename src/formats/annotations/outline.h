/* The pixels of one object, as COCO gives them: polygons, or run lengths down the columns. */
#ifndef PF_FORMATS_ANNOTATIONS_OUTLINE_H
#define PF_FORMATS_ANNOTATIONS_OUTLINE_H

#include "base/json_walk.h"
#include "base/picture.h"

/* Takes the value of "segmentation", and appends it to `outlines` in a packed form. */
void pf_outline_read(pf_json_walk *walk, pf_bytes *outlines);

/* Says why the outline of `bytes` cannot belong to an image of that size, or gives NULL. */
const char *pf_outline_misfit(const void *outline, size_t bytes, pf_extent size);

/* Sets the object's pixels of a mask, whose elements have one or two bytes. A polygon covers the
 * pixels whose centres it holds. `scratch` has room for the outline's `bytes`. */
void pf_outline_paint(const void *outline, size_t bytes, void *mask, pf_extent size,
                      size_t element_bytes, uint16_t value, void *scratch);

#endif
