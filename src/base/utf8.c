#include "base/utf8.h"

/* Of the character that begins these bytes, in its shortest form; else 0. */
static size_t character_bytes(const uint8_t *bytes, size_t size) {
    uint8_t lead = bytes[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    uint8_t least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (lead < 0xc2 || lead > 0xf4 || length > size || bytes[1] < least || bytes[1] > most)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

pinfeed_status pf_check_utf8(const uint8_t *bytes, size_t size, pinfeed_error *error) {
    for (size_t at = 0, length; at < size; at += length)
        if (!(length = character_bytes(bytes + at, size - at)))
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the text is not UTF-8, from byte %zu on; save it as UTF-8", at);
    return PINFEED_OK;
}

char *pf_put_utf8(char *out, uint32_t code) {
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(more ? (0xff80 >> more & 0xff) | code >> 6 * more : code);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}
