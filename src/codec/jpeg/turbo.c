#include "codec/jpeg/turbo.h"

#include "base/error.h"
#include "base/util.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

/* Real files have about ten scans. Each one costs a pass over the image. */
enum { MAX_SCANS = 500, ROWS_PER_CALL = 16 };

struct pf_jpeg_turbo {
    struct jpeg_decompress_struct codec; /* first, so that callbacks can cast it */
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr input;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    bool created;
    bool lacks_end; /* the library has been given an end marker that the file does not have */
    pf_arena *arena;
    pinfeed_error *error;
    pinfeed_status status;
};

static _Noreturn void give_up(pf_jpeg_turbo *jpeg, pinfeed_status status) {
    jpeg->status = status;
    longjmp(jpeg->escape, 1);
}

static _Noreturn void give_up_damaged(pf_jpeg_turbo *jpeg, const char *reason) {
    if (jpeg->lacks_end)
        give_up(jpeg, pf_truncated("JPEG", jpeg->error));
    give_up(jpeg, PF_FAIL(jpeg->error, PINFEED_ERROR_DATA,
                          "the JPEG is damaged or truncated (%s); fetch it again", reason));
}

static _Noreturn void on_error(j_common_ptr codec) {
    pf_jpeg_turbo *jpeg = (pf_jpeg_turbo *)codec;
    int code = jpeg->errors.msg_code;
    if (code == JERR_OUT_OF_MEMORY)
        give_up(jpeg, PF_NO_MEMORY(jpeg->error));
    if (code == JERR_SOF_UNSUPPORTED)
        give_up(jpeg, PF_FAIL(jpeg->error, PINFEED_ERROR_DATA,
                              "this libjpeg-turbo cannot decode a lossless or hierarchical JPEG; "
                              "convert it to PNG"));
    char text[JMSG_LENGTH_MAX];
    jpeg->errors.format_message(codec, text);
    give_up_damaged(jpeg, text);
}

/* After most warnings the library would make up pixels. These few leave the picture whole. */
static void on_message(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL && code != JWRN_BOGUS_PROGRESSION)
        on_error(codec);
}

static void on_progress(j_common_ptr codec) {
    pf_jpeg_turbo *jpeg = (pf_jpeg_turbo *)codec;
    if (jpeg->codec.input_scan_number > MAX_SCANS)
        give_up(jpeg,
                PF_FAIL(jpeg->error, PINFEED_ERROR_DATA,
                        "the JPEG has more scans than the limit of %d; save it again", MAX_SCANS));
}

static void do_nothing(j_decompress_ptr codec) {
    (void)codec;
}

/* Only the end marker may be missing. If pixels are, the library warns on meeting this one; but not
 * with arithmetic coding, where any marker stands for zeros. */
static boolean on_end_of_input(j_decompress_ptr codec) {
    static const JOCTET end_marker[] = {0xff, JPEG_EOI};
    pf_jpeg_turbo *jpeg = (pf_jpeg_turbo *)codec;
    if (jpeg->lacks_end || codec->arith_code)
        give_up(jpeg, pf_truncated("JPEG", jpeg->error));
    jpeg->lacks_end = true;
    jpeg->input.next_input_byte = end_marker;
    jpeg->input.bytes_in_buffer = sizeof end_marker;
    return TRUE;
}

static void skip_input(j_decompress_ptr codec, long count) {
    if (count <= 0)
        return;
    if ((size_t)count > codec->src->bytes_in_buffer)
        give_up((pf_jpeg_turbo *)codec, pf_truncated("JPEG", ((pf_jpeg_turbo *)codec)->error));
    codec->src->next_input_byte += count;
    codec->src->bytes_in_buffer -= (size_t)count;
}

static void *take(j_common_ptr codec, int pool, size_t size) {
    (void)pool;
    pf_jpeg_turbo *jpeg = (pf_jpeg_turbo *)codec;
    void *memory = pf_arena_take(jpeg->arena, size);
    if (!memory)
        give_up(jpeg, PF_NO_MEMORY(jpeg->error));
    return memory;
}

static JSAMPARRAY take_rows(j_common_ptr codec, int pool, JDIMENSION width, JDIMENSION height) {
    size_t stride = pf_round_up(width, 64); /* the vector code writes whole registers */
    JSAMPARRAY rows = take(codec, pool, height * sizeof *rows);
    JSAMPLE *samples = take(codec, pool, height * stride);
    for (size_t y = 0; y < height; y++)
        rows[y] = samples + y * stride;
    return rows;
}

