#include "formats/images/store.h"

#include "base/error.h"
#include "base/random.h"
#include "base/util.h"

#include <stdlib.h>

enum { FINGERPRINT_IMAGES = 16, FINGERPRINT_BYTES = 4096 };

void pf_load_scratch_free(pf_load_scratch *scratch) {
    free(scratch->bytes.data);
    free(scratch->packed.data);
    pf_inflater_destroy(scratch->inflater);
}

pinfeed_status pf_store_read_header(pf_store *store, int64_t index, bool ignore_exif,
                                    pf_load_scratch *scratch, pf_image_header *header,
                                    pinfeed_error *error) {
    static const size_t attempts[] = {4 * PF_KIB, 128 * PF_KIB, PF_WHOLE_FILE};
    pinfeed_status status = PINFEED_END;
    for (size_t i = 0; i < PF_COUNT(attempts) && status == PINFEED_END; i++) {
        pf_encoded file;
        PF_TRY(store->load(store, index, attempts[i], scratch, &file, error));
        status = pf_image_read_header(&file, ignore_exif, header, error);
    }
    return status;
}

pinfeed_status pf_store_fingerprint_images(pf_store *store, uint64_t *hash, pinfeed_error *error) {
    int64_t length = store->source.length, count = PF_MIN(length, FINGERPRINT_IMAGES);
    pf_load_scratch scratch = {0};
    pinfeed_status status = PINFEED_OK;
    for (int64_t i = 0; i < count && status == PINFEED_OK; i++) {
        int64_t index = i * length / count;
        pf_encoded file;
        status = store->load(store, index, FINGERPRINT_BYTES, &scratch, &file, error);
        if (status == PINFEED_OK)
            *hash = pf_hash_bytes(*hash, file.bytes, PF_MIN(file.size, FINGERPRINT_BYTES));
        else if (status == PINFEED_ERROR_DATA)
            status = PINFEED_OK; /* a missing file is reported, or skipped, when its turn comes */
        else
            store->blame(store, index, error);
    }
    pf_load_scratch_free(&scratch);
    return status;
}
