/* libtiff inflates a page's blocks, which are strips or tiles, and their samples are turned into
 * RGB here, as Pillow would. Every message of the library goes to this file's own handlers. */
#include "codec/tiff_decode.h"

#include "base/util.h"
#include "codec/pixels.h"

#include <stdio.h>
#include <tiffio.h>

enum { MOST_SAMPLES = 8, MOST_PLANES = 4 };
/* Tiles may reach past a small image by this many pixels in all. */
#define TILE_SLACK ((uint64_t)1 << 26)

typedef struct reading {
    const pf_decode_job *job;
    pf_codec_scratch *scratch;
    TIFF *tiff;
    uint64_t position;
    bool in_pixels, out_of_memory;
    char problem[160]; /* the library's first, or "" */

    uint16_t bits, samples, format, photometric;
    bool is_planar, is_premultiplied;
    size_t planes; /* of the samples that matter */
    pf_extent block;
    size_t row_bytes, block_bytes;
    pf_palette palette; /* unless `planes` are unpacked */
    bool is_painted;
} reading;

static tmsize_t read_input(thandle_t handle, void *bytes, tmsize_t size) {
    reading *self = handle;
    const pf_encoded *file = &self->job->file;
    size_t at = PF_MIN(self->position, file->size), count = PF_MIN((size_t)size, file->size - at);
    memcpy(bytes, file->bytes + at, count);
    self->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_nothing(thandle_t handle, void *bytes, tmsize_t size) {
    (void)handle, (void)bytes, (void)size;
    return -1;
}

static toff_t input_size(thandle_t handle) {
    return ((reading *)handle)->job->file.size;
}

static toff_t seek_input(thandle_t handle, toff_t offset, int whence) {
    reading *self = handle;
    toff_t start = whence == SEEK_CUR ? self->position : whence == SEEK_END ? input_size(self) : 0;
    return self->position = start + offset;
}

static int close_input(thandle_t handle) {
    (void)handle;
    return 0;
}

static int map_input(thandle_t handle, void **bytes, toff_t *size) {
    *bytes = (void *)((reading *)handle)->job->file.bytes;
    *size = input_size(handle);
    return 1;
}

static void unmap_input(thandle_t handle, void *bytes, toff_t size) {
    (void)handle, (void)bytes, (void)size;
}

/* Returning 1 keeps a message from the process-wide handlers, which print. */
PF_PRINTF(4, 0)
static int on_error(TIFF *tiff, void *user, const char *module, const char *format,
                    va_list arguments) {
    (void)tiff, (void)module;
    reading *self = user;
    self->out_of_memory |= errno == ENOMEM;
    if (!self->problem[0])
        vsnprintf(self->problem, sizeof self->problem, format, arguments);
    return 1;
}

/* The JPEG and fax decoders only warn when they make up pixels. */
PF_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list arguments) {
    reading *self = user;
    self->out_of_memory |= errno == ENOMEM;
    bool is_loss = self->in_pixels && module &&
                   (!strcmp(module, "JPEGLib") || !strncmp(module, "Fax", 3) ||
                    strstr(format, "Improper JPEG strip"));
    return is_loss ? on_error(tiff, user, module, format, arguments) : 1;
}

static pinfeed_status damaged(const reading *self, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "the TIFF is damaged or truncated (%s); fetch it again",
                   self->problem[0] ? self->problem : "its tags disagree");
}

/* Those of Pillow. The libraries behind some others end the process on bad input. */
static pinfeed_status check_compression(uint16_t compression, pinfeed_error *error) {
    static const uint16_t known[] = {
        COMPRESSION_NONE,      COMPRESSION_CCITTRLE,      COMPRESSION_CCITTFAX3,
        COMPRESSION_CCITTFAX4, COMPRESSION_LZW,           COMPRESSION_OJPEG,
        COMPRESSION_JPEG,      COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,
        COMPRESSION_CCITTRLEW, COMPRESSION_PACKBITS,      COMPRESSION_THUNDERSCAN,
        COMPRESSION_LZMA,      COMPRESSION_ZSTD,          COMPRESSION_WEBP};
    for (size_t i = 0; i < PF_COUNT(known); i++)
        if (compression == known[i] && TIFFIsCODECConfigured(compression))
            return PINFEED_OK;
    const TIFFCodec *codec = TIFFFindCODEC(compression);
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "a TIFF with compression %d (%s) cannot be decoded; save it with LZW or Deflate",
                   compression, codec ? codec->name : "unknown");
}

