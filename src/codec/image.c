#include "codec/image.h"

#include "base/names.h"
#include "base/util.h"
#include "codec/pixels.h"
#include "tables.h"

#include <stdlib.h>

#define DECLARE(name) extern const pf_image_codec pf_##name##_codec;
#define ADDRESS(name) &pf_##name##_codec,
PF_EACH_IMAGE_CODEC(DECLARE)
static const pf_image_codec *const codecs[] = {PF_EACH_IMAGE_CODEC(ADDRESS)};

struct pf_decoder {
    pf_codec_scratch scratch;
    pf_bytes widened;
    size_t codec;                   /* whose state is in the scratch */
    void *states[PF_COUNT(codecs)]; /* of the others */
};

const pf_image_codec *pf_image_codec_at(size_t index) {
    return index < PF_COUNT(codecs) ? codecs[index] : NULL;
}

static size_t find_codec(const uint8_t *bytes, size_t size) {
    size_t at = 0;
    while (at < PF_COUNT(codecs) && !codecs[at]->recognises(bytes, size))
        at++;
    return at;
}

/* Kinds that have no codec, so that a refusal can name them. */
static const char *foreign_type_name(const uint8_t *bytes, size_t size) {
    if (size >= 12 && !memcmp(bytes + 4, "ftypavif", 8))
        return "AVIF";
    if (size >= 12 && !memcmp(bytes + 4, "ftypheic", 8))
        return "HEIC";
    return NULL;
}

const char *pf_image_type_name(const uint8_t *bytes, size_t size) {
    size_t codec = find_codec(bytes, size);
    return codec < PF_COUNT(codecs) ? codecs[codec]->name : foreign_type_name(bytes, size);
}

bool pf_has_image_extension(const char *name, size_t length) {
    for (size_t i = 0; i < PF_COUNT(codecs); i++)
        if (pf_ends_in_one_of(codecs[i]->extensions, name, length))
            return true;
    return false;
}

bool pf_has_rare_image_extension(const char *name, size_t length) {
    for (size_t i = 0; i < PF_COUNT(codecs); i++)
        if (codecs[i]->rare_extensions &&
            pf_ends_in_one_of(codecs[i]->rare_extensions, name, length))
            return true;
    return false;
}

pinfeed_status pf_image_read_header(const pf_encoded *file, bool ignore_exif,
                                    pf_image_header *header, pinfeed_error *error) {
    *header = (pf_image_header){find_codec(file->bytes, file->size), .exif = -1, .xmp = -1};
    if (header->codec == PF_COUNT(codecs)) {
        const char *name = foreign_type_name(file->bytes, file->size);
        if (name)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s images cannot be decoded; convert it to JPEG, PNG or WebP", name);
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s; replace or remove it",
                       file->size
                           ? "the content is not a JPEG, PNG, WebP, BMP, GIF, Netpbm or TIFF image"
                           : "the file is empty");
    }
    PF_TRY(codecs[header->codec]->read_header(file, ignore_exif, header, error));
    int64_t orientation = header->exif >= 0 ? header->exif : header->xmp;
    header->orientation = !ignore_exif && orientation >= 1 && orientation <= 8 ? orientation : 1;
    return PINFEED_OK;
}

pinfeed_status pf_check_as_pillow(const pf_image_header *header, pinfeed_error *error) {
    if (pf_has_wide_samples(header))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its samples have more than 8 bits, which Pillow narrows in its own way");
    if (header->exif > 1 && codecs[header->codec] == &pf_tiff_codec)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it is a TIFF with an orientation, which Pillow always applies");
    return PINFEED_OK;
}

static pinfeed_status widen(pf_bytes *room, pf_rect wanted, pf_picture *picture,
                            pinfeed_error *error) {
    pf_picture narrow = *picture;
    uint16_t *out = (uint16_t *)pf_make_picture(room, wanted, PF_WIDE_RGB_PIXELS, picture);
    if (!out)
        return PF_NO_MEMORY(error);
    for (int64_t y = wanted.y; y < wanted.y + wanted.height; y++) {
        const uint8_t *row = pf_picture_at(&narrow, wanted.x, y);
        for (size_t i = 0; i < (size_t)wanted.width * PF_RGB; i++)
            *out++ = row[i];
    }
    return PINFEED_OK;
}

