/* Netpbm's PBM, PGM and PPM, as text or binary. Of several images in a file, the first is read. */
#include "base/util.h"
#include "codec/image_codec.h"
#include "codec/pixels.h"

#include <math.h>

#define DAMAGED(error) PF_FAIL(error, PINFEED_ERROR_DATA, "the %s is damaged", self->name)

typedef struct pixmap {
    const char *name;
    const uint8_t *at, *end;
    bool is_text, is_bilevel;
    size_t channels;
    pf_extent size;
    int64_t most; /* the sample that stands for white */
} pixmap;

static bool is_space(uint8_t c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(uint8_t c) {
    return c >= '0' && c <= '9';
}

static void skip_comment(pixmap *self) {
    while (self->at < self->end && *self->at != '\n' && *self->at != '\r')
        self->at++;
}

/* False at the end of the bytes. */
static bool find_token(pixmap *self) {
    while (self->at < self->end && (is_space(*self->at) || *self->at == '#'))
        if (*self->at++ == '#')
            skip_comment(self);
    return self->at < self->end;
}

/* -1 if there is none. */
static int64_t read_number(pixmap *self, size_t most_digits) {
    if (!find_token(self) || !is_digit(*self->at))
        return -1;
    int64_t value = 0;
    for (; most_digits && self->at < self->end && is_digit(*self->at); most_digits--)
        value = PF_MIN(value, INT32_MAX) * 10 + (*self->at++ - '0');
    return value;
}

/* A list of images may begin with "P1 " too, so a number must follow. */
static bool recognises(const uint8_t *bytes, size_t size) {
    if (size < 3 || bytes[0] != 'P' || bytes[1] < '1' || bytes[1] > '6' ||
        (bytes[2] != '\n' && bytes[2] != '\r' && bytes[2] != ' '))
        return false;
    pixmap self = {.at = bytes + 2, .end = bytes + size};
    return !find_token(&self) || is_digit(*self.at);
}

/* Leaves `at` on the first sample. */
static pinfeed_status parse(const pf_encoded *file, pixmap *self, pinfeed_error *error) {
    static const char *const names[] = {"PBM", "PGM", "PPM"};
    int kind = (file->bytes[1] - '1') % 3;
    *self = (pixmap){.name = names[kind],
                     .at = file->bytes + 2,
                     .end = file->bytes + file->size,
                     .is_text = file->bytes[1] <= '3',
                     .is_bilevel = kind == 0,
                     .channels = kind == 2 ? PF_RGB : 1};
    self->size.width = read_number(self, SIZE_MAX);
    self->size.height = read_number(self, SIZE_MAX);
    self->most = self->is_bilevel ? 1 : read_number(self, SIZE_MAX);
    if (self->at < self->end && *self->at == '#')
        skip_comment(self);
    if (self->at == self->end)
        return pf_header_ran_out(file, self->name, error);
    if (self->size.height < 0 || self->most < 1 || self->most > UINT16_MAX ||
        !is_space(*self->at++))
        return DAMAGED(error);
    return pf_check_image_size(self->size, "the image", error);
}

static pinfeed_status read_header(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                  pinfeed_error *error) {
    (void)ignore_exif;
    pixmap self;
    PF_TRY(parse(file, &self, error));
    header->stored = self.size;
    header->traits = self.most > UINT8_MAX ? PF_IMAGE_IS_DEEP : 0;
    return PINFEED_OK;
}

/* Turns the samples into big-endian pairs of bytes, as the binary form has them. */
static pinfeed_status read_text(pixmap *self, size_t count, uint8_t *out, pinfeed_error *error) {
    for (size_t i = 0; i < count; i++) {
        int64_t value = read_number(self, self->is_bilevel ? 1 : SIZE_MAX);
        if (value < 0 && self->at == self->end)
            return pf_truncated(self->name, error);
        if (value < 0 || value > self->most)
            return DAMAGED(error);
        *out++ = (uint8_t)(value >> 8);
        *out++ = (uint8_t)value;
    }
    return PINFEED_OK;
}

/* Pillow scales deep grey to 16 bits, and all else to 8. */
static uint8_t to_byte(const pixmap *self, unsigned sample) {
    if (self->is_bilevel)
        return sample ? 0 : 255;
    double share = (double)PF_MIN(sample, self->most) / (double)self->most;
    return (uint8_t)(self->most > UINT8_MAX && self->channels == 1 ? lrint(share * UINT16_MAX) >> 8
                                                                   : lrint(share * UINT8_MAX));
}

static void convert_row(const pixmap *self, const uint8_t *row, unsigned bits, pf_rect area,
                        bool wide, uint8_t *out) {
    for (size_t x = (size_t)area.x, at = 0; x < (size_t)(area.x + area.width); x++)
        for (size_t channel = 0; channel < PF_RGB; channel++, at++) {
            unsigned sample =
                pf_packed_sample(row, bits, self->channels == 1 ? x : PF_RGB * x + channel);
            if (wide)
                ((uint16_t *)out)[at] = (uint16_t)sample;
            else
                out[at] = to_byte(self, sample);
        }
}

static pinfeed_status decode(pf_codec_scratch *scratch, const pf_decode_job *job,
                             pf_picture *picture, pinfeed_error *error) {
    pixmap self;
    PF_TRY(parse(&job->file, &self, error));
    unsigned bits = self.is_text || self.most > UINT8_MAX ? 16 : self.is_bilevel ? 1 : 8;
    size_t samples = (size_t)self.size.width * self.channels, height = (size_t)self.size.height;
    size_t stride = (samples * bits + 7) / 8;
    if ((size_t)(self.end - self.at) < (self.is_text ? samples : stride) * height)
        return pf_truncated(self.name, error);
    const uint8_t *rows = self.at;
    if (self.is_text) {
        uint8_t *binary = pf_arena_take(&scratch->arena, stride * height);
        PF_TRY(binary ? read_text(&self, samples * height, binary, error) : PF_NO_MEMORY(error));
        rows = binary;
    } else if (self.channels == PF_RGB && self.most == UINT8_MAX) {
        *picture = pf_packed_picture(rows, self.size, PF_RGB_PIXELS);
        return PINFEED_OK;
    }

    pf_rect area = job->wanted;
    pf_pixel_type type = pf_decoded_type(job);
    uint8_t *out = pf_make_picture(&scratch->pixels, area, type, picture);
    if (!out)
        return PF_NO_MEMORY(error);
    pf_palette greys;
    bool is_painted = self.channels == 1 && bits <= 8;
    unsigned shift = job->as_classes ? 7 : 0; /* a bitmap's white is then 1 */
    for (unsigned i = 0; is_painted && i < PF_COUNT(greys.colours); i++)
        memset(greys.colours[i], to_byte(&self, i) >> shift, PF_RGB);
    if (job->as_classes && bits > 1)
        pf_show_indices(&greys);
    for (int64_t y = area.y; y < area.y + area.height; y++, out += picture->stride) {
        const uint8_t *row = rows + (size_t)y * stride;
        if (is_painted)
            pf_paint_row(&greys, row, bits, (size_t)area.x, (size_t)area.width, out);
        else
            convert_row(&self, row, bits, area, type.dtype == PINFEED_UINT16, out);
    }
    return PINFEED_OK;
}

const pf_image_codec pf_pnm_codec = {
    .name = "Netpbm",
    .extensions = ".ppm.pgm",
    .rare_extensions = ".pbm.pnm",
    .recognises = recognises,
    .read_header = read_header,
    .decode = decode,
};
