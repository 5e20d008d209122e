#include "ops/resample/scale.h"

#include "base/util.h"

#include <string.h>

enum { CACHE_LINE = 64, PREFETCH_ROWS = 4, SLENDER_RATIO = 100 };

typedef struct scaling {
    const pf_resize_passes *passes;
    pf_picture input; /* only what is read */
    pf_filter columns, rows;
    bool is_cubic;
    bool rows_reversed;
    uint8_t *lines[2]; /* each for a row of the input's width, and its slack */
    uint8_t *out;
    size_t out_stride;
} scaling;

/* Down is otherwise first: that pass is the cheaper one for each pixel, and leaves the other less
 * to do. But bicubic bytes are rounded and clipped between the passes, and pretrained models notice
 * where. So they take Pillow's order: across the upright image, unless that is very tall. */
bool pf_scales_across_first(const pf_axis *x, const pf_axis *y, bool transposed,
                            pf_pixel_type type) {
    if (x->filter != PF_BICUBIC || type.dtype != PINFEED_UINT8)
        return false;
    const pf_axis *across = transposed ? y : x, *down = transposed ? x : y;
    bool is_tall = down->high - down->low > SLENDER_RATIO * (across->high - across->low);
    return (is_tall && down->step > 1) == transposed;
}

static size_t inputs_of(const pf_axis *axis) {
    return (size_t)(pf_axis_end(axis) - pf_axis_begin(axis));
}

/* No output uses more taps than the row has pixels. */
static size_t line_bytes(const pf_axis *x, pf_pixel_type type) {
    if (!pf_blends(x->filter))
        return 0;
    size_t width = inputs_of(x), taps = PF_MIN(width, 4 * (size_t)x->step + 8);
    size_t pixel = type.channels * (type.dtype == PINFEED_UINT8 ? 1 : sizeof(float));
    return pf_round_up(width * pixel + pf_column_slack(taps), CACHE_LINE);
}

static size_t narrowed_stride(size_t width, pf_pixel_type type) {
    return pf_round_up(width * type.bytes, CACHE_LINE / 2);
}

size_t pf_scale_scratch_bytes(const pf_axis *x, const pf_axis *y, bool transposed,
                              pf_pixel_type type) {
    size_t bytes = CACHE_LINE + pf_filter_bytes(x) + pf_filter_bytes(y) +
                   pf_column_table_bytes(x, type) + 2 * line_bytes(x, type);
    if (pf_scales_across_first(x, y, transposed, type))
        bytes += inputs_of(y) * narrowed_stride((size_t)x->count, type);
    return bytes;
}

static size_t row_bytes(const pf_picture *picture) {
    return (size_t)picture->area.width * picture->type.bytes;
}

/* A cached image comes from main memory, in rows too short for the CPU to foresee. */
static inline void prefetch_rows(const pf_picture *input, size_t *fetched, size_t needed) {
    for (; *fetched < PF_MIN(needed + PREFETCH_ROWS, (size_t)input->area.height); ++*fetched)
        for (size_t at = 0; at < row_bytes(input); at += CACHE_LINE)
            __builtin_prefetch(input->pixels + *fetched * input->stride + at);
}

static void blend_rows(const scaling *self, size_t y, const uint8_t *in, size_t stride,
                       size_t width, uint8_t *out) {
    const pf_filter *rows = &self->rows;
    const uint16_t *weights = rows->weights + y * rows->stride;
    size_t count = width * self->input.type.channels;
    in += rows->starts[y] * stride;
    if (self->is_cubic)
        self->passes->blend_signed_rows(out, in, stride, count, (const int16_t *)weights,
                                        rows->taps[y]);
    else
        self->passes->blend_rows(out, in, stride, count, weights, rows->taps[y]);
}

static void scale_down_first(const scaling *self) {
    const pf_picture *input = &self->input;
    const pf_filter *rows = &self->rows;
    for (size_t done = 0, fetched = 0; done < rows->count; done += 2) {
        uint8_t *targets[2];
        for (size_t half = 0; half < 2; half++) {
            size_t step = PF_MIN(done + half, rows->count - 1);
            size_t y = self->rows_reversed ? rows->count - 1 - step : step;
            prefetch_rows(input, &fetched, rows->starts[y] + rows->taps[y]);
            blend_rows(self, y, input->pixels, input->stride, (size_t)input->area.width,
                       self->lines[half]);
            targets[half] = self->out + y * self->out_stride;
        }
        self->passes->blend_columns(targets, (const uint8_t *const *)self->lines, &self->columns);
    }
}

