/* An image's orientation, from its metadata. Each gives -1 if that has none, or is damaged. */
#ifndef PF_CODEC_ORIENTATION_H
#define PF_CODEC_ORIENTATION_H

#include "base/bytes.h"

int64_t pf_exif_orientation(const uint8_t *tiff, size_t size);
int64_t pf_xmp_orientation(const uint8_t *text, size_t size);

#endif