static bool is_grey(const reading *self) {
    return self->photometric == PHOTOMETRIC_MINISBLACK ||
           self->photometric == PHOTOMETRIC_MINISWHITE;
}

static pinfeed_status check_samples(reading *self, pinfeed_error *error) {
    bool is_palette = self->photometric == PHOTOMETRIC_PALETTE;
    self->planes = is_grey(self) || is_palette                  ? 1
                   : self->photometric == PHOTOMETRIC_RGB       ? PF_RGB
                   : self->photometric == PHOTOMETRIC_YCBCR     ? PF_RGB
                   : self->photometric == PHOTOMETRIC_SEPARATED ? 4
                                                                : 0;
    if (!self->planes)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "a TIFF in colour space %d, which is not grey, RGB, YCbCr or CMYK, cannot be "
            "decoded; convert it to RGB",
            self->photometric);
    if (self->samples < self->planes || self->samples > (self->planes == 1 ? 2 : MOST_SAMPLES))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the TIFF's %d bands are not the colours of a picture; save it as .npy",
                       self->samples);
    bool is_whole = self->format == SAMPLEFORMAT_UINT || self->format == SAMPLEFORMAT_INT;
    bool is_packed = self->bits <= (is_palette ? 8 : 16) && self->format == SAMPLEFORMAT_UINT;
    if (!is_packed &&
        (is_palette || !((is_whole && (self->bits == 8 || self->bits == 16)) ||
                         ((is_whole || self->format == SAMPLEFORMAT_IEEEFP) && self->bits == 32))))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a TIFF with %d-bit samples of format %d cannot be decoded; save it as .npy",
                       self->bits, self->format);
    uint16_t extras, *kinds;
    self->is_premultiplied = self->planes < MOST_PLANES && self->samples > self->planes &&
                             !is_palette &&
                             TIFFGetField(self->tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds) &&
                             extras && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
    self->planes += self->is_premultiplied;
    return PINFEED_OK;
}

static pinfeed_status describe_samples(reading *self, pinfeed_error *error) {
    TIFF *tiff = self->tiff;
    uint32_t width = 0, height = 0;
    uint16_t compression, planar;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &self->photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &self->bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &self->samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &self->format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &planar);
    const pf_image_header *header = &self->job->header;
    if (!pf_same_extent((pf_extent){width, height}, header->stored) || !self->bits ||
        (self->bits > 8) != pf_has_wide_samples(header))
        return damaged(self, error);
    PF_TRY(check_compression(compression, error));
    self->is_planar = planar == PLANARCONFIG_SEPARATE && self->samples > 1;
    if (self->photometric == PHOTOMETRIC_YCBCR && self->samples == 1)
        self->photometric = PHOTOMETRIC_MINISBLACK;
    if (self->photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
        !self->is_planar && TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        self->photometric = PHOTOMETRIC_RGB;
    return check_samples(self, error);
}

static pinfeed_status describe_blocks(reading *self, pinfeed_error *error) {
    TIFF *tiff = self->tiff;
    pf_extent image = self->job->header.stored;
    uint32_t width = (uint32_t)image.width, height = 0;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &height);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &height);
        height = (uint32_t)PF_MIN(height, image.height);
    }
    if (!width || !height || width > PF_MAX_IMAGE_SIDE || height > PF_MAX_IMAGE_SIDE ||
        (uint64_t)((image.width + width - 1) * (image.height + height - 1)) >
            4 * (uint64_t)(image.width * image.height) + TILE_SLACK)
        return damaged(self, error);
    self->block = (pf_extent){width, height};
    self->row_bytes = ((size_t)width * (self->is_planar ? 1 : self->samples) * self->bits + 7) / 8;
    self->block_bytes = self->row_bytes * height;
    return PINFEED_OK;
}