static void create_codec(pf_jpeg_turbo *jpeg) {
    jpeg->codec.err = jpeg_std_error(&jpeg->errors);
    jpeg->errors.error_exit = on_error;
    jpeg->errors.emit_message = on_message;
    jpeg_destroy_decompress(&jpeg->codec); /* what an earlier attempt left */
    jpeg_create_decompress(&jpeg->codec);
    jpeg->codec.mem->alloc_small = take;
    jpeg->codec.mem->alloc_large = take;
    jpeg->codec.mem->alloc_sarray = take_rows;
    jpeg->input = (struct jpeg_source_mgr){.init_source = do_nothing,
                                           .fill_input_buffer = on_end_of_input,
                                           .skip_input_data = skip_input,
                                           .resync_to_restart = jpeg_resync_to_restart,
                                           .term_source = do_nothing};
    jpeg->codec.src = &jpeg->input;
    jpeg->progress.progress_monitor = on_progress;
    jpeg->codec.progress = &jpeg->progress;
    jpeg->created = true;
}

static void start(pf_jpeg_turbo *jpeg, const pf_decode_job *job) {
    j_decompress_ptr codec = &jpeg->codec;
    /* The library would lend the last image's tables to one that lacks its own. */
    memset(codec->quant_tbl_ptrs, 0, sizeof codec->quant_tbl_ptrs);
    memset(codec->dc_huff_tbl_ptrs, 0, sizeof codec->dc_huff_tbl_ptrs);
    memset(codec->ac_huff_tbl_ptrs, 0, sizeof codec->ac_huff_tbl_ptrs);
    jpeg_read_header(codec, TRUE);
    if (codec->image_width != job->header.stored.width ||
        codec->image_height != job->header.stored.height || codec->data_precision != 8)
        give_up_damaged(jpeg, "its headers disagree");
    codec->out_color_space = codec->num_components == 4 ? JCS_CMYK : JCS_EXT_RGB;
    codec->scale_num = 1;
    codec->scale_denom = job->reduction;
    jpeg_start_decompress(codec);
    for (int i = 0; job->header.reducible && i < codec->num_components; i++)
        if (!codec->comp_info[i].quant_table)
            give_up_damaged(jpeg, "a colour is missing");
}

/* A progressive file that leaves out detail is smoothed across blocks, far past any margin. */
static bool is_smoothed(j_decompress_ptr codec) {
    for (int i = 0; codec->progressive_mode && i < codec->num_components; i++)
        for (int k = 0; k < DCTSIZE2; k++)
            if (codec->coef_bits[i][k] != 0)
                return true;
    return false;
}

/* With rarer ones, such as 4x2, the library's row skipping can give wrong pixels. */
static bool has_usual_sampling(j_decompress_ptr codec) {
    for (int i = 1; i < PF_MIN(codec->num_components, 3); i++)
        if (codec->comp_info[i].h_samp_factor != 1 || codec->comp_info[i].v_samp_factor != 1)
            return false;
    return codec->max_h_samp_factor <= 2 && codec->max_v_samp_factor <= 2;
}

/* Returns the first column that the library will give. */
static JDIMENSION crop_columns(j_decompress_ptr codec, pf_rect wanted) {
    /* Chroma is interpolated from its neighbours, and differently in very narrow images. */
    const int64_t least_width = 16;
    int64_t margin = codec->max_h_samp_factor > 1 ? 2 : 0;
    int64_t left = PF_MAX(wanted.x - margin, 0);
    int64_t right = PF_MAX(wanted.x + wanted.width + margin, left + least_width);
    right = PF_MIN(right, codec->output_width);
    left = PF_MAX(PF_MIN(left, right - least_width), 0);
    JDIMENSION x = (JDIMENSION)left, width = (JDIMENSION)(right - left);
    jpeg_crop_scanline(codec, &x, &width);
    return x;
}

/* Files hold the inks inverted, as Photoshop writes them. */
static void cmyk_to_rgb(uint8_t *row, size_t width) {
    for (size_t x = 0; x < width; x++) {
        unsigned light = row[4 * x + 3];
        for (size_t channel = 0; channel < PF_RGB; channel++)
            row[PF_RGB * x + channel] = (uint8_t)((row[4 * x + channel] * light + 127) / 255);
    }
}

/* Runs the entropy decoder to the end of the file, which finds damage below the crop. */
static void check_the_rest(pf_jpeg_turbo *jpeg, JSAMPROW spare_row) {
    j_decompress_ptr codec = &jpeg->codec;
    if (jpeg_input_complete(codec))
        return;
    JDIMENSION left = codec->output_height - codec->output_scanline;
    /* A skip to the very end would decode nothing. */
    if (left > 1)
        jpeg_skip_scanlines(codec, left - 1);
    while (codec->output_scanline < codec->output_height)
        jpeg_read_scanlines(codec, &spare_row, 1);
    jpeg_finish_decompress(codec);
}

