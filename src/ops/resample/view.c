#include "ops/resample/view.h"

#include "base/cpu.h"
#include "base/error.h"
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

pf_view pf_view_make(const pf_frame *frame, const pf_geometry *geometry) {
    pf_rect box = geometry->box, window = geometry->window;
    pf_extent resized = geometry->resized;
    bool transposed = turns[frame->orientation].transposed;
    bool mirror_x = turns[frame->orientation].mirror_x;
    bool mirror_y = turns[frame->orientation].mirror_y;
    pf_extent upright = pf_frame_upright(frame);
    span columns = clip(window.x, window.width, resized.width);
    span rows = clip(window.y, window.height, resized.height);
    pf_rect filled = {columns.start - window.x, rows.start - window.y, columns.length, rows.length};
    if (columns.length <= 0 || rows.length <= 0) {
        filled = (pf_rect){0};
        columns = rows = (span){0, 1};
    }

    pf_axis across = make_axis(upright.width, (span){box.x, box.width}, resized.width, columns,
                               transposed ? mirror_y : mirror_x, frame->reduction);
    pf_axis down = make_axis(upright.height, (span){box.y, box.height}, resized.height, rows,
                             transposed ? mirror_x : mirror_y, frame->reduction);
    across.reversed ^= geometry->flip_x;
    down.reversed ^= geometry->flip_y;
    if (geometry->flip_x)
        filled.x = window.width - filled.x - filled.width;
    if (geometry->flip_y)
        filled.y = window.height - filled.y - filled.height;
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

static bool only_copies(const pf_axis *axis) {
    return axis->step == 1 && axis->origin == (double)axis->low;
}

const pf_resize_passes *pf_resize_passes_for(pf_pixel_type type) {
#ifdef __x86_64__
    if (type.dtype == PINFEED_UINT8 && type.channels == PF_RGB && pf_cpu_has_avx2())
        return &pf_resize_passes_avx2;
#endif
    return type.dtype == PINFEED_UINT8     ? &pf_resize_passes_c
           : type.dtype == PINFEED_UINT16  ? &pf_resize_passes_uint16_t
           : type.dtype == PINFEED_FLOAT32 ? &pf_resize_passes_float
                                           : NULL;
}

bool pf_view_resamples(const pf_view *view) {
    return !only_copies(&view->x) || !only_copies(&view->y);
}

/* Room for one row between the passes. No output uses more taps than the row has pixels. */
static size_t between_bytes(const pf_view *view, pf_pixel_type type) {
    size_t width = (size_t)pf_view_input(view).width;
    size_t taps = PF_MIN(width, 2 * (size_t)view->x.step + 4);
    size_t pixel = type.channels * (type.dtype == PINFEED_UINT8 ? 1 : sizeof(float));
    return pf_round_up(width * pixel + pf_column_slack(taps), CACHE_LINE);
}

static size_t resize_scratch_bytes(const pf_view *view, pf_pixel_type type) {
    if (!pf_view_resamples(view))
        return 0;
    return CACHE_LINE + pf_filter_bytes(&view->x) + pf_filter_bytes(&view->y) +
           2 * between_bytes(view, type);
}

pinfeed_status pf_check_resampling(const pf_view *view, pf_pixel_type type, pinfeed_error *error) {
    if (!pf_view_resamples(view) || pf_resize_passes_for(type))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s pixels cannot be resized; store them as uint8, uint16 or float32",
                   pinfeed_dtype_name(type.dtype));
}

size_t pf_view_scratch_bytes(const pf_view *view, pf_pixel_type type) {
    pf_extent turned = {view->x.count, view->y.count};
    return resize_scratch_bytes(view, type) +
           (view->transposed ? pf_picture_bytes(turned, type) : 0);
}

static inline void pick_pixels(uint8_t *out, const uint8_t *in, ptrdiff_t step, size_t count,
                               size_t pixel_bytes, size_t moved_bytes) {
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * pixel_bytes, in + (ptrdiff_t)i * step, moved_bytes);
}

