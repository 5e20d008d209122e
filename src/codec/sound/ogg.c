/* Vorbis and Opus in Ogg. The length is that of the last good page, so each page is checked. */
#include "codec/sound/sndfile_calls.h"

#include <pthread.h>

/* Places in a page's header. */
enum { FLAGS = 5, SERIAL = 14, SEQUENCE = 18, CHECKSUM = 22, SEGMENT_COUNT = 26, SEGMENTS = 27 };
enum { ENDS_STREAM = 4, POLYNOMIAL = 0x04c11db7 };

static uint32_t remainders[256];

static void fill_remainders(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t sum = byte << 24;
        for (int bit = 0; bit < 8; bit++)
            sum = sum << 1 ^ (sum >> 31 ? POLYNOMIAL : 0);
        remainders[byte] = sum;
    }
}

/* The checksum's own bytes count as zeros. */
static bool is_intact(const uint8_t *page, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_remainders);
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum << 8 ^ remainders[sum >> 24 ^ (i - CHECKSUM < 4 ? 0 : page[i])];
    return sum == pf_load_little(page + CHECKSUM, 4);
}

static bool recognises(const uint8_t *bytes, size_t size) {
    return PF_STARTS_WITH(bytes, size, "OggS");
}

/* 0 if it does not fit. */
static size_t page_size(const uint8_t *page, size_t left) {
    if (left < SEGMENTS || left < (size_t)SEGMENTS + page[SEGMENT_COUNT])
        return 0;
    size_t size = (size_t)SEGMENTS + page[SEGMENT_COUNT];
    for (size_t i = 0; i < page[SEGMENT_COUNT]; i++)
        size += page[SEGMENTS + i];
    return size <= left ? size : 0;
}

static pinfeed_status refuse_streams(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the Ogg file holds several streams; convert it to one stream of sound");
}

static pinfeed_status read_header(const pf_encoded *file, pf_sound_header *header,
                                  pinfeed_error *error) {
    if (!file->whole)
        return PINFEED_END;
    const uint8_t *page = file->bytes, *end = page + file->size;
    for (uint32_t count = 0, flags = 0; !(flags & ENDS_STREAM); count++) {
        size_t size = page_size(page, (size_t)(end - page));
        if (!size)
            return pf_sound_truncated(file, "Ogg file", error);
        if (!recognises(page, size) || !is_intact(page, size))
            return pf_sound_damaged("a page fails its checksum", error);
        if (memcmp(page + SERIAL, file->bytes + SERIAL, 4) != 0)
            return refuse_streams(error);
        if (pf_load_little(page + SEQUENCE, 4) - pf_load_little(file->bytes + SEQUENCE, 4) != count)
            return pf_sound_damaged("a page is missing", error);
        flags = page[FLAGS];
        page += size;
    }
    if (recognises(page, (size_t)(end - page)))
        return refuse_streams(error);
    return pf_sndfile_read_header(file, header, error);
}

const pf_sound_codec pf_ogg_codec = {.name = "Ogg file",
                                     .extensions = ".ogg.oga.opus",
                                     .recognises = recognises,
                                     .read_header = read_header,
                                     .library = &pf_sndfile};
