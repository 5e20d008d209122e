#include "jpeg_folder.h"

#ifdef CLI_HAVE_JPEG

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#define FOLDER "pinfeed-doctor://images"

static struct {
    unsigned char *bytes;
    unsigned long size;
} files[JPEG_FOLDER_FILES];

/* Ramps with some grain, which take about as many bytes as a photograph. */
static void encode(probe *p, size_t number, unsigned width, unsigned height) {
    struct jpeg_compress_struct codec;
    struct jpeg_error_mgr errors;
    codec.err = jpeg_std_error(&errors);
    jpeg_create_compress(&codec);
    free(files[number].bytes);
    files[number].bytes = NULL;
    jpeg_mem_dest(&codec, &files[number].bytes, &files[number].size);
    codec.image_width = width;
    codec.image_height = height;
    codec.in_color_space = JCS_RGB;
    codec.input_components = 3;
    jpeg_set_defaults(&codec);
    jpeg_set_colorspace(&codec, number % 4 == 3 ? JCS_GRAYSCALE : JCS_YCbCr);
    jpeg_set_quality(&codec, 90, TRUE);
    codec.comp_info[0].h_samp_factor = number % 4 < 2 ? 2 : 1;
    codec.comp_info[0].v_samp_factor = number % 4 < 1 ? 2 : 1;
    codec.restart_interval = number < 4 ? 0 : 3;
    jpeg_start_compress(&codec, TRUE);
    size_t held = p->resource_count;
    JSAMPROW row = probe_memory(p, 3 * (size_t)width);
    for (size_t y = 0; y < height; y++) {
        fill_pattern(row, 3 * (size_t)width, number * height + y);
        for (size_t i = 0; i < 3 * (size_t)width; i++)
            row[i] = (JSAMPLE)(row[i] / 8 + (i / 3 * (1 + i % 3) + 2 * y) % 224);
        jpeg_write_scanlines(&codec, &row, 1);
    }
    probe_free_since(p, held);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
}

/* Of "FOLDER/N.jpg"; JPEG_FOLDER_FILES for any other path. */
static size_t number_of(const char *path) {
    size_t number =
        strlen(path) == strlen(FOLDER "/N.jpg") ? path[sizeof FOLDER] - (size_t)'0' : SIZE_MAX;
    return number < JPEG_FOLDER_FILES ? number : JPEG_FOLDER_FILES;
}

static pinfeed_status describe(void *session, const char *path, pinfeed_path_info *info,
                               pinfeed_error *error) {
    (void)session, (void)error;
    bool is_file = number_of(path) < JPEG_FOLDER_FILES;
    info->kind = is_file ? PINFEED_PATH_FILE : PINFEED_PATH_FOLDER;
    return is_file || strlen(path) <= strlen(FOLDER "/") ? PINFEED_OK : PINFEED_ERROR_DATA;
}

static pinfeed_status list(void *session, const char *folder, pinfeed_visit_entry *visit,
                           void *listing, pinfeed_error *error) {
    (void)session, (void)folder;
    pinfeed_status status = PINFEED_OK;
    for (char name[] = "0.jpg"; *name < '0' + JPEG_FOLDER_FILES && status == PINFEED_OK; ++*name)
        status = visit(listing, name, &(pinfeed_path_info){.kind = PINFEED_PATH_FILE}, error);
    return status;
}

static pinfeed_status open_file(pinfeed_stored_file *file, pinfeed_error *error) {
    (void)error;
    size_t number = number_of(file->path);
    if (number == JPEG_FOLDER_FILES)
        return PINFEED_ERROR_DATA;
    file->data = files[number].bytes;
    file->size = files[number].size;
    return PINFEED_OK;
}

pinfeed_source *jpeg_folder_open(probe *p, unsigned width, unsigned height, const char *op) {
    if (!files->bytes)
        LIBRARY(p, pinfeed_storage_register,
                PINFEED_STORAGE(.scheme = "pinfeed-doctor", .stat = describe, .list = list,
                                .open = open_file));
    for (unsigned i = 0; i < JPEG_FOLDER_FILES; i++)
        encode(p, i, width + i, height - i);
    pinfeed_settings *settings;
    pinfeed_source *source;
    LIBRARY(p, pinfeed_settings_create, &settings);
    LIBRARY(p, pinfeed_settings_set, settings, "op", op);
    LIBRARY(p, pinfeed_source_open_with, &(const char *){"x=" FOLDER}, 1, settings, &source);
    pinfeed_settings_destroy(settings);
    return source;
}

#else

pinfeed_source *jpeg_folder_open(probe *p, unsigned width, unsigned height, const char *op) {
    (void)p, (void)width, (void)height, (void)op;
    return NULL;
}

#endif