static void decode(pf_jpeg_turbo *jpeg, pf_bytes *pixels, const pf_decode_job *job,
                   pf_picture *picture) {
    j_decompress_ptr codec = &jpeg->codec;
    if (!jpeg->created)
        create_codec(jpeg);
    jpeg->lacks_end = false;
    jpeg->input.next_input_byte = job->file.bytes;
    jpeg->input.bytes_in_buffer = job->file.size;
    start(jpeg, job);
    if (jpeg->lacks_end && is_smoothed(codec))
        give_up(jpeg, pf_truncated("JPEG", jpeg->error)); /* between two scans */

    pf_rect area = {0, 0, codec->output_width, codec->output_height};
    if (job->header.reducible && has_usual_sampling(codec) && !is_smoothed(codec)) {
        area.x = crop_columns(codec, job->wanted);
        area.width = codec->output_width;
        area.y = job->wanted.y;
        area.height = job->wanted.height;
    }
    size_t height = (size_t)area.height;
    size_t stride = pf_round_up((size_t)area.width * codec->output_components, 32);
    if (!pf_bytes_reserve(pixels, (height + 1) * stride + 1))
        give_up(jpeg, PF_NO_MEMORY(jpeg->error));
    /* Given aligned rows, the library would store around the cache that the resize reads from. */
    uint8_t *first_row = (uint8_t *)pixels->data + 1;

    if (area.y)
        jpeg_skip_scanlines(codec, (JDIMENSION)area.y);
    for (size_t y = 0; y < height;) {
        JSAMPROW rows[ROWS_PER_CALL];
        size_t count = PF_MIN(height - y, ROWS_PER_CALL);
        for (size_t i = 0; i < count; i++)
            rows[i] = first_row + (y + i) * stride;
        y += jpeg_read_scanlines(codec, rows, (JDIMENSION)count);
    }
    for (size_t y = 0; codec->out_color_space == JCS_CMYK && y < height; y++)
        cmyk_to_rgb(first_row + y * stride, (size_t)area.width);
    if (!job->known_sound)
        check_the_rest(jpeg, first_row + height * stride);
    *picture = (pf_picture){first_row, stride, area, PF_RGB_PIXELS};
}

static void decode_guarded(pf_jpeg_turbo *jpeg, pf_bytes *pixels, const pf_decode_job *job,
                           pf_picture *picture) {
    if (!setjmp(jpeg->escape))
        decode(jpeg, pixels, job, picture);
}

static pinfeed_status decode_start(pf_jpeg_turbo *jpeg, pf_bytes *pixels, pf_decode_job job,
                                   size_t size, pf_picture *picture) {
    job.file.size = size;
    jpeg->status = PINFEED_OK;
    decode_guarded(jpeg, pixels, &job, picture);
    jpeg_abort_decompress(&jpeg->codec);
    return jpeg->status;
}

/* The size without the zeros at the end, but for the one that must follow 0xff. */
static size_t unpadded_size(const pf_encoded *file) {
    size_t size = file->size;
    while (!file->bytes[size - 1])
        size--;
    return PF_MIN(size + (file->bytes[size - 1] == 0xff), file->size);
}

pinfeed_status pf_jpeg_turbo_decode(pf_jpeg_turbo **turbo, pf_codec_scratch *scratch,
                                    const pf_decode_job *job, pf_picture *picture,
                                    pinfeed_error *error) {
    if (!*turbo)
        *turbo = calloc(1, sizeof **turbo);
    pf_jpeg_turbo *jpeg = *turbo;
    if (!jpeg)
        return PF_NO_MEMORY(error);
    jpeg->arena = &scratch->arena;
    jpeg->error = error;
    /* A broken copy is often filled up with zeros, which are valid codes. So zeros at the end count
     * as pixels only if the pixels take every one of them. */
    size_t whole = job->file.size, size = job->known_sound ? whole : unpadded_size(&job->file);
    pinfeed_status status = decode_start(jpeg, &scratch->pixels, *job, size, picture);
    if (status != PINFEED_ERROR_DATA || size == whole)
        return status;
    status = decode_start(jpeg, &scratch->pixels, *job, whole - 1, picture);
    if (status != PINFEED_ERROR_DATA)
        return status == PINFEED_OK ? pf_truncated("JPEG", error) : status;
    return decode_start(jpeg, &scratch->pixels, *job, whole, picture);
}

void pf_jpeg_turbo_free(pf_jpeg_turbo *turbo) {
    if (turbo)
        jpeg_destroy_decompress(&turbo->codec);
    free(turbo);
}
