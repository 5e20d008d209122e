/* WAV, with its big-endian and 64-bit forms. */
#include "base/util.h"
#include "codec/sound/sndfile_calls.h"

enum { PCM = 1, IEEE_FLOAT = 3, A_LAW = 6, MU_LAW = 7, MPEG = 0x50, MP3 = 0x55, EXTENDED = 0xfffe };
enum { FIRST_CHUNK = 12, CHUNK_HEADER = 8, FORMAT_BYTES = 16, SUBFORMAT = 24, DS64_BYTES = 16 };
/* Programs that write to a pipe put this or more for the size, and no file is read past 2 GiB. */
#define STREAMED_SIZE 0x7ffff000u

typedef struct chunks {
    uint32_t (*load)(const uint8_t *bytes, size_t count);
    const uint8_t *format;
    uint64_t format_size;
    uint64_t data, data_size;
    bool is_streamed;
} chunks;

static bool recognises(const uint8_t *bytes, size_t size) {
    return size >= FIRST_CHUNK && !memcmp(bytes + 8, "WAVE", 4) &&
           (!memcmp(bytes, "RIFF", 4) || !memcmp(bytes, "RIFX", 4) || !memcmp(bytes, "RF64", 4));
}

static pinfeed_status find_chunks(const pf_encoded *file, chunks *found, pinfeed_error *error) {
    const uint8_t *sizes = NULL;
    for (uint64_t at = FIRST_CHUNK, size; at + CHUNK_HEADER <= file->size; at += size + size % 2) {
        const uint8_t *name = file->bytes + at;
        size = found->load(name + 4, 4);
        at += CHUNK_HEADER;
        if (!memcmp(name, "data", 4)) {
            found->data = at;
            found->data_size =
                sizes ? (uint64_t)found->load(sizes + 12, 4) << 32 | found->load(sizes + 8, 4)
                      : size;
            found->is_streamed = !sizes && size >= STREAMED_SIZE;
            return found->format ? PINFEED_OK : pf_sound_damaged("it has no format chunk", error);
        }
        if (size > file->size - at)
            break;
        if (!memcmp(name, "ds64", 4) && size >= DS64_BYTES)
            sizes = file->bytes + at;
        if (!memcmp(name, "fmt ", 4) && size >= FORMAT_BYTES && !found->format) {
            found->format = file->bytes + at;
            found->format_size = size;
        }
    }
    return pf_sound_truncated(file, "WAV", error);
}

static pinfeed_status read_header(const pf_encoded *file, pf_sound_header *header,
                                  pinfeed_error *error) {
    chunks found = {.load = file->bytes[3] == 'X' ? pf_load_big : pf_load_little};
    PF_TRY(find_chunks(file, &found, error));
    uint32_t kind = found.load(found.format, 2), block = found.load(found.format + 12, 2);
    uint32_t bits = found.load(found.format + 14, 2);
    if (kind == EXTENDED && found.format_size >= SUBFORMAT + 4)
        kind = found.load(found.format + SUBFORMAT, 4);
    if (kind == MPEG || kind == MP3) /* libsndfile would decode it, and print */
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the WAV holds MPEG sound; convert it to PCM, or unwrap it as an MP3");
    header->channels = found.load(found.format + 2, 2);
    header->rate = found.load(found.format + 4, 4);
    header->seeks = kind == PCM || kind == IEEE_FLOAT || kind == A_LAW || kind == MU_LAW;
    uint64_t present = file->size - found.data, unit = header->seeks ? PF_MAX(block, 1) : 1;
    if (file->whole && !found.is_streamed && found.data_size / unit > present / unit)
        return pf_sound_truncated(file, "WAV", error);
    header->frames = PF_MIN(found.data_size / unit, UINT32_MAX);
    if (header->seeks && block && bits % 8 == 0 && block == header->channels * bits / 8 &&
        found.data_size && !found.is_streamed)
        return file->whole || !pf_sound_is_long(header) ? PINFEED_OK : PINFEED_END;
    PF_TRY(pf_sndfile_read_header(file, header, error));
    if (!header->frames && present && found.load(file->bytes + 4, 4) <= found.data)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the WAV's header was never finished, and says that it is empty; convert it "
                       "with a program that ignores the stated length");
    return PINFEED_OK;
}

const pf_sound_codec pf_wav_codec = {.name = "WAV",
                                     .extensions = ".wav.wave",
                                     .recognises = recognises,
                                     .read_header = read_header,
                                     .library = &pf_sndfile};
