/* Patches of a plain HDF5 dataset, whose attributes say how to unpack it. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const options[] = {"patch", "2x3",           "packed_values", "unpack", "io",
                                          "read",  "memory_budget", "16M",           NULL};
    fuzz_member("a", options, data, size);
    return 0;
}
