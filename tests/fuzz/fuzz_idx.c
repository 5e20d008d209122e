#include "harness.h"

extern const pf_format pf_idx_format;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_format(&pf_idx_format, NULL, NULL, data, size);
    return 0;
}
