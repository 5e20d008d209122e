/* Inflating, recognising and reading with pread(), as a whole. */
#include "harness.h"

#include "source/inflate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (pf_is_gzip(data, size))
        fuzz_file(NULL, data, size);
    return 0;
}
