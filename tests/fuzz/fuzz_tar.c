#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const pf_format pf_shards_format;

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
    static pinfeed_settings *settings;
    if (!settings && (pinfeed_settings_create(&settings, NULL) ||
                      pinfeed_settings_set(settings, "max_size", "64x64", NULL)))
        abort();
    fuzz_format(&pf_shards_format, NULL, settings, copy, size);
    fuzz_format(&pf_shards_format, "npy", settings, copy, size);
    fuzz_format(&pf_shards_format, "txt", settings, copy, size);
    fuzz_format(&pf_shards_format, "json/a", settings, copy, size);
    free(copy);
    return 0;
}