/* Small samples of one plane are looked up, whether they are indices or greys. */
static pinfeed_status fill_palette(reading *self, pinfeed_error *error) {
    uint16_t *maps[PF_RGB];
    self->is_painted = self->planes == 1 && self->bits <= 8;
    if (self->is_painted && !is_grey(self) &&
        !TIFFGetField(self->tiff, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]))
        return damaged(self, error);
    unsigned most = self->is_painted ? (1u << self->bits) - 1 : 0;
    for (unsigned i = 0; most && i <= most; i++)
        for (size_t channel = 0; channel < PF_RGB; channel++) {
            unsigned light = self->photometric == PHOTOMETRIC_MINISWHITE ? most - i : i;
            self->palette.colours[i][channel] = (uint8_t)(self->job->as_classes ? light
                                                          : is_grey(self)       ? light * 255 / most
                                                                          : maps[channel][i] >> 8u);
        }
    return PINFEED_OK;
}

/* Sample `at` of a row, from 0 to `top`. The library has put whole bytes in native order. */
static inline unsigned sample_at(const reading *self, const uint8_t *row, size_t at, unsigned top) {
    if (self->bits == 8)
        return row[at];
    if (self->bits < 8)
        return pf_packed_sample(row, self->bits, at) * 255 / ((1u << self->bits) - 1);
    if (self->bits <= 16 && self->format == SAMPLEFORMAT_UINT) {
        unsigned value =
            self->bits == 16 ? ((const uint16_t *)row)[at] : pf_packed_sample(row, self->bits, at);
        return top == UINT16_MAX ? value : value >> (self->bits - 8);
    }
    double value = self->bits == 16                    ? (double)((const int16_t *)row)[at]
                   : self->format == SAMPLEFORMAT_INT  ? (double)((const int32_t *)row)[at]
                   : self->format == SAMPLEFORMAT_UINT ? (double)((const uint32_t *)row)[at]
                                                       : (double)((const float *)row)[at];
    return value >= top ? top : value > 0 ? (unsigned)value : 0;
}

static void mix_colour(const reading *self, unsigned *values, unsigned top) {
    size_t colours = self->planes - self->is_premultiplied;
    for (size_t i = 0; self->is_premultiplied && i < colours; i++)
        values[i] = values[colours] ? PF_MIN(values[i] * top / values[colours], top) : 0;
    if (colours == 1)
        values[1] = values[2] = values[0];
    for (size_t i = 0; colours == 4 && i < PF_RGB; i++) {
        unsigned light = top - values[3];
        values[i] = light - (values[i] * light + top / 2) / top;
    }
}

/* `row` is that of the first plane. */
static void convert_row(const reading *self, const uint8_t *row, size_t first, size_t count,
                        bool wide, uint8_t *out) {
    size_t step = self->is_planar ? 1 : self->samples;
    if (self->is_painted) {
        for (size_t x = 0; step > 1 && x < count; x++)
            pf_paint_row(&self->palette, row, self->bits, (first + x) * step, 1, out + PF_RGB * x);
        if (step == 1)
            pf_paint_row(&self->palette, row, self->bits, first, count, out);
        return;
    }
    if (self->bits == 8 && step == PF_RGB) {
        memcpy(out, row + first * PF_RGB, count * PF_RGB);
        return;
    }
    unsigned top = wide ? UINT16_MAX : UINT8_MAX, values[MOST_PLANES] = {0};
    for (size_t x = first, at = 0; x < first + count; x++) {
        for (size_t i = 0; i < self->planes; i++)
            values[i] = self->is_planar ? sample_at(self, row + i * self->block_bytes, x, top)
                                        : sample_at(self, row, x * step + i, top);
        mix_colour(self, values, top);
        for (size_t i = 0; i < PF_RGB; i++, at++)
            if (wide)
                ((uint16_t *)out)[at] = (uint16_t)values[i];
            else
                out[at] = (uint8_t)values[i];
    }
}

static bool read_block(reading *self, uint32_t x, uint32_t y, uint8_t *planes) {
    TIFF *tiff = self->tiff;
    int64_t rows = self->block.height;
    if (!TIFFIsTiled(tiff))
        rows = PF_MIN(rows, self->job->header.stored.height - y);
    tmsize_t size = (tmsize_t)self->row_bytes * rows;
    for (size_t i = 0; i < (self->is_planar ? self->planes : 1); i++) {
        uint8_t *into = planes + i * self->block_bytes;
        tmsize_t got =
            TIFFIsTiled(tiff)
                ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, (uint16_t)i), into, size)
                : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, (uint16_t)i), into, size);
        if (got != size || self->problem[0])
            return false;
    }
    return true;
}

