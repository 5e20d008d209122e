/* What a codec from bytes to sound provides. NAME.c defines pf_NAME_codec.
 *
 * The decoding libraries give what they can of a truncated file, without a word. So it is each
 * codec's header that says how many frames there must be, and refuses a file that has lost some. */
#ifndef PF_CODEC_SOUND_CODEC_H
#define PF_CODEC_SOUND_CODEC_H

#include "base/bytes.h"
#include "base/error.h"

#define PF_MAX_SAMPLE_RATE 1000000
#define PF_MAX_SOUND_CHANNELS 1024
/* Of frames times channels, as stored or as resampled. */
#define PF_MAX_SOUND_VALUES ((uint64_t)INT32_MAX)

typedef struct pf_sound_header {
    uint64_t frames;
    uint32_t rate;
    uint32_t channels;
    bool seeks; /* decoding from the middle gives the same bits as decoding from the start */
    const struct pf_sound_codec *codec;
} pf_sound_header;

/* An open file. Its library keeps a pointer to it, so it must not move. */
typedef struct pf_sound_stream {
    pf_encoded file; /* whole */
    int64_t at;
    void *handle;
} pf_sound_stream;

/* For the libraries' callbacks; as read() and lseek(). */
int64_t pf_sound_stream_read(pf_sound_stream *stream, void *bytes, int64_t size);
int64_t pf_sound_stream_seek(pf_sound_stream *stream, int64_t offset, int whence);

typedef struct pf_sound_library {
    /* Sets the rate and the channels. One that was not built in gives PINFEED_ERROR_UNSUPPORTED. */
    pinfeed_status (*open)(pf_sound_stream *stream, pf_sound_header *found, pinfeed_error *error);
    /* Only for a header that `seeks`. */
    pinfeed_status (*seek)(pf_sound_stream *stream, uint64_t frame, pinfeed_error *error);
    /* Gives up to *frames interleaved frames, and sets how many: none at the end. */
    pinfeed_status (*read)(pf_sound_stream *stream, float *values, size_t *frames,
                           pinfeed_error *error);
    /* After an open() that succeeded. */
    void (*close)(pf_sound_stream *stream);
} pf_sound_library;

/* Sets the header's frames by decoding the rest of the stream. */
pinfeed_status pf_sound_count_frames(const pf_sound_library *library, pf_sound_stream *stream,
                                     pf_sound_header *header, pinfeed_error *error);

typedef struct pf_sound_codec {
    const char *name;
    /* ".ogg.opus": the files that a folder, list or shard takes for sound. Saved state stands for
     * the samples that these select, so they are frozen. */
    const char *extensions;
    bool has_weak_signature; /* other data may well begin like it */
    /* Both see the file from the end of any ID3 tag. */
    bool (*recognises)(const uint8_t *bytes, size_t size);
    /* PINFEED_END asks for more of a file that is not whole. */
    pinfeed_status (*read_header)(const pf_encoded *file, pf_sound_header *header,
                                  pinfeed_error *error);
    const pf_sound_library *library;
} pf_sound_codec;

/* The longest sound sizes every batch, so a long one is believed only from its whole file. */
static inline bool pf_sound_is_long(const pf_sound_header *header) {
    return header->frames * header->channels > 1 << 23;
}

static inline pinfeed_status pf_sound_truncated(const pf_encoded *file, const char *name,
                                                pinfeed_error *error) {
    return file->whole
               ? PF_FAIL(error, PINFEED_ERROR_DATA, "the %s is truncated; fetch it again", name)
               : PINFEED_END;
}

static inline pinfeed_status pf_sound_damaged(const char *how, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the sound is damaged or truncated (%s); fetch it again", how);
}

#endif
