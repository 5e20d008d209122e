/* Inflating, recognising and reading with pread(), as a whole; and counting, against inflating. */
#include "harness.h"

#include "codec/inflate.h"

#include <stdlib.h>

enum { LIMIT = 1 << 24 };

static void compare_count(pf_deflated data) {
    size_t counted = LIMIT;
    pf_inflater *inflater = NULL;
    pf_bytes inflated = {0};
    if (pf_inflate_start(data, NULL, &counted) == PINFEED_OK &&
        pf_inflate_unsized(&inflater, data, pf_gzip_claim(data), LIMIT, &inflated) == PINFEED_OK &&
        inflated.size != counted)
        abort();
    free(inflated.data);
    pf_inflater_destroy(inflater);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (pf_is_gzip(data, size)) {
        fuzz_file(NULL, data, size);
        compare_count((pf_deflated){PF_GZIP, data, size});
    }
    return 0;
}
