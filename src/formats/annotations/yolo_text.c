#include "formats/annotations/yolo_text.h"

#include "base/json_walk.h"
#include "base/util.h"
#include "formats/annotations/objects.h"

#include <math.h>

enum { BOX_NUMBERS = 5, SCORED_BOX_NUMBERS = 6, BYTES_SHOWN = 40 };

/* A box may reach past the edges, but pixels would reach far further. */
#define MOST_COORDINATE 2.0

typedef struct line {
    size_t count;
    double first[BOX_NUMBERS];
    double least[2], most[2]; /* of those after the class, as x and y */
} line;

static bool ends_line(const char *at, const char *end) {
    return at == end || *at == '\n' || *at == '\r';
}

/* Also no-break spaces, and the byte order marks that joining files leaves. */
static const char *skip_blanks(const char *at, const char *end) {
    for (;;) {
        size_t left = (size_t)(end - at);
        size_t size = left && (*at == ' ' || *at == '\t')        ? 1
                      : PF_STARTS_WITH(at, left, "\xc2\xa0")     ? 2
                      : PF_STARTS_WITH(at, left, "\xef\xbb\xbf") ? 3
                                                                 : 0;
        if (!size)
            return at;
        at += size;
    }
}

static pinfeed_status read_line(const char **at, const char *end, line *out, pinfeed_error *error) {
    *out = (line){.least = {INFINITY, INFINITY}, .most = {-INFINITY, -INFINITY}};
    for (; !ends_line(*at = skip_blanks(*at, end), end); out->count++) {
        const char *word = *at;
        double number;
        if (!pf_take_number(at, end, &number) ||
            (!ends_line(*at, end) && skip_blanks(*at, end) == *at)) {
            while (*at - word < BYTES_SHOWN && !ends_line(*at, end) && **at != ' ')
                ++*at;
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "\"%.*s\" is not a number; write numbers with a decimal point, and "
                           "spaces between them",
                           (int)(*at - word), word);
        }
        if (out->count < BOX_NUMBERS)
            out->first[out->count] = number;
        if (out->count) {
            size_t axis = (out->count - 1) % 2;
            out->least[axis] = fmin(out->least[axis], number);
            out->most[axis] = fmax(out->most[axis], number);
        }
    }
    return PINFEED_OK;
}

static pinfeed_status make_object(line *from, pf_yolo_lines lines, pf_object *object,
                                  pinfeed_error *error) {
    const double *first = from->first;
    bool is_long = from->count > SCORED_BOX_NUMBERS;
    bool is_polygon = is_long && lines == PF_YOLO_POLYGONS;
    if (is_long && lines == PF_YOLO_BOXES)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "its %zu numbers may be a polygon, or a box with keypoints; add "
                       ":yolo-polygons or :yolo-keypoints to the folder's path",
                       from->count);
    if (from->count < BOX_NUMBERS || (is_polygon && from->count % 2 == 0))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it has %zu numbers; it needs a class, and %s",
                       from->count,
                       is_polygon ? "an x and a y for each corner"
                                  : "the centre's x and y, a width and a height");
    if (first[0] < 0 || first[0] > INT32_MAX || first[0] != floor(first[0]))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "the class is %g; give a whole number from 0",
                       first[0]);
    object->label = (int64_t)first[0];
    for (size_t axis = 0; axis < 2; axis++) {
        double centre = first[1 + axis], half = first[3 + axis] / 2;
        double least = is_polygon ? from->least[axis] : centre - half;
        double most = is_polygon ? from->most[axis] : centre + half;
        if (least > most || least < 1 - MOST_COORDINATE || most > MOST_COORDINATE)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the object reaches from %g to %g; give shares of the image's width and "
                           "height, from 0 to 1",
                           least, most);
        object->box[axis] = (float)least;
        object->box[2 + axis] = (float)most;
    }
    return PINFEED_OK;
}

pinfeed_status pf_yolo_parse(const char *at, const char *end, pf_yolo_lines lines, int64_t image,
                             pf_bytes *objects, pinfeed_error *error) {
    for (size_t number = 1; at < end; number++) {
        line numbers;
        pf_object object = {.image = image};
        pinfeed_status status = read_line(&at, end, &numbers, error);
        if (status == PINFEED_OK && numbers.count)
            status = make_object(&numbers, lines, &object, error);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "line %zu", number);
            return status;
        }
        if (numbers.count && !pf_bytes_append(objects, &object, sizeof object))
            return PF_NO_MEMORY(error);
        at += PF_STARTS_WITH(at, (size_t)(end - at), "\r\n") ? 2 : at < end;
    }
    return PINFEED_OK;
}
