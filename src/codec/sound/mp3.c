/* MP3, through libmpg123. That is libsndfile's decoder too, so the values are the same. But
 * libsndfile lets it print to standard error, and stops at a length that may be only a guess. */
#include "codec/sound/codec.h"

/* The start of a frame of Layer III. */
static bool recognises(const uint8_t *bytes, size_t size) {
    return size >= 2 && bytes[0] == 0xff && (bytes[1] & 0xe6) == 0xe2;
}

#ifdef PF_HAVE_MPG123

#include <mpg123.h>

enum { FRAME_HEADER = 4, LONGEST_FRAME = 2881, TAG_HAS_FRAMES = 1, TAG_HAS_BYTES = 2 };

static ssize_t read_bytes(void *stream, void *bytes, size_t size) {
    return pf_sound_stream_read(stream, bytes, (int64_t)size);
}

static off_t seek_bytes(void *stream, off_t offset, int whence) {
    return pf_sound_stream_seek(stream, offset, whence);
}

static pinfeed_status fail(mpg123_handle *handle, int code, pinfeed_error *error) {
    code = code == MPG123_ERR ? mpg123_errcode(handle) : code;
    if (code == MPG123_OUT_OF_MEM || errno == ENOMEM)
        return PF_NO_MEMORY(error);
    return pf_sound_damaged(code == MPG123_DONE         ? "it has no whole frame"
                            : code == MPG123_NEW_FORMAT ? "its rate or its channels change"
                                                        : mpg123_plain_strerror(code),
                            error);
}

static void close_stream(pf_sound_stream *stream) {
    mpg123_delete(stream->handle);
}

static pinfeed_status open_stream(pf_sound_stream *stream, pf_sound_header *found,
                                  pinfeed_error *error) {
    mpg123_handle *handle = stream->handle = mpg123_new(NULL, NULL);
    if (!handle)
        return PF_NO_MEMORY(error);
    long rate = 0;
    int channels = 0, encoding = 0;
    errno = 0;
    mpg123_param(handle, MPG123_FLAGS,
                 MPG123_QUIET | MPG123_GAPLESS | MPG123_FORCE_FLOAT | MPG123_SKIP_ID3V2, 0);
    mpg123_param(handle, MPG123_RESYNC_LIMIT, -1, 0);
    mpg123_replace_reader_handle(handle, read_bytes, seek_bytes, NULL);
    int code = mpg123_open_handle(handle, stream);
    if (code == MPG123_OK)
        code = mpg123_getformat(handle, &rate, &channels, &encoding);
    if (code == MPG123_OK && encoding != MPG123_ENC_FLOAT_32)
        code = MPG123_BAD_OUTFORMAT;
    found->rate = (uint32_t)rate;
    found->channels = (uint32_t)channels;
    if (code == MPG123_OK)
        return PINFEED_OK;
    pinfeed_status status = fail(handle, code, error);
    close_stream(stream);
    return status;
}

static pinfeed_status read_frames(pf_sound_stream *stream, float *values, size_t *frames,
                                  pinfeed_error *error) {
    int channels = 1;
    errno = 0;
    mpg123_getformat2(stream->handle, NULL, &channels, NULL, false);
    size_t frame_bytes = (size_t)channels * sizeof(float), bytes = 0;
    int code = mpg123_read(stream->handle, values, *frames * frame_bytes, &bytes);
    *frames = bytes / frame_bytes;
    return code == MPG123_OK || code == MPG123_DONE ? PINFEED_OK
                                                    : fail(stream->handle, code, error);
}

static const pf_sound_library library = {open_stream, NULL, read_frames, close_stream};

/* The Xing or Info tag, which follows the first frame's side information; or NULL. */
static const uint8_t *find_tag(const pf_encoded *file) {
    bool is_mpeg_1 = file->bytes[1] & 8, is_mono = file->bytes[3] >> 6 == 3;
    size_t at = FRAME_HEADER + (is_mpeg_1 ? (is_mono ? 17 : 32) : (is_mono ? 9 : 17));
    const uint8_t *tag = file->size >= at + 16 ? file->bytes + at : NULL;
    return tag && (!memcmp(tag, "Xing", 4) || !memcmp(tag, "Info", 4)) ? tag : NULL;
}

