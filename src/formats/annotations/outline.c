#include "formats/annotations/outline.h"

#include "base/util.h"

#include <math.h>
#include <stdlib.h>

/* An outline is a series of parts, each a head and then its words. */
typedef struct part {
    uint32_t count;
    uint32_t height, width; /* of run lengths; a polygon has zeros, and floats for words */
    uint32_t words[];
} part;

static void append(pf_json_walk *walk, pf_bytes *outlines, const void *bytes, size_t size) {
    if ((walk->lacks_memory |= !pf_bytes_append(outlines, bytes, size)))
        pf_json_fail(walk, "out of memory");
}

static uint32_t as_count(pf_json_walk *walk, double number) {
    if (number >= 0 && number <= (double)PF_MAX_IMAGE_PIXELS && number == floor(number))
        return (uint32_t)number;
    pf_json_fail(walk, "a run length or a size is no count of pixels");
    return 0;
}

/* Each character holds five bits, lowest first, and a sixth that says that more follow. From the
 * fourth on, a number is the difference from the last run of its colour. */
static void read_packed_runs(pf_json_walk *walk, pf_bytes *outlines) {
    const char *text = pf_json_string(walk);
    uint32_t last[2] = {0};
    for (size_t run = 0; *text && !walk->problem; run++) {
        int64_t number = 0;
        unsigned shift = 0, bits = 0x20;
        for (; bits & 0x20; shift += 5) {
            if ((bits = (unsigned)(*text++ - '0')) > 0x3f || shift > 35) {
                pf_json_fail(walk, "the packed run lengths are damaged");
                return;
            }
            number |= (int64_t)(bits & 0x1f) << shift;
        }
        number -= bits & 0x10 ? (int64_t)1 << shift : 0;
        last[run % 2] = as_count(walk, (double)(number + (run > 2 ? last[run % 2] : 0)));
        append(walk, outlines, &last[run % 2], sizeof *last);
    }
}

static void read_runs(pf_json_walk *walk, pf_bytes *outlines, part *head) {
    for (pf_json_enter(walk, '{'); pf_json_next_key(walk);) {
        if (pf_json_text_is(walk, "size")) {
            for (pf_json_enter(walk, '['); pf_json_next_item(walk);) {
                head->height = head->width;
                head->width = as_count(walk, pf_json_number(walk));
            }
        } else if (!pf_json_text_is(walk, "counts")) {
            pf_json_skip(walk);
        } else if (pf_json_peek(walk) == '"') {
            read_packed_runs(walk, outlines);
        } else {
            for (pf_json_enter(walk, '['); pf_json_next_item(walk);)
                append(walk, outlines, &(uint32_t){as_count(walk, pf_json_number(walk))},
                       sizeof(uint32_t));
        }
    }
    if (!head->height || !head->width)
        pf_json_fail(walk, "run lengths need a \"size\"");
}

static void read_polygon(pf_json_walk *walk, pf_bytes *outlines) {
    size_t count = 0;
    for (pf_json_enter(walk, '['); pf_json_next_item(walk); count++)
        append(walk, outlines, &(float){(float)fmax(-1e9, fmin(pf_json_number(walk), 1e9))},
               sizeof(float));
    if (count % 2)
        pf_json_fail(walk, "a polygon has an x without its y");
}

static void read_part(pf_json_walk *walk, pf_bytes *outlines) {
    size_t start = outlines->size;
    part head = {0};
    append(walk, outlines, &head, sizeof head);
    if (pf_json_peek(walk) == '{')
        read_runs(walk, outlines, &head);
    else
        read_polygon(walk, outlines);
    if (outlines->size - start > INT32_MAX)
        pf_json_fail(walk, "an outline is past the limit of 2 GiB");
    if (walk->problem)
        return;
    head.count = (uint32_t)((outlines->size - start - sizeof head) / sizeof *head.words);
    memcpy((char *)outlines->data + start, &head, sizeof head);
}

