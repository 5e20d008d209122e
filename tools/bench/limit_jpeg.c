/* The limit of the JPEG workload: every CPU decodes random crops of files that are already in
 * memory, with libjpeg-turbo, and does nothing else. */
#include "measure.h"

#include <glob.h>
#include <math.h>
#include <sys/stat.h>

#include <jpeglib.h>

typedef struct encoded {
    unsigned char *bytes;
    size_t size;
} encoded;

typedef struct crop {
    JDIMENSION x, y, width, height;
} crop;

static encoded *images;
static size_t image_count;

/* torchvision's RandomResizedCrop. */
static crop random_crop(JDIMENSION width, JDIMENSION height, unsigned short random[3]) {
    for (int attempt = 0; attempt < 10; attempt++) {
        double area = (double)width * height * (0.08 + 0.92 * erand48(random));
        double ratio = pow(4.0 / 3, 2 * erand48(random) - 1);
        JDIMENSION w = lround(sqrt(area * ratio)), h = lround(sqrt(area / ratio));
        if (w > 0 && h > 0 && w <= width && h <= height)
            return (crop){erand48(random) * (width - w + 1), erand48(random) * (height - h + 1), w,
                          h};
    }
    return (crop){0, 0, width, height};
}

static void *decode_crops(void *argument) {
    runner *self = argument;
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&decoder);
    JSAMPROW line = malloc((size_t)3 * JPEG_MAX_DIMENSION);
    need(line != NULL, "malloc");
    JSAMPROW lines[] = {line, line, line, line};
    for (; now() < self->deadline; self->samples++) {
        const encoded *image = &images[(size_t)(erand48(self->random) * (double)image_count)];
        jpeg_mem_src(&decoder, image->bytes, image->size);
        jpeg_read_header(&decoder, TRUE);
        decoder.out_color_space = JCS_RGB;
        crop box = random_crop(decoder.image_width, decoder.image_height, self->random);
        jpeg_start_decompress(&decoder);
        jpeg_crop_scanline(&decoder, &box.x, &box.width);
        jpeg_skip_scanlines(&decoder, box.y);
        while (decoder.output_scanline < box.y + box.height)
            jpeg_read_scanlines(&decoder, lines, 4);
        jpeg_abort_decompress(&decoder);
    }
    jpeg_destroy_decompress(&decoder);
    free(line);
    return NULL;
}

static encoded read_file(const char *path) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    need(file && fstat(fileno(file), &status) == 0, path);
    encoded image = {malloc((size_t)status.st_size), (size_t)status.st_size};
    need(image.bytes && fread(image.bytes, 1, image.size, file) == image.size, path);
    fclose(file);
    return image;
}

int main(int argc, char **argv) {
    glob_t paths;
    if (argc != 3 || glob(argv[2], 0, NULL, &paths) != 0) {
        fputs("usage: limit-jpeg SECONDS GLOB, where the glob matches JPEG files\n", stderr);
        return 2;
    }
    image_count = paths.gl_pathc;
    images = calloc(image_count, sizeof *images);
    need(images != NULL, "calloc");
    for (size_t i = 0; i < image_count; i++)
        images[i] = read_file(paths.gl_pathv[i]);
    globfree(&paths);
    printf("{\"samples_per_second\": %.0f, \"note\": \"cropped decode alone\"}\n",
           rate_on_every_cpu(decode_crops, strtod(argv[1], NULL)));
    return 0;
}
