/* Drawing on a part of a picture. Whatever falls outside that part is left out. */
#ifndef CLI_DRAWING_H
#define CLI_DRAWING_H

#include "picture.h"

typedef struct rgb_colour {
    uint8_t rgb[3];
} rgb_colour;

typedef struct canvas {
    const picture *whole;
    size_t x, y, width, height;
} canvas;

/* Of a character at scale 1, with the space around it. */
enum { LETTER_WIDTH = 4, LETTER_HEIGHT = 7 };

/* Bright, and unlike those of the numbers near it. */
rgb_colour colour_of_class(int64_t number);

/* NULL outside the canvas. */
uint8_t *canvas_pixel(const canvas *on, int64_t x, int64_t y);
void canvas_fill(const canvas *on, int64_t x, int64_t y, int64_t width, int64_t height,
                 rgb_colour ink);
/* In capitals. Characters that the font lacks become question marks. */
void canvas_write(const canvas *on, int64_t x, int64_t y, const char *text, int64_t scale,
                  rgb_colour ink);

#endif