void pf_outline_read(pf_json_walk *walk, pf_bytes *outlines) {
    if (pf_json_peek(walk) == 'n')
        pf_json_skip(walk);
    else if (pf_json_peek(walk) == '{')
        read_part(walk, outlines);
    else
        for (pf_json_enter(walk, '['); pf_json_next_item(walk);)
            read_part(walk, outlines);
}

static const part *after(const part *one) {
    return (const part *)(one->words + one->count);
}

const char *pf_outline_misfit(const void *outline, size_t bytes, pf_extent size) {
    const part *end = (const part *)((const char *)outline + bytes);
    for (const part *one = outline; one != end; one = after(one)) {
        int64_t pixels = 0;
        for (uint32_t i = 0; one->width && i < one->count; i++)
            pixels += one->words[i];
        if (one->width && (one->width != size.width || one->height != size.height ||
                           pixels != size.width * size.height))
            return "its run lengths do not add up to its image's height and width";
    }
    return NULL;
}

typedef struct brush {
    uint8_t *mask;
    pf_extent size;
    size_t element_bytes;
    uint16_t value;
} brush;

static void paint_pixel(const brush *with, int64_t x, int64_t y) {
    uint8_t *pixel = with->mask + (size_t)(y * with->size.width + x) * with->element_bytes;
    pixel[with->element_bytes - 1] = (uint8_t)(with->value >> 8);
    pixel[0] = (uint8_t)with->value;
}

static void paint_runs(const brush *with, const part *runs) {
    int64_t at = 0;
    for (uint32_t i = 0; i < runs->count; at += runs->words[i++])
        for (int64_t pixel = at; i % 2 && pixel < at + runs->words[i]; pixel++)
            paint_pixel(with, pixel / with->size.height, pixel % with->size.height);
}

static double coordinate(const part *polygon, size_t at) {
    float value;
    memcpy(&value, &polygon->words[at], sizeof value);
    return value;
}

/* The first pixel whose centre is at or past the coordinate. */
static int32_t pixel_from(double place, int64_t side) {
    return (int32_t)fmax(0, fmin(ceil(place - 0.5), (double)side));
}

static int compare_pixels(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void paint_polygon(const brush *with, const part *polygon, int32_t *crossings) {
    double top = INFINITY, bottom = -INFINITY;
    /* With fmin and fmax here, GCC 12 for aarch64 crashes. */
    for (size_t i = 1; i < polygon->count; i += 2) {
        top = PF_MIN(top, coordinate(polygon, i));
        bottom = PF_MAX(bottom, coordinate(polygon, i));
    }
    int32_t end = pixel_from(bottom, with->size.height);
    for (int32_t y = pixel_from(top, with->size.height); y < end; y++) {
        size_t count = 0;
        double middle = y + 0.5;
        for (size_t i = 0, last = polygon->count - 2; i < polygon->count; last = i, i += 2) {
            double y0 = coordinate(polygon, last + 1), y1 = coordinate(polygon, i + 1);
            if ((y0 <= middle) == (y1 <= middle))
                continue;
            double x0 = coordinate(polygon, last), x1 = coordinate(polygon, i);
            crossings[count++] =
                pixel_from(x0 + (middle - y0) / (y1 - y0) * (x1 - x0), with->size.width);
        }
        qsort(crossings, count, sizeof *crossings, compare_pixels);
        for (size_t i = 0; i + 1 < count; i += 2)
            for (int32_t x = crossings[i]; x < crossings[i + 1]; x++)
                paint_pixel(with, x, y);
    }
}

void pf_outline_paint(const void *outline, size_t bytes, void *mask, pf_extent size,
                      size_t element_bytes, uint16_t value, void *scratch) {
    const brush with = {mask, size, element_bytes, value};
    const part *end = (const part *)((const char *)outline + bytes);
    for (const part *one = outline; one != end; one = after(one))
        if (one->width)
            paint_runs(&with, one);
        else
            paint_polygon(&with, one, scratch);
}
