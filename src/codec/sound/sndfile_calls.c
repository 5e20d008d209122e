#include "codec/sound/sndfile_calls.h"

#ifdef PF_HAVE_SNDFILE

#include "base/thread.h"
#include "base/util.h"

#include <sndfile.h>
#include <stdio.h>

static sf_count_t get_size(void *stream) {
    return (sf_count_t)((pf_sound_stream *)stream)->file.size;
}

static sf_count_t seek_bytes(sf_count_t offset, int whence, void *stream) {
    return pf_sound_stream_seek(stream, offset, whence);
}

static sf_count_t read_bytes(void *bytes, sf_count_t size, void *stream) {
    return pf_sound_stream_read(stream, bytes, size);
}

static sf_count_t tell(void *stream) {
    return ((pf_sound_stream *)stream)->at;
}

/* A failed allocation is no fault of the file, and has no public code. */
static pinfeed_status fail(const char *message, pinfeed_error *error) {
    if (errno == ENOMEM)
        return PF_NO_MEMORY(error);
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the sound is damaged, truncated or of a rare kind; fetch it again, or convert "
                   "it (libsndfile: %s)",
                   message);
}

/* Every open writes libsndfile's one error code, hence the lock. */
static pinfeed_status open_stream(pf_sound_stream *stream, pf_sound_header *found,
                                  pinfeed_error *error) {
    SF_VIRTUAL_IO calls = {get_size, seek_bytes, read_bytes, NULL, tell};
    SF_INFO info = {0};
    pf_lock_library(PF_LOCK_SNDFILE);
    errno = 0;
    stream->handle = sf_open_virtual(&calls, SFM_READ, &info, stream);
    pinfeed_status status = stream->handle ? PINFEED_OK : fail(sf_strerror(NULL), error);
    pf_unlock_library(PF_LOCK_SNDFILE);
    found->frames = (uint64_t)info.frames;
    found->rate = (uint32_t)info.samplerate;
    found->channels = (uint32_t)info.channels;
    return status;
}

static pinfeed_status seek_frame(pf_sound_stream *stream, uint64_t frame, pinfeed_error *error) {
    errno = 0;
    if (sf_seek(stream->handle, (sf_count_t)frame, SEEK_SET) == (sf_count_t)frame)
        return PINFEED_OK;
    return errno == ENOMEM ? PF_NO_MEMORY(error) : pf_sound_damaged("a frame is missing", error);
}

/* libFLAC gives silence for a bad frame, and only the error code tells. */
static pinfeed_status read_frames(pf_sound_stream *stream, float *values, size_t *frames,
                                  pinfeed_error *error) {
    errno = 0;
    sf_count_t count = sf_readf_float(stream->handle, values, (sf_count_t)*frames);
    *frames = (size_t)PF_MAX(count, 0);
    return sf_error(stream->handle) || (!*frames && errno == ENOMEM)
               ? fail(sf_strerror(stream->handle), error)
               : PINFEED_OK;
}

static void close_stream(pf_sound_stream *stream) {
    sf_close(stream->handle);
}

const pf_sound_library pf_sndfile = {open_stream, seek_frame, read_frames, close_stream};

pinfeed_status pf_sndfile_read_header(const pf_encoded *file, pf_sound_header *header,
                                      pinfeed_error *error) {
    if (!file->whole)
        return PINFEED_END;
    pf_sound_stream stream = {.file = *file};
    PF_TRY(open_stream(&stream, header, error));
    pinfeed_status status = PINFEED_OK;
    if (header->frames >= SF_COUNT_MAX)
        status = pf_sound_count_frames(&pf_sndfile, &stream, header, error);
    else if (header->seeks && pf_sound_is_long(header))
        status = seek_frame(&stream, header->frames - 1, error);
    close_stream(&stream);
    return status;
}

#else

static pinfeed_status refuse(pf_sound_stream *stream, pf_sound_header *found,
                             pinfeed_error *error) {
    (void)stream, (void)found;
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "this build cannot decode WAV, FLAC, Vorbis or Opus; install libsndfile1-dev, "
                   "and build it again");
}

const pf_sound_library pf_sndfile = {.open = refuse};

pinfeed_status pf_sndfile_read_header(const pf_encoded *file, pf_sound_header *header,
                                      pinfeed_error *error) {
    (void)file;
    return refuse(NULL, header, error);
}

#endif
