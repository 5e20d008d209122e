/* FLAC. Each frame has a checksum, so decoding finds what is damaged or missing. */
#include "codec/sound/sndfile_calls.h"

/* Where STREAMINFO, which is the first block, has its rate, channels, depth and length. */
enum { FIELDS = 18, FIELDS_END = 26 };

static bool recognises(const uint8_t *bytes, size_t size) {
    return PF_STARTS_WITH(bytes, size, "fLaC");
}

static pinfeed_status read_header(const pf_encoded *file, pf_sound_header *header,
                                  pinfeed_error *error) {
    if (file->size < FIELDS_END)
        return pf_sound_truncated(file, "FLAC", error);
    if (file->bytes[4] & 0x7f)
        return pf_sound_damaged("it does not begin with STREAMINFO", error);
    uint32_t fields = pf_load_big(file->bytes + FIELDS, 4);
    header->rate = fields >> 12;
    header->channels = (fields >> 9 & 7) + 1;
    header->frames = (uint64_t)(fields & 15) << 32 | pf_load_big(file->bytes + FIELDS + 4, 4);
    /* An encoder that wrote to a pipe has left the length at zero. */
    header->seeks = header->frames;
    return header->frames && !pf_sound_is_long(header)
               ? PINFEED_OK
               : pf_sndfile_read_header(file, header, error);
}

const pf_sound_codec pf_flac_codec = {.name = "FLAC",
                                      .extensions = ".flac",
                                      .recognises = recognises,
                                      .read_header = read_header,
                                      .library = &pf_sndfile};
