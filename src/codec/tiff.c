/* TIFF and BigTIFF. The first page's directory is read here, and tiff_decode.c decodes it. */
#include "base/util.h"
#include "codec/tiff_decode.h"

enum {
    SUBFILE_TYPE = 254,
    WIDTH = 256,
    HEIGHT = 257,
    BITS = 258,
    ORIENTATION = 274,
    SAMPLE_FORMAT = 339
};

typedef struct tiff_file {
    const pf_encoded *file;
    size_t word; /* the bytes of an offset */
    bool ran_out;
} tiff_file;

typedef struct page {
    uint64_t subfile_type, width, height, bits, orientation, sample_format;
    uint64_t next;
} page;

static bool recognises(const uint8_t *bytes, size_t size) {
    return PF_STARTS_WITH(bytes, size, "II*\0") || PF_STARTS_WITH(bytes, size, "MM\0*") ||
           PF_STARTS_WITH(bytes, size, "II+\0\x08\0") || PF_STARTS_WITH(bytes, size, "MM\0+\0\x08");
}

static uint64_t load(tiff_file *self, uint64_t at, size_t size) {
    const pf_encoded *file = self->file;
    self->ran_out |= at > file->size || size > file->size - at;
    uint64_t value = 0;
    for (size_t i = 0; !self->ran_out && i < size; i++)
        value = value << 8 | file->bytes[at + (file->bytes[0] == 'M' ? i : size - 1 - i)];
    return value;
}

/* 0 unless the entry holds whole numbers. */
static uint64_t first_value(tiff_file *self, uint64_t entry) {
    static const uint8_t sizes[] = {[1] = 1, [3] = 2, [4] = 4, [6] = 1, [8] = 2, [9] = 4, [16] = 8};
    uint64_t type = load(self, entry + 2, 2), count = load(self, entry + 4, self->word);
    size_t size = type < PF_COUNT(sizes) ? sizes[type] : 0;
    uint64_t at = entry + 4 + self->word;
    if (!size || !count)
        return 0;
    return load(self, count > self->word / size ? load(self, at, self->word) : at, size);
}

static page read_page(tiff_file *self, uint64_t at) {
    page found = {0};
    size_t count_size = self->word == 4 ? 2 : 8;
    uint64_t count = load(self, at, count_size);
    for (at += count_size; count && !self->ran_out; count--, at += 4 + 2 * self->word) {
        uint64_t *value = NULL;
        switch (load(self, at, 2)) {
        case SUBFILE_TYPE: value = &found.subfile_type; break;
        case WIDTH: value = &found.width; break;
        case HEIGHT: value = &found.height; break;
        case BITS: value = &found.bits; break;
        case ORIENTATION: value = &found.orientation; break;
        case SAMPLE_FORMAT: value = &found.sample_format; break;
        default: break;
        }
        if (value && !*value)
            *value = PF_MIN(first_value(self, at), UINT32_MAX);
    }
    tiff_file rest = *self; /* the file may end without the link to a next page */
    found.next = load(&rest, at, self->word);
    return found;
}

static pinfeed_status read_header(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                  pinfeed_error *error) {
    (void)ignore_exif;
    enum { UNSIGNED = 1, REDUCED_OR_MASK = 1 | 4 };
    tiff_file self = {.file = file, .word = file->bytes[2] + file->bytes[3] == '+' ? 8 : 4};
    page first = read_page(&self, load(&self, self.word, self.word));
    if (self.ran_out)
        return pf_header_ran_out(file, "TIFF", error);
    header->stored = (pf_extent){(int64_t)first.width, (int64_t)first.height};
    header->exif = (int64_t)first.orientation;
    if (first.bits > 8)
        header->traits = first.bits > 16 || first.sample_format > UNSIGNED ? PF_IMAGE_IS_CLIPPED
                                                                           : PF_IMAGE_IS_DEEP;
    page second = first.next ? read_page(&self, first.next) : (page){0};
    if (second.width && !(second.subfile_type & REDUCED_OR_MASK))
        header->traits |= PF_IMAGE_HAS_FRAMES;
    return pf_check_image_size(header->stored, "the image", error);
}

const pf_image_codec pf_tiff_codec = {
    .name = "TIFF",
    .extensions = ".tif.tiff",
    .package = "libtiff 4.5 or later (libtiff-dev)",
    .recognises = recognises,
    .read_header = read_header,
#ifdef PF_HAVE_TIFF
    .decode = pf_tiff_decode,
#endif
};
