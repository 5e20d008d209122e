/* The stage for encoded images: it decodes what the ops keep of each, and may cache the result. */
#ifndef PF_PIPELINE_IMAGE_STAGE_H
#define PF_PIPELINE_IMAGE_STAGE_H

#include "pipeline/stage.h"

typedef struct pf_decoding {
    pf_extent max_size; /* or 0x0: unless the ops fix the size, every header is then read */
    bool ignores_exif;
    pinfeed_dtype dtype; /* UINT16; or UINT8, as is AUTO, which warns if bits are lost */
    bool as_pillow;      /* refuses the images that Pillow decodes differently */
    bool as_classes;     /* of a mask, which has one view with no ops, and no maximum size */
    bool caches;
    bool skips_bad_images;
    const pinfeed_settings *settings; /* from which the codecs' own options are copied */
} pf_decoding;

/* `field` is encoded, and `source` is not empty. It may empty `views`. */
pinfeed_status pf_image_stage_create(pinfeed_source *source, size_t field, pf_views *views,
                                     const pf_decoding *decoding, pinfeed_source **out,
                                     pinfeed_error *error);

#endif
