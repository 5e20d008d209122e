/* JPEG. Its headers are read here. A baseline file is indexed once, and then each region is packed
 * and unpacked; libjpeg-turbo decodes every file that has no index. */
#include "base/util.h"
#include "codec/jpeg/index.h"
#include "codec/jpeg/markers.h"
#include "codec/jpeg/pack.h"
#include "codec/jpeg/turbo.h"
#include "codec/jpeg/unpack.h"
#include "codec/orientation.h"

#include <stdlib.h>

static bool recognises(const uint8_t *bytes, size_t size) {
    return PF_STARTS_WITH(bytes, size, "\xff\xd8\xff");
}

static pinfeed_status read_frame(uint8_t marker, const uint8_t *body, size_t size,
                                 pf_image_header *header, pinfeed_error *error) {
    if (size < 6 || header->stored.width)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the JPEG's frame header is damaged");
    if (body[0] != 8)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a JPEG with %d-bit samples cannot be decoded; convert it to 8 bits",
                       body[0]);
    header->stored = (pf_extent){pf_load_big(body + 3, 2), pf_load_big(body + 1, 2)};
    header->traits |= PF_IMAGE_IS_LOSSY;
    header->reducible = (marker & 3) != 3;
    if (!header->stored.height)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a JPEG that gives its height after the pixels (DNL) cannot be decoded; "
                       "save it again");
    return pf_check_image_size(header->stored, "the image", error);
}

static pinfeed_status read_header(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                  pinfeed_error *error) {
    (void)ignore_exif;
    const uint8_t *bytes = file->bytes;
    for (size_t at = 2; at + 4 <= file->size;) {
        uint8_t marker = bytes[at + 1];
        if (bytes[at] != 0xff || marker == 0xff || marker <= 1 ||
            (marker >= PF_JPEG_RST0 && marker <= PF_JPEG_SOI)) {
            at++; /* decoders pass over stray bytes between segments */
            continue;
        }
        if (marker == PF_JPEG_SOS && header->stored.width)
            return PINFEED_OK;
        if (marker == PF_JPEG_SOS || marker == PF_JPEG_EOI)
            return PF_FAIL(error, PINFEED_ERROR_DATA, "the JPEG is damaged: it holds no picture");
        size_t size = PF_MAX(pf_load_big(bytes + at + 2, 2), 2) - 2;
        const uint8_t *body = bytes + at + 4;
        at += 4 + size;
        if (at > file->size)
            break;
        if (marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc)
            PF_TRY(read_frame(marker, body, size, header, error));
        else if (marker == PF_JPEG_APP1 && header->exif < 0 &&
                 PF_STARTS_WITH(body, size, "Exif\0\0"))
            header->exif = pf_exif_orientation(body, size);
        else if (marker == PF_JPEG_APP1 &&
                 PF_STARTS_WITH(body, size, "http://ns.adobe.com/xap/1.0/\0"))
            header->xmp = pf_xmp_orientation(body, size);
    }
    return pf_header_ran_out(file, "JPEG", error);
}

#ifdef PF_HAVE_JPEG

typedef struct state {
    pf_jpeg_tables tables;
    pf_jpeg_turbo *turbo;
} state;

static state *state_of(pf_codec_scratch *scratch) {
    if (!scratch->state)
        scratch->state = calloc(1, sizeof(state));
    return scratch->state;
}

static const pf_jpeg_kernels *fastest_kernels(void) {
#if defined(__x86_64__)
    if (pf_cpu_has_avx2())
        return &pf_jpeg_kernels_avx2;
#elif defined(__aarch64__)
    if (pf_cpu_has_neon())
        return &pf_jpeg_kernels_neon;
#endif
    return &pf_jpeg_kernels_plain;
}

static void free_state(void *self) {
    pf_jpeg_turbo_free(((state *)self)->turbo);
    free(self);
}

/* A large region goes in bands, so that its planes take little memory beside its pixels. */
static pinfeed_status decode(pf_codec_scratch *scratch, const pf_decode_job *job,
                             pf_picture *picture, pinfeed_error *error) {
    enum { BAND_PIXELS = 2 << 20 };
    state *self = state_of(scratch);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_decode_job band = *job;
    for (int64_t end = job->wanted.y + job->wanted.height; band.wanted.y < end;
         band.wanted.y += band.wanted.height) {
        pf_packet packet = {0};
        band.wanted.height = PF_MIN(BAND_PIXELS / job->wanted.width + 1, end - band.wanted.y);
        pf_arena_reset(&scratch->arena);
        if (job->index.size)
            PF_TRY(pf_jpeg_pack(scratch, &band, &packet, error));
        if (!packet.size)
            return pf_jpeg_turbo_decode(&self->turbo, scratch, job, picture, error);
        PF_TRY(pf_jpeg_unpack(&self->tables, fastest_kernels(), scratch, packet.bytes, job->wanted,
                              picture, error));
    }
    return PINFEED_OK;
}

static pinfeed_status make_index(pf_codec_scratch *scratch, const pf_encoded *file, size_t room,
                                 pf_encoded *index, pinfeed_error *error) {
    state *self = state_of(scratch);
    return self ? pf_jpeg_make_index(&self->tables.lookups, &scratch->arena, file, room, index,
                                     error)
                : PF_NO_MEMORY(error);
}

static pinfeed_status unpack(pf_codec_scratch *scratch, const void *packet, pf_picture *picture,
                             pinfeed_error *error) {
    state *self = state_of(scratch);
    pf_jpeg_box box = ((const pf_jpeg_packet *)packet)->pixels;
    return self ? pf_jpeg_unpack(&self->tables, fastest_kernels(), scratch, packet,
                                 (pf_rect){box.x, box.y, box.width, box.height}, picture, error)
                : PF_NO_MEMORY(error);
}

#endif

const pf_image_codec pf_jpeg_codec = {
    .name = "JPEG",
    .extensions = ".jpg.jpeg",
    .rare_extensions = ".jfif.jpe",
    .package = "libjpeg-turbo (libjpeg-dev)",
    .recognises = recognises,
    .read_header = read_header,
#ifdef PF_HAVE_JPEG
    .decode = decode,
    .free_state = free_state,
    .index = make_index,
    .pack = pf_jpeg_pack,
    .unpack = unpack,
#endif
};