/* Makes one channel of the job's depth. */
static pinfeed_status take_classes(pf_bytes *room, const pf_decode_job *job, pf_picture *picture,
                                   pinfeed_error *error) {
    pf_picture from = *picture;
    pf_rect wanted = job->wanted;
    pf_pixel_type type = pf_single_channel(job->wide ? PINFEED_UINT16 : PINFEED_UINT8);
    if (from.type.bytes == type.bytes)
        return PINFEED_OK;
    uint8_t *out = pf_make_picture(room, wanted, type, picture);
    if (!out)
        return PF_NO_MEMORY(error);
    size_t size = pinfeed_dtype_size(from.type.dtype);
    for (int64_t y = wanted.y; y < wanted.y + wanted.height; y++) {
        const uint8_t *pixel = pf_picture_at(&from, wanted.x, y);
        for (int64_t x = 0; x < wanted.width; x++, pixel += from.type.bytes, out += type.bytes) {
            for (size_t i = size; i < from.type.bytes; i++)
                if (pixel[i] != pixel[i - size])
                    return PF_FAIL(error, PINFEED_ERROR_DATA,
                                   "the mask has colours, and not class numbers; save it as a grey "
                                   "or palette PNG whose values are the classes");
            out[type.bytes - 1] = size > 1 ? pixel[1] : 0;
            out[0] = pixel[0];
        }
    }
    return PINFEED_OK;
}

/* Readies the scratch for a codec's next image. */
static pinfeed_status begin(pf_decoder **decoder, size_t codec, pinfeed_error *error) {
    if (!*decoder && !(*decoder = calloc(1, sizeof **decoder)))
        return PF_NO_MEMORY(error);
    pf_decoder *self = *decoder;
    self->states[self->codec] = self->scratch.state;
    self->scratch.state = self->states[codec];
    self->codec = codec;
    pf_arena_reset(&self->scratch.arena);
    return PINFEED_OK;
}

pinfeed_status pf_image_index(pf_decoder **decoder, const pf_decode_job *job, size_t room,
                              pf_encoded *index, pinfeed_error *error) {
    const pf_image_codec *codec = codecs[job->header.codec];
    *index = (pf_encoded){0};
    PF_TRY(begin(decoder, job->header.codec, error));
    return codec->index ? codec->index(&(*decoder)->scratch, &job->file, room, index, error)
                        : PINFEED_OK;
}

pinfeed_status pf_image_pack(pf_decoder **decoder, const pf_decode_job *job, pf_packet *packet,
                             pinfeed_error *error) {
    *packet = (pf_packet){0};
    PF_TRY(begin(decoder, job->header.codec, error));
    return job->index.size
               ? codecs[job->header.codec]->pack(&(*decoder)->scratch, job, packet, error)
               : PINFEED_OK;
}

pinfeed_status pf_image_unpack(pf_decoder **decoder, size_t codec, const void *packet,
                               pf_picture *picture, pinfeed_error *error) {
    PF_TRY(begin(decoder, codec, error));
    return codecs[codec]->unpack(&(*decoder)->scratch, packet, picture, error);
}

pinfeed_status pf_image_decode(pf_decoder **decoder, const pf_decode_job *job, pf_picture *picture,
                               pinfeed_error *error) {
    const pf_image_codec *codec = codecs[job->header.codec];
    if (!codec->decode)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "this build cannot decode %s; install %s and build pinfeed again",
                       codec->name, codec->package);
    PF_TRY(begin(decoder, job->header.codec, error));
    PF_TRY(codec->decode(&(*decoder)->scratch, job, picture, error));
    if (job->as_classes)
        return take_classes(&(*decoder)->widened, job, picture, error);
    if (job->wide && picture->type.dtype == PINFEED_UINT8)
        return widen(&(*decoder)->widened, job->wanted, picture, error);
    return PINFEED_OK;
}

void pf_decoder_destroy(pf_decoder *decoder) {
    if (!decoder)
        return;
    decoder->states[decoder->codec] = decoder->scratch.state;
    for (size_t i = 0; i < PF_COUNT(codecs); i++)
        if (decoder->states[i])
            codecs[i]->free_state(decoder->states[i]);
    pf_arena_free(&decoder->scratch.arena);
    free(decoder->scratch.pixels.data);
    free(decoder->widened.data);
    free(decoder);
}
