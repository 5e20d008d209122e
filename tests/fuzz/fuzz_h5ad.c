/* A whole AnnData file: its groups, links and attributes, and the arrays that they lead to. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pinfeed_cell_options cells = {.struct_size = sizeof cells,
                                  .obs = (const char *[]){"c"},
                                  .obs_count = 1,
                                  .obsm = (const char *[]){"m"},
                                  .obsm_count = 1};
    fuzz_file(PINFEED_SOURCE_OPTIONS(.io = PINFEED_IO_READ, .cells = &cells), data, size);
    return 0;
}
