/* Windows and OS/2 bitmaps: with a palette, run lengths, or colours under bit masks. */
#include "base/util.h"
#include "codec/image_codec.h"
#include "codec/pixels.h"

#include <stdlib.h>

enum { FILE_HEADER = 14, OS2_HEADER = 12, WINDOWS_HEADER = 40, LONGEST_HEADER = 124 };
enum { PLAIN, RUNS_OF_8, RUNS_OF_4, MASKED, MASKED_WITH_ALPHA = 6 };

typedef struct bitmap {
    pf_extent size;
    bool top_down;
    uint32_t bits, compression, masks[PF_RGB];
    size_t palette_at, entry_bytes, colours, pixels_at;
} bitmap;

static bool recognises(const uint8_t *bytes, size_t size) {
    return size >= FILE_HEADER + 4 && !memcmp(bytes, "BM", 2) &&
           pf_load_little(bytes + FILE_HEADER, 4) <= LONGEST_HEADER;
}

static bool has_runs(const bitmap *self) {
    return self->compression == RUNS_OF_8 || self->compression == RUNS_OF_4;
}

static bool has_masks(const bitmap *self) {
    return self->compression == MASKED || self->compression == MASKED_WITH_ALPHA;
}

static pinfeed_status check_kind(const bitmap *self, pinfeed_error *error) {
    uint32_t bits = self->bits;
    bool indexed = bits == 1 || bits == 2 || bits == 4 || bits == 8;
    bool direct = bits == 16 || bits == 24 || bits == 32;
    if (has_runs(self)    ? bits == (self->compression == RUNS_OF_8 ? 8 : 4)
        : has_masks(self) ? direct
                          : self->compression == PLAIN && (indexed || direct))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "a BMP with %u bits a pixel and compression %u cannot be decoded; convert it to "
                   "PNG",
                   bits, self->compression);
}

static pinfeed_status parse(const pf_encoded *file, bitmap *self, pinfeed_error *error) {
    const uint8_t *info = file->bytes + FILE_HEADER;
    size_t info_size = pf_load_little(info, 4), end = FILE_HEADER + info_size;
    if (info_size != OS2_HEADER && info_size < WINDOWS_HEADER)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the BMP's header is damaged");
    if (file->size < end)
        return pf_header_ran_out(file, "BMP", error);
    if (info_size == OS2_HEADER) {
        *self = (bitmap){.size = {pf_load_little(info + 4, 2), pf_load_little(info + 6, 2)},
                         .bits = pf_load_little(info + 10, 2),
                         .entry_bytes = 3};
    } else {
        int64_t height = (int32_t)pf_load_little(info + 8, 4);
        *self = (bitmap){.size = {pf_load_little(info + 4, 4), llabs(height)},
                         .top_down = height < 0,
                         .bits = pf_load_little(info + 14, 2),
                         .compression = pf_load_little(info + 16, 4),
                         .colours = pf_load_little(info + 32, 4),
                         .entry_bytes = 4};
    }
    PF_TRY(check_kind(self, error));
    /* The masks lie at one place, which is past the end of the shortest header. */
    end = PF_MAX(end, has_masks(self) ? FILE_HEADER + WINDOWS_HEADER + sizeof self->masks : 0);
    if (file->size < end)
        return pf_header_ran_out(file, "BMP", error);
    for (size_t i = 0; has_masks(self) && i < PF_RGB; i++)
        self->masks[i] = pf_load_little(info + WINDOWS_HEADER + 4 * i, 4);
    if (!(self->masks[0] | self->masks[1] | self->masks[2]))
        for (size_t i = 0; i < PF_RGB; i++)
            self->masks[i] = self->bits == 16 ? 0x7c00u >> 5 * i : 0xff0000u >> 8 * i;
    self->colours = self->bits > 8 ? 0 : self->colours ? self->colours : (size_t)1 << self->bits;
    self->palette_at = end;
    self->pixels_at = pf_load_little(file->bytes + 10, 4);
    if (self->pixels_at <= end) /* some writers leave it out, or forget the palette */
        self->pixels_at = end + self->colours * self->entry_bytes;
    return pf_check_image_size(self->size, "the image", error);
}

static pinfeed_status read_header(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                  pinfeed_error *error) {
    (void)ignore_exif;
    bitmap self = {0};
    PF_TRY(parse(file, &self, error));
    header->stored = self.size;
    return PINFEED_OK;
}

/* Writes a byte for each pixel, in the file's order of rows. Pixels that are jumped over are 0.
 * False if the runs end too soon. */
