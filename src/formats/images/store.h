/* A store is a source that also holds an encoded image for each sample. Its own fields are those
 * beside the image, such as the label; it may have none. */
#ifndef PF_IMAGES_STORE_H
#define PF_IMAGES_STORE_H

#include "codec/inflate.h"
#include "formats/images/header.h"
#include "source/source.h"

#define PF_WHOLE_FILE SIZE_MAX

/* One thread's memory for loading. It starts zeroed. */
typedef struct pf_load_scratch {
    pf_bytes bytes;
    pf_bytes packed;
    pf_inflater *inflater;
} pf_load_scratch;

void pf_load_scratch_free(pf_load_scratch *scratch);

typedef struct pf_store pf_store;

struct pf_store {
    pinfeed_source source; /* its read_ahead covers the images too */
    /* Gives the image's first `enough` bytes or more, until the scratch is used again. */
    pinfeed_status (*load)(pf_store *store, int64_t index, size_t enough, pf_load_scratch *scratch,
                           pf_encoded *file, pinfeed_error *error);
    /* Optional. Fails if the bytes that `load` gave may have been lost before they were used. */
    pinfeed_status (*check_whole)(pf_store *store, int64_t index, pinfeed_error *error);
    /* Prefixes an error with the image's path. */
    void (*blame)(pf_store *store, int64_t index, pinfeed_error *error);
};

/* Loads as little as it takes to read the header. The error does not name the image. */
pinfeed_status pf_store_read_header(pf_store *store, int64_t index, bool ignore_exif,
                                    pf_load_scratch *scratch, pf_image_header *header,
                                    pinfeed_error *error);

/* Whether a failure is the fault of one image, and not of the process or the build. */
static inline bool pf_is_bad_image(pinfeed_status status) {
    return status == PINFEED_ERROR_DATA || status == PINFEED_ERROR_IO;
}

/* Folds the starts of a few images into *hash. */
pinfeed_status pf_store_fingerprint_images(pf_store *store, uint64_t *hash, pinfeed_error *error);

#endif
