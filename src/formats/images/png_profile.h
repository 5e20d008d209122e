/* EXIF as ImageMagick, GIMP and exiv2 put it in a PNG: hexadecimal, in a text chunk. */
#ifndef PF_IMAGES_PNG_PROFILE_H
#define PF_IMAGES_PNG_PROFILE_H

#include "base/bytes.h"

#include <pinfeed/core.h>

/* `chunk` points at the chunk's type, which `size` bytes of content follow. */
bool pf_is_png_exif_profile(const uint8_t *chunk, size_t size);
/* Leaves `exif` empty if the profile is damaged. The caller frees its data. */
pinfeed_status pf_read_png_exif_profile(const uint8_t *chunk, size_t size, pf_bytes *exif,
                                        pinfeed_error *error);

#endif
