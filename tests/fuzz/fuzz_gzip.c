/* Inflating, recognising and reading with pread(), as a whole; and counting, against inflating. */
#include "harness.h"

#include "container/gzip_size.h"
#include "container/inflate.h"

#include <stdlib.h>

static void compare_count(const uint8_t *data, size_t size) {
    uint64_t budget = 1 << 24, counted = 0;
    bool sound = pf_gzip_add_size(data, size, budget, &counted);
    pf_file *packed, *inflated;
    if (pf_file_borrow("input", data, size, &packed, NULL) != PINFEED_OK)
        return;
    if (sound && pf_file_gunzip(packed, 0, &budget, &inflated, NULL) == PINFEED_OK) {
        if (pf_file_size(inflated) != counted)
            abort();
        pf_file_release(inflated);
    }
    pf_file_release(packed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (pf_is_gzip(data, size)) {
        fuzz_file(NULL, data, size);
        compare_count(data, size);
    }
    return 0;
}
