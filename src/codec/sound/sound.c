#include "codec/sound/sound.h"

#include "base/names.h"
#include "base/util.h"
#include "tables.h"

#include <inttypes.h>

#define DECLARE(name) extern const pf_sound_codec pf_##name##_codec;
#define ADDRESS(name) &pf_##name##_codec,
PF_EACH_SOUND_CODEC(DECLARE)
static const pf_sound_codec *const codecs[] = {PF_EACH_SOUND_CODEC(ADDRESS)};

enum { ID3_HEADER_BYTES = 10, ID3_HAS_FOOTER = 0x10, SIGNATURE_BYTES = 12, BLOCK_VALUES = 8192 };

static bool has_tag(const uint8_t *bytes, size_t size) {
    return size >= ID3_HEADER_BYTES && PF_STARTS_WITH(bytes, size, "ID3") && bytes[3] <= 4 &&
           !(pf_load_big(bytes + 6, 4) & 0x80808080);
}

/* Taggers put ID3v2 before any kind of sound, and some pad past its stated end. */
static pf_encoded without_tags(pf_encoded file) {
    for (size_t length = 1; length;) {
        const uint8_t *at = file.bytes;
        length = file.size && !*at;
        if (has_tag(at, file.size))
            length = (at[5] & ID3_HAS_FOOTER ? 2 : 1) * (size_t)ID3_HEADER_BYTES +
                     (size_t)(at[6] << 21 | at[7] << 14 | at[8] << 7 | at[9]);
        length = PF_MIN(length, file.size);
        file = (pf_encoded){length ? at + length : at, file.size - length, file.whole};
    }
    return file;
}

static const pf_sound_codec *find_codec(const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < PF_COUNT(codecs); i++)
        if (codecs[i]->recognises(bytes, size))
            return codecs[i];
    return NULL;
}

bool pf_is_sound(const uint8_t *bytes, size_t size) {
    const pf_sound_codec *codec = find_codec(bytes, size);
    return codec ? !codec->has_weak_signature : has_tag(bytes, size);
}

bool pf_has_sound_extension(const char *name, size_t length) {
    for (size_t i = 0; i < PF_COUNT(codecs); i++)
        if (pf_ends_in_one_of(codecs[i]->extensions, name, length))
            return true;
    return false;
}

bool pf_has_sound_decoder(const char *name, size_t length) {
    for (size_t i = 0; i < PF_COUNT(codecs); i++)
        if (pf_ends_in_one_of(codecs[i]->extensions, name, length))
            return codecs[i]->library->read;
    return false;
}

static pinfeed_status refuse_content(const pf_encoded *file, pinfeed_error *error) {
    const char *name = NULL;
    if (file->size >= 8 && !memcmp(file->bytes + 4, "ftyp", 4))
        name = "MP4 (M4A or AAC)";
    else if (PF_STARTS_WITH(file->bytes, file->size, "\x1a\x45\xdf\xa3"))
        name = "WebM";
    else if (PF_STARTS_WITH(file->bytes, file->size, "NIST_1A"))
        name = "NIST SPHERE";
    else if (PF_STARTS_WITH(file->bytes, file->size, "FORM"))
        name = "AIFF";
    if (name)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s sound cannot be decoded; convert it to WAV or FLAC", name);
    return PF_FAIL(error, PINFEED_ERROR_DATA, "%s; replace or remove it",
                   file->size ? "the content is not WAV, FLAC, MP3, Vorbis or Opus sound"
                              : "the file is empty");
}

pinfeed_status pf_sound_read_header(const pf_encoded *file, pf_sound_header *header,
                                    pinfeed_error *error) {
    pf_encoded rest = without_tags(*file);
    if (!rest.whole && rest.size < SIGNATURE_BYTES)
        return PINFEED_END;
    const pf_sound_codec *codec = find_codec(rest.bytes, rest.size);
    if (!codec)
        return refuse_content(file, error);
    *header = (pf_sound_header){0};
    PF_TRY(codec->read_header(&rest, header, error));
    header->codec = codec;
    if (!header->rate || header->rate > PF_MAX_SAMPLE_RATE || !header->channels ||
        header->channels > PF_MAX_SOUND_CHANNELS)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the %s is damaged: it claims %u channels at %u Hz; fetch it again",
                       codec->name, header->channels, header->rate);
    if (header->frames > PF_MAX_SOUND_VALUES / header->channels)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the sound has %" PRIu64 " frames, past the limit of %" PRIu64
                       "; cut it into pieces",
                       header->frames, PF_MAX_SOUND_VALUES / header->channels);
    return PINFEED_OK;
}

/* In place. */
static void mix_down(float *values, size_t frames, uint32_t channels) {
    if (channels == 2) /* the usual case, which the compiler can unroll */
        for (size_t i = 0; i < frames; i++)
            values[i] = (values[2 * i] + values[2 * i + 1]) / 2;
    for (size_t i = 0; channels > 2 && i < frames; i++) {
        float sum = values[i * channels];
        for (uint32_t channel = 1; channel < channels; channel++)
            sum += values[i * channels + channel];
        values[i] = sum / (float)channels;
    }
}

/* The memory grows with what is decoded, and not with what a header claims. */
static pinfeed_status read_frames(const pf_sound_job *job, pf_sound_stream *stream,
                                  pf_bytes *values, pinfeed_error *error) {
    const pf_sound_header *header = &job->header;
    const pf_sound_library *library = header->codec->library;
    uint64_t at = 0, last = job->first + job->count;
    if (job->has_decoded && header->seeks && job->first && job->count)
        PF_TRY(library->seek(stream, at = job->first, error));
    for (uint64_t end = job->has_decoded ? last : header->frames; at < end;) {
        uint64_t stop = at < job->first ? job->first : at < last ? last : end;
        size_t frames = PF_MIN(stop - at, BLOCK_VALUES / header->channels);
        if (!pf_bytes_reserve(values, values->size + BLOCK_VALUES * sizeof(float)))
            return PF_NO_MEMORY(error);
        float *block = (float *)values->data + values->size / sizeof(float);
        PF_TRY(library->read(stream, block, &frames, error));
        if (!frames)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the %s is truncated or damaged: it ends after %" PRIu64
                           " of its %" PRIu64 " frames; fetch it again",
                           header->codec->name, at, header->frames);
        if (at >= job->first && at < last) {
            if (job->as_mono)
                mix_down(block, frames, header->channels);
            values->size += frames * (job->as_mono ? 1 : header->channels) * sizeof(float);
        }
        at += frames;
    }
    return PINFEED_OK;
}

pinfeed_status pf_sound_decode(const pf_sound_job *job, pf_bytes *values, pinfeed_error *error) {
    const pf_sound_library *library = job->header.codec->library;
    pf_sound_stream stream = {.file = without_tags(job->file)};
    pf_sound_header found = {0};
    values->size = 0;
    PF_TRY(library->open(&stream, &found, error));
    pinfeed_status status = found.rate == job->header.rate && found.channels == job->header.channels
                                ? read_frames(job, &stream, values, error)
                                : pf_sound_damaged("its headers disagree", error);
    library->close(&stream);
    return status;
}
