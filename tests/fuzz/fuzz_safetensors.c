#include "harness.h"

extern const pf_format pf_safetensors_format;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_format(&pf_safetensors_format, NULL, NULL, data, size);
    fuzz_format(&pf_safetensors_format, "x", NULL, data, size);
    return 0;
}
