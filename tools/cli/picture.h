/* An RGB picture, and writing it as a PNG file. */
#ifndef CLI_PICTURE_H
#define CLI_PICTURE_H

#include <stddef.h>
#include <stdint.h>

typedef struct picture {
    size_t height;
    size_t width;
    uint8_t *pixels; /* three bytes each */
} picture;

/* Returns the exit status. */
int picture_write_png(const picture *image, const char *path);

#endif
