/* What a codec from bytes to pixels provides. NAME.c defines pf_NAME_codec. */
#ifndef PF_CODEC_IMAGE_CODEC_H
#define PF_CODEC_IMAGE_CODEC_H

#include "base/bytes.h"
#include "base/error.h"
#include "base/picture.h"

#include <pinfeed/options.h>

/* What an image may hold that its decoded pixels do not. */
enum {
    PF_IMAGE_IS_DEEP = 1,     /* unsigned samples of 9 to 16 bits */
    PF_IMAGE_IS_CLIPPED = 2,  /* signed, real or 32-bit samples */
    PF_IMAGE_HAS_FRAMES = 4,  /* after the first; part of a file may not show this */
    PF_IMAGE_HAS_PALETTE = 8, /* only a PNG's header tells these two */
    PF_IMAGE_IS_GREY = 16,
    PF_IMAGE_IS_LOSSY = 32 /* a JPEG */
};

typedef struct pf_image_header {
    size_t codec; /* its place in the table */
    pf_extent stored;
    bool reducible;      /* it can be decoded at 1/2, 1/4 and 1/8 of its size */
    uint8_t traits;      /* PF_IMAGE_ flags */
    uint8_t orientation; /* as in EXIF; 1 if there is none */
    int64_t exif, xmp;   /* the orientation that each kind of metadata gives, or -1 */
} pf_image_header;

typedef struct pf_decode_job {
    pf_encoded file;
    pf_image_header header;
    uint8_t reduction; /* 1, unless the image is reducible */
    pf_rect wanted;    /* in reduced pixels */
    bool known_sound;  /* this file has decoded before, so stop after the last wanted row */
    bool
        wide; /* give uint16 pixels, with the stored values of samples that have more than 8 bits */
    /* Give a palette's indices, and greys of few bits unscaled. A codec may then give one channel,
     * and pf_image_decode() always does. */
    bool as_classes;
    const pinfeed_settings *settings; /* of the codecs' own options */
    pf_encoded index;                 /* that index() made of these very bytes; or empty */
} pf_decode_job;

/* All that decoding one region takes, as plain data that may be copied to a multiple of 16. */
typedef struct pf_packet {
    const void *bytes;
    size_t size;       /* 0 for none */
    size_t work_bytes; /* that decoding it needs, beside the pixels */
    uint32_t parts;    /* that can be decoded side by side */
} pf_packet;

/* One thread's memory. */
typedef struct pf_codec_scratch {
    pf_bytes pixels;
    pf_arena arena; /* emptied before each image */
    void *state;    /* the codec's own; NULL until it sets that */
} pf_codec_scratch;

typedef struct pf_image_codec {
    const char *name;
    /* ".jpg.jpeg": the files that a folder, list or shard takes for images. Saved state stands for
     * the samples that these select, so they are frozen. */
    const char *extensions;
    const char *rare_extensions; /* or NULL; see pf_has_rare_image_extension() */
    const char *package;         /* what a build needs in order to have decode() */
    const pinfeed_option *options;
    size_t option_count;
    bool (*recognises)(const uint8_t *bytes, size_t size);
    /* Needs no library. Sets `stored` and checks it with pf_check_image_size(), and sets `exif`
     * and `xmp` unless it may ignore them. PINFEED_END asks for more of a file that is not whole.
     */
    pinfeed_status (*read_header)(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                  pinfeed_error *error);
    /* Gives RGB pixels of pf_decoded_type() as they are stored, in the scratch or the file. They
     * cover at least the wanted part, which has the same values as in a whole decode. */
    pinfeed_status (*decode)(pf_codec_scratch *scratch, const pf_decode_job *job,
                             pf_picture *picture, pinfeed_error *error);
    void (*free_state)(void *state); /* optional */

    /* Optional group, for a codec that can begin in the middle of a file once it has read all of
     * it. What each gives lies in the scratch.
     *
     * index() makes up to `room` bytes, or none. A file with an index is sound, and the index
     * changes no pixel of decode()'s. pack() cuts out the job's region, or declines. unpack() gives
     * exactly that region, and a device can do the same (pipeline/decode.cl). */
    pinfeed_status (*index)(pf_codec_scratch *scratch, const pf_encoded *file, size_t room,
                            pf_encoded *index, pinfeed_error *error);
    pinfeed_status (*pack)(pf_codec_scratch *scratch, const pf_decode_job *job, pf_packet *packet,
                           pinfeed_error *error);
    pinfeed_status (*unpack)(pf_codec_scratch *scratch, const void *packet, pf_picture *picture,
                             pinfeed_error *error);
} pf_image_codec;

static inline bool pf_has_wide_samples(const pf_image_header *header) {
    return header->traits & (PF_IMAGE_IS_DEEP | PF_IMAGE_IS_CLIPPED);
}

/* A codec gives an 8-bit image as it is, even for a wide job. */
static inline pf_pixel_type pf_decoded_type(const pf_decode_job *job) {
    return job->wide && pf_has_wide_samples(&job->header) ? PF_WIDE_RGB_PIXELS : PF_RGB_PIXELS;
}

static inline pinfeed_status pf_truncated(const char *name, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA, "the %s is truncated; fetch it again", name);
}

/* For read_header(), when the bytes end too soon. */
static inline pinfeed_status pf_header_ran_out(const pf_encoded *file, const char *name,
                                               pinfeed_error *error) {
    return file->whole ? pf_truncated(name, error) : PINFEED_END;
}

/* For metadata that may follow the pixels. It cannot change the upright size of a square. */
static inline bool pf_header_needs_the_rest(const pf_encoded *file, const pf_image_header *header) {
    return !file->whole && header->stored.width != header->stored.height;
}

#endif
