#include "codec/sound/codec.h"

#include "base/util.h"

#include <stdio.h>

int64_t pf_sound_stream_read(pf_sound_stream *stream, void *bytes, int64_t size) {
    size = PF_MIN(size, (int64_t)stream->file.size - stream->at);
    if (size <= 0)
        return 0;
    memcpy(bytes, stream->file.bytes + stream->at, (size_t)size);
    stream->at += size;
    return size;
}

int64_t pf_sound_stream_seek(pf_sound_stream *stream, int64_t offset, int whence) {
    int64_t from = whence == SEEK_SET   ? 0
                   : whence == SEEK_CUR ? stream->at
                                        : (int64_t)stream->file.size;
    if (__builtin_add_overflow(from, offset, &offset) || offset < 0)
        return -1;
    return stream->at = offset;
}

pinfeed_status pf_sound_count_frames(const pf_sound_library *library, pf_sound_stream *stream,
                                     pf_sound_header *header, pinfeed_error *error) {
    float block[PF_MAX_SOUND_CHANNELS];
    header->frames = 0;
    for (size_t frames = 1; frames && header->frames <= PF_MAX_SOUND_VALUES;
         header->frames += frames) {
        frames = PF_COUNT(block) / header->channels;
        PF_TRY(library->read(stream, block, &frames, error));
    }
    return PINFEED_OK;
}