static pinfeed_status read_blocks(reading *self, pf_picture *picture, pinfeed_error *error) {
    const pf_decode_job *job = self->job;
    pf_rect wanted = job->wanted;
    pf_extent image = job->header.stored, block = self->block;
    pf_pixel_type type = pf_decoded_type(job);
    uint8_t *planes = pf_arena_take(&self->scratch->arena,
                                    self->block_bytes * (self->is_planar ? self->planes : 1));
    uint8_t *out = pf_make_picture(&self->scratch->pixels, wanted, type, picture);
    if (!planes || !out)
        return PF_NO_MEMORY(error);
    for (int64_t y = 0; y < image.height; y += block.height)
        for (int64_t x = 0; x < image.width; x += block.width) {
            int64_t left = PF_MAX(x, wanted.x), top = PF_MAX(y, wanted.y);
            int64_t right = PF_MIN(x + block.width, wanted.x + wanted.width);
            int64_t bottom = PF_MIN(y + block.height, wanted.y + wanted.height);
            bool is_wanted = left < right && top < bottom;
            if ((is_wanted || !job->known_sound) &&
                !read_block(self, (uint32_t)x, (uint32_t)y, planes))
                return damaged(self, error);
            for (int64_t row = top; is_wanted && row < bottom; row++)
                convert_row(self, planes + (size_t)(row - y) * self->row_bytes, (size_t)(left - x),
                            (size_t)(right - left), type.dtype == PINFEED_UINT16,
                            (uint8_t *)pf_picture_at(picture, left, row));
        }
    return PINFEED_OK;
}

/* The library undoes its subsampling, but only for a whole image at once. */
static pinfeed_status read_ycbcr(reading *self, pf_picture *picture, pinfeed_error *error) {
    pf_extent size = self->job->header.stored;
    size_t count = (size_t)(size.width * size.height);
    uint32_t *packed = pf_arena_take(&self->scratch->arena, count * sizeof *packed);
    uint8_t *out = pf_make_picture(&self->scratch->pixels, pf_whole(size), PF_RGB_PIXELS, picture);
    if (!packed || !out)
        return PF_NO_MEMORY(error);
    uint16_t as_stored;
    TIFFGetFieldDefaulted(self->tiff, TIFFTAG_ORIENTATION, &as_stored);
    if (!TIFFReadRGBAImageOriented(self->tiff, (uint32_t)size.width, (uint32_t)size.height, packed,
                                   as_stored, 1) ||
        self->problem[0])
        return damaged(self, error);
    for (size_t i = 0; i < count; i++)
        for (size_t channel = 0; channel < PF_RGB; channel++)
            *out++ = (uint8_t)(packed[i] >> 8 * channel);
    return PINFEED_OK;
}

static pinfeed_status read_page(reading *self, pf_picture *picture, pinfeed_error *error) {
    self->problem[0] = '\0'; /* opening passes over tags that it cannot read */
    PF_TRY(describe_samples(self, error));
    PF_TRY(describe_blocks(self, error));
    PF_TRY(fill_palette(self, error));
    self->in_pixels = true;
    return self->photometric == PHOTOMETRIC_YCBCR ? read_ycbcr(self, picture, error)
                                                  : read_blocks(self, picture, error);
}

pinfeed_status pf_tiff_decode(pf_codec_scratch *scratch, const pf_decode_job *job,
                              pf_picture *picture, pinfeed_error *error) {
    reading self = {.job = job, .scratch = scratch};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return PF_NO_MEMORY(error);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, &self);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, &self);
    /* No tag of a sound file asks for more than its pixels or its own bytes could fill. */
    size_t pixels = (size_t)(job->header.stored.width * job->header.stored.height);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options,
                                        (tmsize_t)(16 * (pixels + job->file.size) + TILE_SLACK));
    errno = 0;
    self.tiff = TIFFClientOpenExt("image", "r", &self, read_input, write_nothing, seek_input,
                                  close_input, input_size, map_input, unmap_input, options);
    TIFFOpenOptionsFree(options);
    pinfeed_status status = self.tiff ? read_page(&self, picture, error) : damaged(&self, error);
    if (self.tiff)
        TIFFClose(self.tiff);
    return self.out_of_memory || (status != PINFEED_OK && errno == ENOMEM) ? PF_NO_MEMORY(error)
                                                                           : status;
}