/* Packs `count` pixels that lie `step` bytes apart. Each usual size gets a loop of its own. */
static void gather_pixels(uint8_t *out, const uint8_t *in, ptrdiff_t step, size_t count,
                          size_t bytes) {
    if (bytes == PF_RGB && count > 2) {
        /* Four bytes move faster than three, and only the two ends have no neighbour to spare. */
        pick_pixels(out, in, step, 1, PF_RGB, PF_RGB);
        pick_pixels(out + PF_RGB, in + step, step, count - 2, PF_RGB, 4);
        pick_pixels(out + (count - 1) * PF_RGB, in + (ptrdiff_t)(count - 1) * step, step, 1, PF_RGB,
                    PF_RGB);
    } else if (bytes == 1) {
        pick_pixels(out, in, step, count, 1, 1);
    } else if (bytes == 4) {
        pick_pixels(out, in, step, count, 4, 4);
    } else {
        pick_pixels(out, in, step, count, bytes, bytes);
    }
}

static void copy_rows(const pf_view *view, const pf_picture *picture, uint8_t *out,
                      size_t out_stride) {
    pf_rect input = pf_view_input(view);
    size_t width = (size_t)view->x.count, height = (size_t)view->y.count;
    size_t pixel = picture->type.bytes;
    const uint8_t *in = pf_picture_at(picture, input.x, input.y);
    for (size_t y = 0; y < height; y++, in += picture->stride) {
        uint8_t *row = out + (view->y.reversed ? height - 1 - y : y) * out_stride;
        if (view->x.reversed)
            gather_pixels(row, in + (width - 1) * pixel, -(ptrdiff_t)pixel, width, pixel);
        else
            memcpy(row, in, width * pixel);
    }
}

/* Rows go first: that pass is the cheaper one for each pixel, and leaves the other less to do. */
static void resize(const pf_view *view, const pf_picture *picture, const pf_resize_passes *passes,
                   uint8_t *scratch, uint8_t *out, size_t out_stride) {
    pf_rect input = pf_view_input(view);
    const uint8_t *in = pf_picture_at(picture, input.x, input.y);
    scratch += -(uintptr_t)scratch % CACHE_LINE;
    uint8_t *between[2] = {scratch, scratch + between_bytes(view, picture->type)};
    scratch += 2 * between_bytes(view, picture->type);
    pf_filter columns = pf_filter_build(&view->x, PF_COLUMN_WEIGHT_BITS, scratch);
    pf_filter rows =
        pf_filter_build(&view->y, PF_ROW_WEIGHT_BITS, scratch + pf_filter_bytes(&view->x));

    columns.channels = picture->type.channels;

    size_t bytes = (size_t)input.width * picture->type.bytes, fetched = 0;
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
                               picture->stride, (size_t)input.width * columns.channels,
                               rows.weights + y * rows.stride, rows.taps[y]);
            targets[half] = out + y * out_stride;
        }
        passes->blend_columns(targets, (const uint8_t *const *)between, &columns);
    }
}

static void transpose(const pf_picture *in, uint8_t *out, size_t out_stride) {
    size_t height = (size_t)in->area.height, pixel = in->type.bytes;
    for (size_t top = 0; top < height; top += TRANSPOSE_TILE)
        for (int64_t x = 0; x < in->area.width; x++)
            gather_pixels(out + (size_t)x * out_stride + top * pixel,
                          pf_picture_at(in, x, (int64_t)top), (ptrdiff_t)in->stride,
                          PF_MIN(height - top, TRANSPOSE_TILE), pixel);
}

void pf_view_render(const pf_view *view, const pf_picture *picture, const pf_resize_passes *passes,
                    void *scratch, uint8_t *out) {
    pf_pixel_type type = picture->type;
    size_t stride = (size_t)view->output.width * type.bytes;
    if (!pf_same_extent(pf_extent_of(view->filled), view->output))
        memset(out, 0, pf_picture_bytes(view->output, type));
    if (!view->filled.width)
        return;
    out += (size_t)view->filled.y * stride + (size_t)view->filled.x * type.bytes;
    uint8_t *to = view->transposed ? (uint8_t *)scratch + resize_scratch_bytes(view, type) : out;
    pf_picture turned = pf_packed_picture(to, (pf_extent){view->x.count, view->y.count}, type);
    size_t to_stride = view->transposed ? turned.stride : stride;
    if (pf_view_resamples(view))
        resize(view, picture, passes, scratch, to, to_stride);
    else
        copy_rows(view, picture, to, to_stride);
    if (view->transposed)
        transpose(&turned, out, stride);
}
