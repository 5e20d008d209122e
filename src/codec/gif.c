/* The first frame of a GIF. Its blocks are found here, and giflib expands the frame's codes. */
#include "base/util.h"
#include "codec/image_codec.h"
#include "codec/pixels.h"

enum { SCREEN_BYTES = 13, DESCRIPTOR_BYTES = 10, HAS_PALETTE = 0x80, IS_INTERLACED = 0x40 };
enum { EXTENSION = '!', FRAME = ',', TRAILER = ';', GRAPHIC_CONTROL = 0xf9 };

typedef struct first_frame {
    size_t at, codes_at; /* of its descriptor, and of its first block of codes */
    size_t palette_at, colours;
    pf_rect area;
    pf_extent screen;
    uint8_t backdrop; /* the index around the frame */
    bool is_interlaced;
} first_frame;

static bool recognises(const uint8_t *bytes, size_t size) {
    return PF_STARTS_WITH(bytes, size, "GIF87a") || PF_STARTS_WITH(bytes, size, "GIF89a");
}

static size_t skip_blocks(const pf_encoded *file, size_t at) {
    while (at < file->size && file->bytes[at])
        at += 1 + file->bytes[at];
    return at + 1;
}

/* Stops at a frame, the trailer or the end. Like Pillow and browsers, it passes over stray bytes.
 */
static size_t skip_extensions(const pf_encoded *file, size_t at, uint8_t *transparent) {
    const uint8_t *bytes = file->bytes;
    while (at < file->size && bytes[at] != FRAME && bytes[at] != TRAILER) {
        if (bytes[at++] != EXTENSION)
            continue;
        if (at + 6 <= file->size && bytes[at] == GRAPHIC_CONTROL && bytes[at + 2] & 1)
            *transparent = bytes[at + 5];
        at = skip_blocks(file, at + 1);
    }
    return at;
}

/* Returns the place after the palette that `flags` may announce. */
static size_t take_palette(first_frame *self, uint8_t flags, size_t at) {
    if (!(flags & HAS_PALETTE))
        return at;
    self->palette_at = at;
    self->colours = (size_t)2 << (flags & 7);
    return at + PF_RGB * self->colours;
}

static pinfeed_status parse(const pf_encoded *file, first_frame *self, pinfeed_error *error) {
    const uint8_t *bytes = file->bytes;
    *self = (first_frame){0};
    if (file->size < SCREEN_BYTES)
        return pf_header_ran_out(file, "GIF", error);
    self->at = skip_extensions(file, take_palette(self, bytes[10], SCREEN_BYTES), &self->backdrop);
    if (self->at < file->size && bytes[self->at] == TRAILER)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the GIF is damaged: it holds no picture");
    if (self->at + DESCRIPTOR_BYTES > file->size)
        return pf_header_ran_out(file, "GIF", error);
    const uint8_t *descriptor = bytes + self->at;
    pf_rect area = {pf_load_little(descriptor + 1, 2), pf_load_little(descriptor + 3, 2),
                    pf_load_little(descriptor + 5, 2), pf_load_little(descriptor + 7, 2)};
    self->area = area;
    self->screen = (pf_extent){PF_MAX(pf_load_little(bytes + 6, 2), area.x + area.width),
                               PF_MAX(pf_load_little(bytes + 8, 2), area.y + area.height)};
    self->is_interlaced = descriptor[9] & IS_INTERLACED;
    self->codes_at = take_palette(self, descriptor[9], self->at + DESCRIPTOR_BYTES) + 1;
    if (self->codes_at > file->size)
        return pf_header_ran_out(file, "GIF", error);
    PF_TRY(pf_check_image_size(self->screen, "the image", error));
    return pf_check_image_size(pf_extent_of(area), "the image", error);
}

static pinfeed_status read_header(const pf_encoded *file, bool ignore_exif, pf_image_header *header,
                                  pinfeed_error *error) {
    (void)ignore_exif;
    first_frame frame;
    PF_TRY(parse(file, &frame, error));
    header->stored = frame.screen;
    size_t next = skip_extensions(file, skip_blocks(file, frame.codes_at), &(uint8_t){0});
    header->traits = next < file->size && file->bytes[next] == FRAME ? PF_IMAGE_HAS_FRAMES : 0;
    return PINFEED_OK;
}

