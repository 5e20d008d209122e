/* What an image is, from its first bytes and without a codec. */
#ifndef PF_IMAGES_HEADER_H
#define PF_IMAGES_HEADER_H

#include "base/picture.h"

#include <pinfeed/core.h>

#define PF_MAX_IMAGE_PIXELS ((int64_t)250000000)
#define PF_MAX_IMAGE_SIDE ((int64_t)1000000)
#define PF_MAX_ENCODED_BYTES ((size_t)1 << 31)

typedef enum pf_image_type { PF_IMAGE_JPEG, PF_IMAGE_PNG, PF_IMAGE_WEBP } pf_image_type;

typedef struct pf_image_header {
    pf_image_type type;
    pf_extent stored;
    uint8_t orientation; /* as in EXIF; 1 if there is none */
    bool lossy_jpeg;     /* it can be decoded in part, and at a reduced scale */
} pf_image_header;

typedef struct pf_encoded {
    const uint8_t *bytes;
    size_t size;
    bool whole; /* or only the start of the file */
} pf_encoded;

/* "JPEG", "BMP" and so on, decodable or not; NULL if it is no known image. */
const char *pf_image_type_name(const uint8_t *bytes, size_t size);

/* Whether a name ends in one of the extensions that torchvision's ImageFolder counts. */
bool pf_has_image_extension(const char *name, size_t length);

/* Also checks the limits. PINFEED_END asks for more of a file that is not whole. From part of a
 * file the upright size is right, but the orientation of a square image may not be. */
pinfeed_status pf_image_read_header(const pf_encoded *file, bool ignore_exif,
                                    pf_image_header *header, pinfeed_error *error);

/* `what` completes "... is W x H pixels". */
pinfeed_status pf_image_check_size(pf_extent size, const char *what, pinfeed_error *error);

#endif
