#include "ops/resample/view.h"

#include "base/util.h"

#include <string.h>

enum { CACHE_LINE = 64, PREFETCH_ROWS = 4, TRANSPOSE_TILE = 32 };

/* For each EXIF orientation: mirror these stored axes, then perhaps exchange them. */
static const struct {
    bool mirror_x, mirror_y, transposed;
} turns[9] = {
    [2] = {true, false, false}, [3] = {true, true, false}, [4] = {false, true, false},
    [5] = {false, false, true}, [6] = {false, true, true}, [7] = {true, true, true},
    [8] = {true, false, true},
};

pf_extent pf_frame_upright(const pf_frame *frame) {
    if (turns[frame->orientation].transposed)
        return (pf_extent){frame->stored.height, frame->stored.width};
    return frame->stored;
}

pf_extent pf_frame_decoded(const pf_frame *frame) {
    return (pf_extent){(int64_t)pf_divide_up(frame->stored.width, frame->reduction),
                       (int64_t)pf_divide_up(frame->stored.height, frame->reduction)};
}

typedef struct span {
    int64_t start;
    int64_t length;
} span;

static span clip(int64_t start, int64_t length, int64_t limit) {
    int64_t begin = PF_MAX(start, 0);
    return (span){begin, PF_MIN(start + length, limit) - begin};
}

static pf_axis make_axis(int64_t length, span box, int64_t resized, span window, bool mirrored,
                         int64_t reduction) {
    if (mirrored) {
        box.start = length - box.start - box.length;
        window.start = resized - window.start - window.length;
    }
    return (pf_axis){.origin = (double)box.start / (double)reduction,
                     .step = (double)box.length / (double)(resized * reduction),
                     .first = window.start,
                     .count = window.length,
                     .low = box.start / reduction,
                     .high = (int64_t)pf_divide_up(box.start + box.length, reduction),
                     .reversed = mirrored};
}

pf_view pf_view_make(const pf_frame *frame, pf_rect box, pf_extent resized, pf_rect window,
                     bool flip) {
    bool transposed = turns[frame->orientation].transposed;
    bool mirror_x = turns[frame->orientation].mirror_x;
    bool mirror_y = turns[frame->orientation].mirror_y;
    pf_extent upright = pf_frame_upright(frame);
    span columns = clip(window.x, window.width, resized.width);
    span rows = clip(window.y, window.height, resized.height);

    pf_axis across = make_axis(upright.width, (span){box.x, box.width}, resized.width, columns,
                               transposed ? mirror_y : mirror_x, frame->reduction);
    pf_axis down = make_axis(upright.height, (span){box.y, box.height}, resized.height, rows,
                             transposed ? mirror_x : mirror_y, frame->reduction);
    pf_rect filled = {columns.start - window.x, rows.start - window.y, columns.length, rows.length};
    if (flip) {
        across.reversed = !across.reversed;
        filled.x = window.width - filled.x - filled.width;
    }
    return (pf_view){.x = transposed ? down : across,
                     .y = transposed ? across : down,
                     .transposed = transposed,
                     .output = {window.width, window.height},
                     .filled = filled};
}

pf_rect pf_view_input(const pf_view *view) {
    int64_t x = pf_axis_begin(&view->x), y = pf_axis_begin(&view->y);
    return (pf_rect){x, y, pf_axis_end(&view->x) - x, pf_axis_end(&view->y) - y};
}

/* Room for one row between the passes. No output uses more taps than the row has pixels. */
static size_t between_bytes(const pf_view *view) {
    size_t width = (size_t)pf_view_input(view).width;
    size_t taps = PF_MIN(width, 2 * (size_t)view->x.step + 4);
    return pf_round_up(width * PF_RGB + pf_column_slack(taps), CACHE_LINE);
}

static size_t resize_scratch_bytes(const pf_view *view) {
    return CACHE_LINE + pf_filter_bytes(&view->x) + pf_filter_bytes(&view->y) +
           2 * between_bytes(view);
}