#ifdef PF_HAVE_GIF

#include <errno.h>
#include <gif_lib.h>

/* The library is shown a screen with no palette, and then the frame. */
typedef struct gif_input {
    const uint8_t *at, *end;
    bool is_closed; /* the frame's last block has been supplied */
} gif_input;

static int read_input(GifFileType *gif, GifByteType *bytes, int size) {
    gif_input *input = gif->UserData;
    /* A file may end with its last code. Had this been a code, the library would ask again. */
    if (input->at == input->end && size == 1 && !input->is_closed) {
        input->is_closed = true;
        *bytes = 0;
        return 1;
    }
    if (size > input->end - input->at)
        return 0;
    memcpy(bytes, input->at, (size_t)size);
    input->at += size;
    return size;
}

static bool read_rows(GifFileType *gif, const first_frame *frame, uint8_t *indices) {
    static const struct {
        int64_t first, step;
    } passes[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0, 1}};
    pf_rect area = frame->area;
    if (DGifGetImageDesc(gif) != GIF_OK)
        return false;
    for (size_t i = frame->is_interlaced ? 0 : 4; i < (frame->is_interlaced ? 4 : 5); i++)
        for (int64_t y = passes[i].first; y < area.height; y += passes[i].step)
            if (DGifGetLine(gif, indices + y * area.width, (int)area.width) != GIF_OK)
                return false;
    return true;
}

static pinfeed_status read_indices(const pf_encoded *file, const first_frame *frame,
                                   uint8_t *indices, pinfeed_error *error) {
    static const uint8_t screen[SCREEN_BYTES] = "GIF89a";
    gif_input input = {.at = screen, .end = screen + sizeof screen};
    int code = 0;
    errno = 0;
    GifFileType *gif = DGifOpen(&input, read_input, &code);
    if (!gif)
        return PF_NO_MEMORY(error);
    input = (gif_input){.at = file->bytes + frame->at + 1, .end = file->bytes + file->size};
    bool is_read = read_rows(gif, frame, indices);
    code = errno == ENOMEM ? D_GIF_ERR_NOT_ENOUGH_MEM : gif->Error;
    DGifCloseFile(gif, &(int){0});
    if (is_read)
        return PINFEED_OK;
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return PF_NO_MEMORY(error);
    if (input.is_closed || skip_blocks(file, frame->codes_at) > file->size)
        return pf_truncated("GIF", error);
    return PF_FAIL(error, PINFEED_ERROR_DATA, "the GIF is damaged; fetch it again");
}

static pinfeed_status decode(pf_codec_scratch *scratch, const pf_decode_job *job,
                             pf_picture *picture, pinfeed_error *error) {
    first_frame frame;
    PF_TRY(parse(&job->file, &frame, error));
    pf_rect area = frame.area, wanted = job->wanted;
    uint8_t *indices = pf_arena_take(&scratch->arena, (size_t)(area.width * area.height));
    uint8_t *row = pf_arena_take(&scratch->arena, (size_t)frame.screen.width);
    uint8_t *out = pf_make_picture(&scratch->pixels, wanted, PF_RGB_PIXELS, picture);
    if (!indices || !row || !out)
        return PF_NO_MEMORY(error);
    PF_TRY(read_indices(&job->file, &frame, indices, error));

    pf_palette palette = {0};
    memcpy(&palette, job->file.bytes + frame.palette_at, PF_RGB * frame.colours);
    if (!frame.colours || job->as_classes)
        pf_show_indices(&palette);
    for (int64_t y = wanted.y; y < wanted.y + wanted.height; y++, out += picture->stride) {
        memset(row, frame.backdrop, (size_t)frame.screen.width);
        if (y >= area.y && y < area.y + area.height)
            memcpy(row + area.x, indices + (y - area.y) * area.width, (size_t)area.width);
        pf_paint_row(&palette, row, 8, (size_t)wanted.x, (size_t)wanted.width, out);
    }
    return PINFEED_OK;
}

#endif

const pf_image_codec pf_gif_codec = {
    .name = "GIF",
    .extensions = "",
    .rare_extensions = ".gif",
    .package = "giflib (libgif-dev)",
    .recognises = recognises,
    .read_header = read_header,
#ifdef PF_HAVE_GIF
    .decode = decode,
#endif
};
