#include "codec/png_decode.h"

#include "base/error.h"

#include <png.h>
#include <string.h>

typedef struct reading {
    const pf_decode_job *job;
    pf_codec_scratch *scratch;
    size_t position;
    bool out_of_memory;
    pinfeed_error *error;
} reading;

static void on_error(png_structp png, png_const_charp reason) {
    reading *state = png_get_error_ptr(png);
    pf_error_set(state->error, PINFEED_ERROR_DATA, "the PNG is damaged (%s); fetch it again",
                 reason);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp reason) {
    (void)png;
    (void)reason;
}

static png_voidp take(png_structp png, png_alloc_size_t size) {
    reading *state = png_get_mem_ptr(png);
    void *memory = pf_arena_take(&state->scratch->arena, size);
    state->out_of_memory |= !memory;
    return memory;
}

static void keep(png_structp png, png_voidp memory) {
    (void)png;
    (void)memory;
}

static void read_input(png_structp png, png_bytep bytes, size_t size) {
    reading *state = png_get_io_ptr(png);
    if (size > state->job->file.size - state->position) {
        if (!(png_get_io_state(png) & PNG_IO_CHUNK_CRC)) {
            pf_truncated("PNG", state->error);
            png_longjmp(png, 1);
        }
        /* The file ends with a chunk's last byte, so it may well have every pixel. */
        png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
        memset(bytes, 0, size);
        state->position = state->job->file.size;
        return;
    }
    memcpy(bytes, state->job->file.bytes + state->position, size);
    state->position += size;
}

static pf_pixel_type type_of(const pf_decode_job *job) {
    pf_pixel_type type = pf_decoded_type(job);
    bool is_single =
        job->as_classes && job->header.traits & (PF_IMAGE_HAS_PALETTE | PF_IMAGE_IS_GREY);
    return is_single ? pf_single_channel(type.dtype) : type;
}

/* Returns the number of passes. Gamma and colour profiles are left alone, as Pillow leaves them. */
static int start(png_structp png, png_infop info, reading *state) {
    png_set_read_fn(png, state, read_input);
    png_set_user_limits(png, PF_MAX_IMAGE_SIDE, PF_MAX_IMAGE_SIDE);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    pf_pixel_type type = type_of(state->job);
    if (type.channels == 1) {
        png_set_packing(png);
    } else {
        png_set_expand(png);
        png_set_gray_to_rgb(png);
    }
    if (type.dtype == PINFEED_UINT16)
        png_set_swap(png);
    else
        png_set_strip_16(png);
    png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    pf_extent stored = state->job->header.stored;
    if (png_get_rowbytes(png, info) != (size_t)stored.width * type.bytes ||
        png_get_image_height(png, info) != stored.height)
        png_error(png, "its headers disagree");
    return passes;
}

/* Each row depends on the one above, so only the rows below the crop can be left out. Reading the
 * last row checks the last of the pixels' checksums, so nothing after it is needed, not even IEND.
 */
static void decode(png_structp png, png_infop info, reading *state, pf_picture *picture) {
    const pf_decode_job *job = state->job;
    int passes = start(png, info, state);
    pf_rect area = {0, job->wanted.y, job->header.stored.width, job->wanted.height};
    size_t stride = (size_t)area.width * type_of(job).bytes;
    if (!pf_bytes_reserve(&state->scratch->pixels, (size_t)area.height * stride)) {
        state->out_of_memory = true;
        png_longjmp(png, 1);
    }
    uint8_t *pixels = state->scratch->pixels.data;
    int64_t bottom = area.y + area.height;
    for (int pass = 1; pass <= passes; pass++) {
        int64_t end = pass == passes && job->known_sound ? bottom : job->header.stored.height;
        for (int64_t y = 0; y < end; y++) {
            bool wanted = y >= area.y && y < bottom;
            png_read_row(png, wanted ? pixels + (size_t)(y - area.y) * stride : NULL, NULL);
        }
    }
    *picture = (pf_picture){pixels, stride, area, type_of(job)};
}

static bool decode_guarded(png_structp png, png_infop info, reading *state, pf_picture *picture) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    decode(png, info, state, picture);
    return true;
}

pinfeed_status pf_png_decode(pf_codec_scratch *scratch, const pf_decode_job *job,
                             pf_picture *picture, pinfeed_error *error) {
    reading state = {.job = job, .scratch = scratch, .error = error};
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &state, on_error, on_warning,
                                               &state, take, keep);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    state.out_of_memory |= !info;
    bool decoded = info && decode_guarded(png, info, &state, picture);
    png_destroy_read_struct(&png, &info, NULL);
    if (state.out_of_memory)
        return PF_NO_MEMORY(error);
    return decoded ? PINFEED_OK : PINFEED_ERROR_DATA;
}