/* Encoders differ on whether the tag's own frame counts. If all the bytes are there, it is the
 * count that is wrong. */
static bool lacks_frames(const uint8_t *tag, uint64_t frames, size_t bytes) {
    uint32_t flags = pf_load_big(tag + 4, 4);
    if (!(flags & TAG_HAS_FRAMES))
        return false;
    return flags & TAG_HAS_BYTES
               ? pf_load_big(tag + 8, 4) > frames && pf_load_big(tag + 12, 4) > bytes
               : pf_load_big(tag + 8, 4) > frames + 1;
}

static bool is_metadata(const uint8_t *bytes, size_t size) {
    return PF_STARTS_WITH(bytes, size, "ID3") || PF_STARTS_WITH(bytes, size, "TAG") ||
           PF_STARTS_WITH(bytes, size, "APETAGEX");
}

/* The library passes over whatever is no frame, which would close up a hole unnoticed. Tags may
 * lie between files that were joined, and anything may follow the last frame. */
static pinfeed_status check_frames(pf_sound_stream *stream, const uint8_t *tag, uint64_t *count,
                                   pinfeed_error *error) {
    const pf_encoded *file = &stream->file;
    size_t end = 0;
    for (*count = 1;; ++*count) {
        size_t start = (size_t)mpg123_framepos(stream->handle), size = 0;
        mpg123_framedata(stream->handle, NULL, NULL, &size);
        bool is_tag =
            end ? is_metadata(file->bytes + end, file->size - end) : tag && start <= LONGEST_FRAME;
        if ((start != end && !is_tag) || start + FRAME_HEADER + size > file->size)
            return pf_sound_damaged("there is a gap between its frames", error);
        end = start + FRAME_HEADER + size;
        int code = mpg123_framebyframe_next(stream->handle);
        if (code == MPG123_OK)
            continue;
        bool is_cut = end < file->size && file->bytes[end] == 0xff &&
                      (end + 1 == file->size || recognises(file->bytes + end, 2));
        if (is_cut || (tag && lacks_frames(tag, *count, end)))
            return pf_sound_truncated(file, "MP3", error);
        return code == MPG123_DONE ? PINFEED_OK : fail(stream->handle, code, error);
    }
}

static pinfeed_status read_header(const pf_encoded *file, pf_sound_header *header,
                                  pinfeed_error *error) {
    if (!file->whole)
        return PINFEED_END;
    pf_sound_stream stream = {.file = *file};
    PF_TRY(open_stream(&stream, header, error));
    const uint8_t *tag = find_tag(file);
    off_t stated = mpg123_length(stream.handle); /* less the encoder's delay and padding */
    uint64_t count, each = (uint64_t)mpg123_spf(stream.handle);
    pinfeed_status status = check_frames(&stream, tag, &count, error);
    close_stream(&stream);
    header->frames = tag ? (uint64_t)stated : count * each;
    if (status != PINFEED_OK || !tag ||
        (stated >= 0 && tag[7] & TAG_HAS_FRAMES && pf_load_big(tag + 8, 4) == count))
        return status;
    /* The tag is wrong, and only decoding tells what the library makes of that. */
    stream = (pf_sound_stream){.file = *file};
    PF_TRY(open_stream(&stream, header, error));
    status = pf_sound_count_frames(&library, &stream, header, error);
    close_stream(&stream);
    return status;
}

#else

static pinfeed_status read_header(const pf_encoded *file, pf_sound_header *header,
                                  pinfeed_error *error) {
    (void)file, (void)header;
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "this build cannot decode MP3; install libmpg123-dev, and build it again");
}

static const pf_sound_library library = {0};

#endif

const pf_sound_codec pf_mp3_codec = {.name = "MP3",
                                     .extensions = ".mp3",
                                     .has_weak_signature = true,
                                     .recognises = recognises,
                                     .read_header = read_header,
                                     .library = &library};
