#include "formats/images/gunzip.h"

#include "base/error.h"
#include "container/gzip_size.h"

#ifdef PF_HAVE_DEFLATE

#include <libdeflate.h>
#include <string.h>

pinfeed_status pf_gunzip_member(void **inflater, const uint8_t *packed, size_t size, pf_bytes *out,
                                pinfeed_error *error) {
    enum { SMALLEST_GZIP = 18, BEST_RATIO = 1032 };
    uint32_t claimed = 0;
    if (size >= SMALLEST_GZIP)
        memcpy(&claimed, packed + size - sizeof claimed, sizeof claimed);
    bool plausible = size >= SMALLEST_GZIP && claimed / BEST_RATIO <= size;
    if (plausible && claimed > PF_MAX_INFLATED_MEMBER)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it inflates to %s, past the limit of %s; store it without gzip",
                       pf_size_text(claimed).text, pf_size_text(PF_MAX_INFLATED_MEMBER).text);
    if (plausible && !pf_gzip_claim_is_cheap(claimed, size)) {
        uint64_t counted = 0;
        plausible = pf_gzip_add_size(packed, size, claimed, &counted) && counted == claimed;
    }
    if (!*inflater)
        *inflater = libdeflate_alloc_decompressor();
    if (!*inflater || (plausible && !pf_bytes_reserve(out, claimed)))
        return PF_NO_MEMORY(error);
    size_t used = 0;
    if (!plausible ||
        libdeflate_gzip_decompress_ex(*inflater, packed, size, out->data, claimed, &used, NULL) ||
        used != size)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the gzip data is damaged or truncated; fetch it again");
    out->size = claimed;
    return PINFEED_OK;
}

void pf_inflater_destroy(void *inflater) {
    if (inflater)
        libdeflate_free_decompressor(inflater);
}

#else

pinfeed_status pf_gunzip_member(void **inflater, const uint8_t *packed, size_t size, pf_bytes *out,
                                pinfeed_error *error) {
    (void)inflater, (void)packed, (void)size, (void)out;
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "this build cannot inflate gzip; install libdeflate (libdeflate-dev) and build "
                   "pinfeed again");
}

void pf_inflater_destroy(void *inflater) {
    (void)inflater;
}

#endif
