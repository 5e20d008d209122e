#include "harness.h"

#include "formats/images/images.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 512, CHECKSUM_AT = 148, MAGIC_AT = 257 };

/* Mutations would otherwise stop at the checksum. */
static void mend_checksums(uint8_t *bytes, size_t size) {
    for (uint8_t *block = bytes; block + BLOCK <= bytes + size; block += BLOCK) {
        if (memcmp(block + MAGIC_AT, "ustar", 5) != 0)
            continue;
        memset(block + CHECKSUM_AT, ' ', 8);
        unsigned sum = 0;
        for (size_t i = 0; i < BLOCK; i++)
            sum += block[i];
        snprintf((char *)block + CHECKSUM_AT, 8, "%06o", sum);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *copy = size ? malloc(size) : NULL;
    if (!copy)
        return 0;
    mend_checksums(memcpy(copy, data, size), size);
    /* The bound keeps a header from asking for a huge picture. */
    pf_open_context context = {.images = {.max_height = 64, .max_width = 64}};
    fuzz_format(&pf_tar_format, NULL, &context, copy, size);
    fuzz_format(&pf_tar_format, "npy", &context, copy, size);
    free(copy);
    return 0;
}
