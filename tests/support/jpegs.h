/* Makes JPEGs with libjpeg. */
#ifndef TESTS_SUPPORT_JPEGS_H
#define TESTS_SUPPORT_JPEGS_H

#include "base/random.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

typedef enum jpeg_scans { ONE_SCAN, PROGRESSIVE, ONLY_DC, SCAN_EACH, ARITHMETIC } jpeg_scans;

typedef struct jpeg_recipe {
    unsigned width, height;
    J_COLOR_SPACE space;
    int sampling[4]; /* across and down, of the first two components */
    jpeg_scans scans;
    unsigned restart_interval;
    int quality; /* default: 75 */
    bool own_codes;
    uint64_t seed;
} jpeg_recipe;

/* Patches of noise, of black and white, and of one colour, on a ramp. */
static inline uint8_t test_level(uint64_t seed, size_t x, size_t y, size_t channel) {
    uint64_t patch = pf_derive(pf_derive(seed, x / 13), y / 11);
    uint64_t noise = pf_derive(pf_derive(patch, x), y) >> 8 * channel;
    switch (patch % 4) {
    case 0: return (uint8_t)(patch >> 8 * (channel + 1));
    case 1: return noise & 1 ? 255 : 0;
    default: return (uint8_t)(noise % (patch & 4 ? 96 : 8) + (3 * x + y * channel) % 157);
    }
}

/* Free the result. */
static inline uint8_t *make_jpeg(jpeg_recipe recipe, size_t *size) {
    static const jpeg_scan_info only_dc[] = {{3, {0, 1, 2}, 0, 0, 0, 0}};
    static const jpeg_scan_info scan_each[] = {
        {1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}};
    struct jpeg_compress_struct codec;
    struct jpeg_error_mgr errors;
    uint8_t *bytes = NULL;
    size_t channels = recipe.space == JCS_YCCK ? 4 : 3;
    codec.err = jpeg_std_error(&errors);
    jpeg_create_compress(&codec);
    *size = 0;
    jpeg_mem_dest(&codec, &bytes, size);
    codec.image_width = recipe.width;
    codec.image_height = recipe.height;
    codec.in_color_space = channels == 4 ? JCS_CMYK : JCS_RGB;
    codec.input_components = (int)channels;
    jpeg_set_defaults(&codec);
    jpeg_set_colorspace(&codec, recipe.space);
    jpeg_set_quality(&codec, recipe.quality ? recipe.quality : 75, FALSE);
    errors.trace_level = -1; /* which silences a remark on 16-bit quantisers */
    for (size_t i = 0; i < 2; i++) {
        codec.comp_info[i].h_samp_factor = recipe.sampling[2 * i];
        codec.comp_info[i].v_samp_factor = recipe.sampling[2 * i + 1];
    }
    codec.comp_info[3].h_samp_factor = codec.comp_info[3].v_samp_factor = 1;
    codec.restart_interval = recipe.restart_interval;
    codec.optimize_coding = recipe.own_codes;
    codec.arith_code = recipe.scans == ARITHMETIC;
    if (recipe.scans == PROGRESSIVE)
        jpeg_simple_progression(&codec);
    if ((recipe.scans == ONLY_DC || recipe.scans == SCAN_EACH) && codec.num_components == 3) {
        codec.scan_info = recipe.scans == ONLY_DC ? only_dc : scan_each;
        codec.num_scans = recipe.scans == ONLY_DC ? 1 : 3;
    }
    jpeg_start_compress(&codec, TRUE);
    JSAMPROW row = malloc(recipe.width * channels);
    for (size_t y = 0; y < recipe.height; y++) {
        for (size_t i = 0; i < recipe.width * channels; i++)
            row[i] = test_level(recipe.seed, i / channels, y, i % channels);
        jpeg_write_scanlines(&codec, &row, 1);
    }
    free(row);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    return bytes;
}

/* One of the kinds that pinfeed decodes itself, of up to `side` pixels each way. */
static inline jpeg_recipe baseline_recipe(uint64_t number, unsigned side) {
    static const int samplings[][2] = {{2, 2}, {2, 1}, {1, 1}, {1, 1}, {2, 2}};
    static const int qualities[] = {100, 92, 75, 30, 4, 60, 85};
    pf_random random = {number};
    size_t kind = number % 5;
    return (jpeg_recipe){.width = 1 + (unsigned)pf_random_below(&random, number % 11 ? side : 9),
                         .height = 1 + (unsigned)pf_random_below(&random, number % 13 ? side : 9),
                         .space = kind < 3 ? JCS_YCbCr : JCS_GRAYSCALE,
                         .sampling = {samplings[kind][0], samplings[kind][1], 1, 1},
                         .restart_interval = number % 3 ? 0 : 1 + pf_random_below(&random, 9),
                         .quality = qualities[number % 7],
                         .own_codes = number % 2,
                         .seed = number};
}

#endif