size_t pf_view_scratch_bytes(const pf_view *view) {
    size_t turned = view->transposed ? pf_rgb_bytes((pf_extent){view->x.count, view->y.count}) : 0;
    return resize_scratch_bytes(view) + turned;
}

static bool only_copies(const pf_axis *axis) {
    return axis->step == 1 && axis->origin == (double)axis->low;
}

static void copy_rows(const pf_view *view, const uint8_t *in, size_t in_stride, uint8_t *out,
                      size_t out_stride) {
    size_t height = (size_t)view->y.count;
    for (size_t y = 0; y < height; y++)
        memcpy(out + (view->y.reversed ? height - 1 - y : y) * out_stride, in + y * in_stride,
               (size_t)view->x.count * PF_RGB);
}

/* Rows go first: that pass is the cheaper one for each pixel, and leaves the other less to do. */
static void resize(const pf_view *view, const pf_picture *picture, const pf_resize_passes *passes,
                   uint8_t *scratch, uint8_t *out, size_t out_stride) {
    pf_rect input = pf_view_input(view);
    const uint8_t *in = pf_picture_at(picture, input.x, input.y);
    if (only_copies(&view->x) && only_copies(&view->y) && !view->x.reversed) {
        copy_rows(view, in, picture->stride, out, out_stride);
        return;
    }

    scratch += -(uintptr_t)scratch % CACHE_LINE;
    uint8_t *between[2] = {scratch, scratch + between_bytes(view)};
    scratch += 2 * between_bytes(view);
    pf_filter columns = pf_filter_build(&view->x, PF_COLUMN_WEIGHT_BITS, scratch);
    pf_filter rows =
        pf_filter_build(&view->y, PF_ROW_WEIGHT_BITS, scratch + pf_filter_bytes(&view->x));

    size_t bytes = (size_t)input.width * PF_RGB, fetched = 0;
    for (size_t done = 0; done < rows.count; done += 2) {
        uint8_t *targets[2];
        for (size_t half = 0; half < 2; half++) {
            size_t step = PF_MIN(done + half, rows.count - 1);
            size_t y = view->y.reversed ? rows.count - 1 - step : step;
            /* A cached image comes from main memory, in rows too short for the CPU to foresee. */
            size_t wanted = rows.starts[y] + rows.taps[y] + PREFETCH_ROWS;
            for (; fetched < PF_MIN(wanted, (size_t)input.height); fetched++)
                for (size_t at = 0; at < bytes; at += CACHE_LINE)
                    __builtin_prefetch(in + fetched * picture->stride + at);
            passes->blend_rows(between[half], in + rows.starts[y] * picture->stride,
                               picture->stride, bytes, rows.weights + y * rows.stride,
                               rows.taps[y]);
            targets[half] = out + y * out_stride;
        }
        passes->blend_columns(targets, (const uint8_t *const *)between, &columns);
    }
}

static void transpose(const uint8_t *in, size_t width, size_t height, uint8_t *out,
                      size_t out_stride) {
    for (size_t top = 0; top < height; top += TRANSPOSE_TILE)
        for (size_t x = 0; x < width; x++)
            for (size_t y = top; y < PF_MIN(top + TRANSPOSE_TILE, height); y++)
                memcpy(out + x * out_stride + y * PF_RGB, in + (y * width + x) * PF_RGB, PF_RGB);
}

void pf_view_render(const pf_view *view, const pf_picture *picture, const pf_resize_passes *passes,
                    void *scratch, uint8_t *out) {
    size_t stride = (size_t)view->output.width * PF_RGB;
    if (view->filled.width != view->output.width || view->filled.height != view->output.height)
        memset(out, 0, pf_rgb_bytes(view->output));
    out += (size_t)view->filled.y * stride + (size_t)view->filled.x * PF_RGB;
    if (!view->transposed) {
        resize(view, picture, passes, scratch, out, stride);
        return;
    }
    uint8_t *turned = (uint8_t *)scratch + resize_scratch_bytes(view);
    resize(view, picture, passes, scratch, turned, (size_t)view->x.count * PF_RGB);
    transpose(turned, (size_t)view->x.count, (size_t)view->y.count, out, stride);
}
