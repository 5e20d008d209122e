/* What a codec from bytes to pixels provides. NAME.c defines pf_NAME_codec. */
#ifndef PF_CODEC_IMAGE_CODEC_H
#define PF_CODEC_IMAGE_CODEC_H

#include "base/bytes.h"
#include "base/error.h"
#include "base/picture.h"

#include <pinfeed/options.h>

typedef struct pf_image_header {
    size_t codec; /* its place in the table */
    pf_extent stored;
    bool reducible;      /* it can be decoded at 1/2, 1/4 and 1/8 of its size */
    uint8_t orientation; /* as in EXIF; 1 if there is none */
    int64_t exif, xmp;   /* the orientation that each kind of metadata gives, or -1 */
} pf_image_header;

typedef struct pf_decode_job {
    pf_encoded file;
    pf_image_header header;
    uint8_t reduction; /* 1, unless the image is reducible */
    pf_rect wanted;    /* in reduced pixels */
    bool known_sound;  /* this file has decoded before, so stop after the last wanted row */
    const pinfeed_settings *settings; /* of the codecs' own options */
} pf_decode_job;

/* One thread's memory. */
typedef struct pf_codec_scratch {
    pf_bytes pixels;
    pf_arena arena; /* emptied before each image */
    void *state;    /* the codec's own; NULL until it sets that */
} pf_codec_scratch;

typedef struct pf_image_codec {
    const char *name;
    const char
        *extensions;     /* ".jpg.jpeg": the files that a folder, list or shard takes for images */
    const char *package; /* what a build needs in order to have decode() */
    const pinfeed_option *options;
    size_t option_count;
    bool (*recognises)(const uint8_t *bytes, size_t size);
    /* Needs no library. Sets `stored` and checks it with pf_check_image_size(), and sets `exif`
     * and `xmp` unless it may ignore them. PINFEED_END asks for more of a file that is not whole.
     */
    pinfeed_status (*read_header)(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                  pinfeed_error *error);
    /* Gives RGB pixels as they are stored, in the scratch. They cover at least the wanted part,
     * which has the same values as in a whole decode. */
    pinfeed_status (*decode)(pf_codec_scratch *scratch, const pf_decode_job *job,
                             pf_picture *picture, pinfeed_error *error);
    void (*free_state)(void *state); /* optional */
} pf_image_codec;

/* For read_header(), when the bytes end too soon. */
static inline pinfeed_status pf_header_ran_out(const pf_encoded *file, const char *name,
                                               pinfeed_error *error) {
    if (!file->whole)
        return PINFEED_END;
    return PF_FAIL(error, PINFEED_ERROR_DATA, "the %s is truncated; fetch it again", name);
}

/* For metadata that may follow the pixels. It cannot change the upright size of a square. */
static inline bool pf_header_needs_the_rest(const pf_encoded *file, const pf_image_header *header) {
    return !file->whole && header->stored.width != header->stored.height;
}

#endif
