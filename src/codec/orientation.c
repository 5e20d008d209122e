#include "codec/orientation.h"

int64_t pf_exif_orientation(const uint8_t *tiff, size_t size) {
    enum { ENTRY_BYTES = 12, ORIENTATION_TAG = 0x112, SHORT = 3, LONG = 4 };
    while (PF_STARTS_WITH(tiff, size, "Exif\0\0")) {
        tiff += 6;
        size -= 6;
    }
    if (size < 8 || (memcmp(tiff, "II", 2) != 0 && memcmp(tiff, "MM", 2) != 0))
        return -1;
    uint32_t (*load)(const uint8_t *, size_t) = tiff[0] == 'I' ? pf_load_little : pf_load_big;
    size_t at = load(tiff + 4, 4);
    if (at + 2 > size)
        return -1;
    size_t entries = load(tiff + at, 2);
    for (at += 2; entries-- && at + ENTRY_BYTES <= size; at += ENTRY_BYTES) {
        uint32_t type = load(tiff + at + 2, 2);
        if (load(tiff + at, 2) == ORIENTATION_TAG && (type == SHORT || type == LONG))
            return load(tiff + at + 8, type == SHORT ? 2 : 4);
    }
    return -1;
}

int64_t pf_xmp_orientation(const uint8_t *text, size_t size) {
    const char name[] = "tiff:Orientation";
    const uint8_t *at = memmem(text, size, name, sizeof name - 1);
    if (!at)
        return -1;
    at += sizeof name - 1;
    size_t left = size - (size_t)(at - text);
    size_t skip = PF_STARTS_WITH(at, left, "=\"") ? 2 : PF_STARTS_WITH(at, left, ">") ? 1 : left;
    return skip < left && at[skip] >= '0' && at[skip] <= '9' ? at[skip] - '0' : -1;
}