static void scale_across_first(const scaling *self, uint8_t *narrowed) {
    const pf_picture *input = &self->input;
    const pf_filter *rows = &self->rows;
    size_t height = (size_t)input->area.height, slack = pf_column_slack(self->columns.max_taps);
    size_t stride = narrowed_stride(self->columns.count, input->type), done = 0, fetched = 0;
    for (size_t step = 0; step < rows->count; step++) {
        size_t y = self->rows_reversed ? rows->count - 1 - step : step;
        for (; done < rows->starts[y] + rows->taps[y]; done += 2) {
            uint8_t *targets[2];
            const uint8_t *sources[2];
            prefetch_rows(input, &fetched, done + 2);
            for (size_t half = 0; half < 2; half++) {
                size_t row = PF_MIN(done + half, height - 1);
                targets[half] = narrowed + row * stride;
                sources[half] = input->pixels + row * input->stride;
                /* The rows below serve as slack, while there are enough of them. */
                if ((height - 1 - row) * input->stride < slack)
                    sources[half] = memcpy(self->lines[half], sources[half], row_bytes(input));
            }
            self->passes->blend_columns(targets, sources, &self->columns);
        }
        blend_rows(self, y, narrowed, stride, self->columns.count,
                   self->out + y * self->out_stride);
    }
}

static inline void pick_columns(uint8_t *restrict out, const uint8_t *in, const uint32_t *starts,
                                size_t count, size_t bytes) {
    for (size_t x = 0; x < count; x++)
        memcpy(out + x * bytes, in + starts[x] * bytes, bytes);
}

static void pick_nearest(const scaling *self) {
    const uint32_t *starts = self->columns.starts;
    size_t count = self->columns.count, bytes = self->input.type.bytes;
    uint8_t *out = self->out;
    if (self->passes && self->passes->pick_pixels &&
        self->passes->pick_pixels(&self->input, &self->columns, &self->rows, out, self->out_stride))
        return;
    for (size_t y = 0; y < self->rows.count; y++, out += self->out_stride) {
        const uint8_t *in = self->input.pixels + self->rows.starts[y] * self->input.stride;
        if (y && self->rows.starts[y] == self->rows.starts[y - 1]) {
            memcpy(out, out - self->out_stride, count * bytes);
            continue;
        }
        switch (bytes) {
        case 1: pick_columns(out, in, starts, count, 1); break;
        case 2: pick_columns(out, in, starts, count, 2); break;
        case 3: pick_columns(out, in, starts, count, 3); break;
        case 4: pick_columns(out, in, starts, count, 4); break;
        case 8: pick_columns(out, in, starts, count, 8); break;
        default: pick_columns(out, in, starts, count, bytes); break;
        }
    }
}

void pf_scale(const pf_axis *x, const pf_axis *y, bool transposed, const pf_picture *picture,
              const pf_resize_passes *passes, uint8_t *scratch, uint8_t *out, size_t out_stride) {
    pf_pixel_type type = picture->type;
    pf_rect area = {pf_axis_begin(x), pf_axis_begin(y), (int64_t)inputs_of(x),
                    (int64_t)inputs_of(y)};
    scratch += -(uintptr_t)scratch % CACHE_LINE;
    scaling self = {.passes = passes,
                    .input = {pf_picture_at(picture, area.x, area.y), picture->stride, area, type},
                    .is_cubic = y->filter == PF_BICUBIC,
                    .rows_reversed = y->reversed,
                    .lines = {scratch, scratch + line_bytes(x, type)},
                    .out = out,
                    .out_stride = out_stride};
    scratch += 2 * line_bytes(x, type);
    self.columns = pf_filter_build(x, PF_SIGNED_WEIGHT_BITS, scratch);
    self.columns.channels = type.channels;
    scratch += pf_filter_bytes(x);
    size_t table_bytes = pf_column_table_bytes(x, type);
    if (table_bytes && passes->arrange_columns && passes->arrange_columns(&self.columns, scratch))
        self.columns.table = scratch;
    scratch += table_bytes;
    self.rows =
        pf_filter_build(y, self.is_cubic ? PF_SIGNED_WEIGHT_BITS : PF_ROW_WEIGHT_BITS, scratch);
    if (!pf_blends(x->filter))
        pick_nearest(&self);
    else if (pf_scales_across_first(x, y, transposed, type))
        scale_across_first(&self, scratch + pf_filter_bytes(y));
    else
        scale_down_first(&self);
}
