/* The formats that hold images. */
#ifndef PF_IMAGES_IMAGES_H
#define PF_IMAGES_IMAGES_H

#include "formats/format.h"

extern const pf_format pf_folder_format;
extern const pf_format pf_image_file_format;
extern const pf_format pf_tar_format;
extern const pf_format pf_list_format; /* plain text has no signature, so try it last */

#endif