static bool expand_runs(const bitmap *self, const uint8_t *in, size_t size, uint8_t *indices) {
    enum { END_OF_ROW, END_OF_IMAGE, JUMP };
    size_t width = (size_t)self->size.width, total = width * (size_t)self->size.height;
    size_t row = 0, x = 0, done = 0; /* `row` counts pixels */
    for (size_t at = 0; done < total;) {
        if (at + 2 > size || (!in[at] && in[at + 1] == END_OF_IMAGE))
            return false;
        size_t count = in[at], code = in[at + 1], cycle = 8 / self->bits;
        const uint8_t *samples = in + at + 1;
        at += 2;
        if (!count && code > JUMP) {
            size_t bytes = (code * self->bits + 7) / 8;
            if (at + bytes > size)
                return false;
            count = cycle = code;
            samples = in + at;
            at += pf_round_up(bytes, 2);
        } else if (!count && code == JUMP) {
            if (at + 2 > size)
                return false;
            x += in[at];
            row += in[at + 1] * width;
            at += 2;
        } else if (!count) {
            row += width;
            x = 0;
        }
        size_t reached = PF_MIN(row + PF_MIN(x, width), total);
        memset(indices + done, 0, reached - done);
        done = reached;
        for (size_t i = 0; i < count && x < width; i++, x++)
            indices[done++] = (uint8_t)pf_packed_sample(samples, self->bits, i % cycle);
    }
    return true;
}

static void unmask_row(const bitmap *self, const uint8_t *in, size_t count, uint8_t *out) {
    size_t step = self->bits / 8;
    for (size_t channel = 0; channel < PF_RGB; channel++) {
        uint32_t mask = self->masks[channel], shift = mask ? (uint32_t)__builtin_ctz(mask) : 0;
        uint64_t most = PF_MAX(mask >> shift, 1);
        bool is_byte = most == 255 && shift % 8 == 0 && shift < self->bits;
        for (size_t x = 0; is_byte && x < count; x++)
            out[PF_RGB * x + channel] = in[step * x + shift / 8];
        for (size_t x = 0; !is_byte && x < count; x++) {
            uint64_t value = (pf_load_little(in + step * x, step) & mask) >> shift;
            out[PF_RGB * x + channel] = (uint8_t)(value * 255 / most);
        }
    }
}

static pinfeed_status decode(pf_codec_scratch *scratch, const pf_decode_job *job,
                             pf_picture *picture, pinfeed_error *error) {
    const pf_encoded *file = &job->file;
    bitmap self = {0};
    PF_TRY(parse(file, &self, error));
    if (self.pixels_at > file->size)
        return pf_truncated("BMP", error);
    const uint8_t *rows = file->bytes + self.pixels_at;
    size_t width = (size_t)self.size.width, height = (size_t)self.size.height;
    size_t left = file->size - self.pixels_at, used = (width * self.bits + 7) / 8;
    size_t stride = has_runs(&self) ? width : pf_round_up(used, 4);
    if (has_runs(&self)) {
        uint8_t *indices = pf_arena_take(&scratch->arena, width * height);
        if (!indices)
            return PF_NO_MEMORY(error);
        if (!expand_runs(&self, rows, left, indices))
            return pf_truncated("BMP", error);
        rows = indices;
        self.bits = 8;
    } else if (left < (height - 1) * stride + used) {
        return pf_truncated("BMP", error);
    }

    pf_palette palette = {0};
    size_t colours = PF_MIN(self.colours, (file->size - self.palette_at) / self.entry_bytes);
    for (size_t i = 0; i < PF_MIN(colours, PF_COUNT(palette.colours)); i++) {
        const uint8_t *entry = file->bytes + self.palette_at + i * self.entry_bytes;
        memcpy(palette.colours[i], (uint8_t[]){entry[2], entry[1], entry[0]}, PF_RGB);
    }
    if (job->as_classes)
        pf_show_indices(&palette);
    pf_rect area = job->wanted;
    uint8_t *out = pf_make_picture(&scratch->pixels, area, PF_RGB_PIXELS, picture);
    if (!out)
        return PF_NO_MEMORY(error);
    for (size_t y = (size_t)area.y; y < (size_t)(area.y + area.height); y++) {
        const uint8_t *row = rows + (self.top_down ? y : height - 1 - y) * stride;
        if (self.bits <= 8)
            pf_paint_row(&palette, row, self.bits, (size_t)area.x, (size_t)area.width, out);
        else
            unmask_row(&self, row + (size_t)area.x * self.bits / 8, (size_t)area.width, out);
        out += picture->stride;
    }
    return PINFEED_OK;
}

const pf_image_codec pf_bmp_codec = {
    .name = "BMP",
    .extensions = ".bmp",
    .recognises = recognises,
    .read_header = read_header,
    .decode = decode,
};
