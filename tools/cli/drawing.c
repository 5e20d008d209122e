#include "drawing.h"

#include <math.h>
#include <string.h>

/* Three by five dots. Each octal digit is a line, from the top. */
static const char letters[] = "?0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ #-_.,/()'";
static const uint16_t glyphs[] = {
    061202, 075557, 026227, 061247, 061216, 055711, 074616, 034757, 071222, 075757, 075716, 025755,
    065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 055655, 044447, 057755,
    065555, 025552, 065644, 025563, 065655, 034216, 072222, 055557, 055552, 055775, 055255, 055222,
    071247, 000000, 057575, 000700, 000007, 000002, 000024, 011244, 012221, 042224, 022000};

_Static_assert(sizeof glyphs / sizeof *glyphs == sizeof letters - 1, "a glyph for each letter");

/* Hues that are a golden angle apart never come close to repeating. */
rgb_colour colour_of_class(int64_t number) {
    double hue = 6 * fmod(fabs((double)number) * 0.381966, 1);
    rgb_colour out;
    for (int channel = 0; channel < 3; channel++) {
        double distance = fabs(fmod(hue - 2 * channel + 9, 6) - 3);
        out.rgb[channel] = (uint8_t)lrint(255 * fmin(fmax(2 - distance, 0.2), 1));
    }
    return out;
}

uint8_t *canvas_pixel(const canvas *on, int64_t x, int64_t y) {
    if ((size_t)x >= on->width || (size_t)y >= on->height)
        return NULL;
    return on->whole->pixels + ((on->y + (size_t)y) * on->whole->width + on->x + (size_t)x) * 3;
}

void canvas_fill(const canvas *on, int64_t x, int64_t y, int64_t width, int64_t height,
                 rgb_colour ink) {
    for (int64_t down = 0; down < height; down++)
        for (int64_t across = 0; across < width; across++) {
            uint8_t *pixel = canvas_pixel(on, x + across, y + down);
            if (pixel)
                memcpy(pixel, ink.rgb, sizeof ink.rgb);
        }
}

void canvas_write(const canvas *on, int64_t x, int64_t y, const char *text, int64_t scale,
                  rgb_colour ink) {
    for (; *text && x < (int64_t)on->width; text++) {
        if ((*text & 0xc0) == 0x80) /* the rest of a character in UTF-8 */
            continue;
        const char *letter = strchr(letters, *text >= 'a' && *text <= 'z' ? *text - 32 : *text);
        unsigned dots = glyphs[letter ? letter - letters : 0];
        for (int dot = 0; dot < 15; dot++)
            if (dots >> (14 - dot) & 1)
                canvas_fill(on, x + dot % 3 * scale, y + (1 + dot / 3) * scale, scale, scale, ink);
        x += LETTER_WIDTH * scale;
    }
}
