#include "overlays.h"

#include "elements.h"
#include "failure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NO_FIELD SIZE_MAX

int fetched_batch_read(fetched_batch *self) {
    size_t count = pinfeed_batch_get_info(self->batch)->field_count;
    if (!(self->data = calloc(count, sizeof *self->data)))
        return fail_memory();
    for (size_t i = 0; i < count; i++) {
        const pinfeed_tensor *tensor = pinfeed_batch_field(self->batch, i);
        pinfeed_error error;
        if (!(self->data[i] = malloc(tensor->bytes + 1)))
            return fail_memory();
        TRY(checked(
            pinfeed_batch_read(self->batch, tensor->name, self->data[i], tensor->bytes, &error),
            &error));
    }
    return 0;
}

void fetched_batch_end(fetched_batch *self) {
    for (size_t i = 0; self->data && i < pinfeed_batch_get_info(self->batch)->field_count; i++)
        free(self->data[i]);
    free(self->data);
}

size_t view_number(const pinfeed_source *source, size_t field) {
    const pinfeed_field *own = pinfeed_source_field(source, field);
    return own->view_of ? strtoul(own->name + strlen(own->view_of), NULL, 10) : 0;
}

/* Element `at` of a row. */
static double value_at(const fetched_batch *self, size_t field, size_t row, size_t at) {
    const pinfeed_tensor *tensor = pinfeed_batch_field(self->batch, field);
    size_t length = tensor->bytes / pinfeed_dtype_size(tensor->dtype) / (size_t)tensor->shape[0];
    double value =
        at < length ? element_value(self->data[field], tensor->dtype, row * length + at) : 0;
    return fabs(value) < 1e15 ? value : 0;
}

/* The field of one label for each sample, or with an axis, for each box. */
static size_t find_labels(const pinfeed_source *source, uint32_t ndim) {
    const pinfeed_field *field;
    size_t found = NO_FIELD;
    for (size_t i = 0; (field = pinfeed_source_field(source, i)); i++) {
        if (field->ndim != ndim || !dtype_is_real(field->dtype))
            continue;
        if (!strncmp(field->name, "label", 5) || (!ndim && !strcmp(field->name, "y")))
            return i;
        found = found == NO_FIELD && field->class_count ? i : found;
    }
    return found;
}

static caption name_of(const fetched_batch *self, size_t labels, double label) {
    const pinfeed_field *field = pinfeed_source_field(self->source, labels);
    caption out;
    if (label >= 0 && label < (double)field->class_count && *field->class_names[(size_t)label])
        snprintf(out.text, sizeof out.text, "%s", field->class_names[(size_t)label]);
    else
        snprintf(out.text, sizeof out.text, label == floor(label) ? "%.0f" : "%.4g", label);
    return out;
}

bool row_text(const pinfeed_batch *batch, size_t field, size_t row, char *out, size_t capacity) {
    size_t size;
    const char *text = pinfeed_batch_text(batch, field, (uint32_t)row, &size);
    if (!text)
        return false;
    size_t length = size < capacity ? size : capacity - 1;
    while (length && length < size && (text[length] & 0xc0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++)
        out[i] = (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]);
    out[length] = '\0';
    return true;
}

caption caption_of(const fetched_batch *self, size_t row) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(self->batch);
    size_t labels = find_labels(self->source, 0);
    caption out = {"padding"};
    for (size_t i = 0; !info->padding[row] && i < info->field_count; i++)
        if (row_text(self->batch, i, row, out.text, sizeof out.text))
            return out;
    if (!info->padding[row] && labels != NO_FIELD)
        return name_of(self, labels, value_at(self, labels, row, 0));
    if (!info->padding[row])
        snprintf(out.text, sizeof out.text, "#%" PRId64, info->indices[row]);
    return out;
}

/* Class 0 is the background. Of several channels, the first shows. */
static void draw_mask(const fetched_batch *self, size_t field, size_t row, const canvas *tile) {
    const pinfeed_tensor *tensor = pinfeed_batch_field(self->batch, field);
    int64_t width = tensor->shape[2], channels = tensor->ndim > 3 ? tensor->shape[3] : 1;
    for (int64_t at = 0; at < tensor->shape[1] * width; at++) {
        int64_t number = (int64_t)value_at(self, field, row, (size_t)(at * channels));
        uint8_t *pixel = number ? canvas_pixel(tile, at % width, at / width) : NULL;
        for (size_t i = 0; pixel && i < 3; i++)
            pixel[i] = (uint8_t)((pixel[i] + colour_of_class(number).rgb[i]) / 2);
    }
}

static size_t count_boxes(const fetched_batch *self, const char *name, size_t row) {
    const pinfeed_tensor *tensor;
    size_t length = strlen(name);
    for (size_t i = 0; (tensor = pinfeed_batch_field(self->batch, i)); i++)
        if (!strncmp(tensor->name, name, length) && !strcmp(tensor->name + length, "_length"))
            return (size_t)value_at(self, i, row, 0);
    return 0;
}

static void draw_boxes(const fetched_batch *self, size_t field, size_t row, const canvas *tile,
                       int64_t scale) {
    size_t labels = find_labels(self->source, 1);
    size_t count = count_boxes(self, pinfeed_batch_field(self->batch, field)->name, row);
    for (size_t box = 0; box < count; box++) {
        int64_t at[4];
        for (size_t i = 0; i < 4; i++)
            at[i] = llrint(fmin(fmax(value_at(self, field, row, 4 * box + i), 0),
                                (double)(i % 2 ? tile->height : tile->width)));
        int64_t x = at[0], y = at[1], width = at[2] - x, height = at[3] - y;
        if (width <= 0 || height <= 0)
            continue;
        double label = labels == NO_FIELD ? 0 : value_at(self, labels, row, box);
        rgb_colour ink = colour_of_class((int64_t)label);
        canvas_fill(tile, x, y, width, scale, ink);
        canvas_fill(tile, x, y + height - scale, width, scale, ink);
        canvas_fill(tile, x, y, scale, height, ink);
        canvas_fill(tile, x + width - scale, y, scale, height, ink);
        if (labels == NO_FIELD)
            continue;
        caption name = name_of(self, labels, label);
        canvas_fill(tile, x, y, ((int64_t)strlen(name.text) * LETTER_WIDTH + 1) * scale,
                    LETTER_HEIGHT * scale, ink);
        canvas_write(tile, x + scale, y, name.text, scale, (rgb_colour){0});
    }
}

void draw_targets(const fetched_batch *self, size_t row, size_t view, const canvas *tile,
                  int64_t scale) {
    const pinfeed_field *field;
    for (pinfeed_role role = PINFEED_ROLE_MASK; role <= PINFEED_ROLE_BOXES; role++)
        for (size_t i = 0; (field = pinfeed_source_field(self->source, i)); i++) {
            if (field->role != role || view_number(self->source, i) != view ||
                !dtype_is_real(field->dtype))
                continue;
            if (role == PINFEED_ROLE_MASK)
                draw_mask(self, i, row, tile);
            else
                draw_boxes(self, i, row, tile, scale);
        }
}
