#include "ops/resample/view.h"

#include "base/cpu.h"
#include "base/error.h"
#include "base/util.h"
#include "ops/resample/scale.h"

#include <string.h>

enum { TRANSPOSE_TILE = 32 };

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

/* The pixels, of `length`, that a window shows, padding included. */
static span shown(span window, int64_t length, pf_padding_mode mode) {
    int64_t stop = window.start + window.length;
    int64_t begin = PF_MAX(window.start, 0), end = PF_MIN(stop, length);
    if (mode == PF_PAD_CONSTANT)
        return (span){begin, end - begin};
    if (begin >= end)
        begin = length, end = 0;
    for (int64_t at = window.start; at < stop; at++) {
        if (at >= 0 && at < length) {
            at = length - 1;
            continue;
        }
        int64_t source = pf_padding_source(mode, at, length);
        begin = PF_MIN(begin, source);
        end = PF_MAX(end, source + 1);
    }
    return (span){begin, end - begin};
}

static bool only_copies(const pf_axis *axis) {
    return axis->step == 1 && axis->origin == (double)axis->low;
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
                     .resized = resized,
                     .mirrored = mirrored,
                     .reversed = mirrored};
}

pf_view pf_view_make(const pf_frame *frame, const pf_geometry *geometry) {
    pf_rect box = geometry->box, window = geometry->window;
    pf_extent resized = geometry->resized;
    bool transposed = turns[frame->orientation].transposed;
    bool mirror_x = turns[frame->orientation].mirror_x;
    bool mirror_y = turns[frame->orientation].mirror_y;
    pf_extent upright = pf_frame_upright(frame);
    span columns = shown((span){window.x, window.width}, resized.width, geometry->padding.mode);
    span rows = shown((span){window.y, window.height}, resized.height, geometry->padding.mode);
    pf_rect filled = {columns.start - window.x, rows.start - window.y, columns.length, rows.length};
    pf_rect whole = {-window.x, -window.y, resized.width, resized.height};
    if (columns.length <= 0 || rows.length <= 0) {
        filled = (pf_rect){0};
        columns = rows = (span){0, 1};
    }

    pf_axis across = make_axis(upright.width, (span){box.x, box.width}, resized.width, columns,
                               transposed ? mirror_y : mirror_x, frame->reduction);
    pf_axis down = make_axis(upright.height, (span){box.y, box.height}, resized.height, rows,
                             transposed ? mirror_x : mirror_y, frame->reduction);
    if (!only_copies(&across) || !only_copies(&down)) {
        across.filter = down.filter = geometry->filter;
        across.aliased = down.aliased = geometry->aliased;
    }
    across.reversed ^= geometry->flip_x;
    down.reversed ^= geometry->flip_y;
    if (geometry->flip_x) {
        filled.x = window.width - filled.x - filled.width;
        whole.x = window.width - whole.x - whole.width;
    }
    if (geometry->flip_y) {
        filled.y = window.height - filled.y - filled.height;
        whole.y = window.height - whole.y - whole.height;
    }
    return (pf_view){.x = transposed ? down : across,
                     .y = transposed ? across : down,
                     .transposed = transposed,
                     .output = {window.width, window.height},
                     .filled = filled,
                     .whole = whole,
                     .padding = geometry->padding};
}

pf_rect pf_view_input(const pf_view *view) {
    int64_t x = pf_axis_begin(&view->x), y = pf_axis_begin(&view->y);
    return (pf_rect){x, y, pf_axis_end(&view->x) - x, pf_axis_end(&view->y) - y};
}

const pf_resize_passes *pf_resize_passes_for(pf_pixel_type type) {
#if defined(__x86_64__)
    if (type.dtype == PINFEED_UINT8 && pf_cpu_has_avx2())
        return pf_cpu_has_avx512() ? &pf_resize_passes_avx512 : &pf_resize_passes_avx2;
#elif defined(__aarch64__)
    if (type.dtype == PINFEED_UINT8 && pf_cpu_has_neon())
        return &pf_resize_passes_neon;
#endif
    return type.dtype == PINFEED_UINT8     ? &pf_resize_passes_c
           : type.dtype == PINFEED_UINT16  ? &pf_resize_passes_uint16_t
           : type.dtype == PINFEED_FLOAT32 ? &pf_resize_passes_float
                                           : NULL;
}

bool pf_view_resamples(const pf_view *view) {
    return !only_copies(&view->x) || !only_copies(&view->y);
}

static size_t turned_bytes(const pf_view *view, pf_pixel_type type) {
    return view->transposed ? pf_picture_bytes(pf_extent_of(view->filled), type) : 0;
}

static bool fills_in_place(const pf_view *view) {
    return pf_contains(pf_whole(view->output), view->filled);
}

static size_t resize_scratch_bytes(const pf_view *view, pf_pixel_type type) {
    return pf_view_resamples(view)
               ? pf_scale_scratch_bytes(&view->x, &view->y, view->transposed, type)
               : 0;
}

pinfeed_status pf_check_resampling(const pf_view *view, pf_pixel_type type, pinfeed_error *error) {
    if (pf_view_resamples(view) && pf_blends(view->x.filter) && !pf_resize_passes_for(type))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s pixels cannot be resized; store them as uint8, uint16 or float32, or "
                       "give the op interpolation=nearest",
                       pinfeed_dtype_name(type.dtype));
    if (!pf_is_real(type.dtype) && !pf_fill_is_zero(&view->padding.fill))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s pixels can only be padded with a fill of 0",
                       pinfeed_dtype_name(type.dtype));
    return PINFEED_OK;
}

size_t pf_view_scratch_bytes(const pf_view *view, pf_pixel_type type) {
    return resize_scratch_bytes(view, type) + turned_bytes(view, type) +
           (fills_in_place(view) ? 0 : pf_picture_bytes(pf_extent_of(view->filled), type));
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

static void copy_rows(const pf_view *view, const pf_picture *picture,
                      const pf_resize_passes *passes, uint8_t *out, size_t out_stride) {
    pf_rect area = {view->x.low + view->x.first, view->y.low + view->y.first, view->x.count,
                    view->y.count};
    pf_picture input = {pf_picture_at(picture, area.x, area.y), picture->stride, area,
                        picture->type};
    size_t width = (size_t)area.width, pixel = picture->type.bytes;
    ptrdiff_t step = view->y.reversed ? -(ptrdiff_t)out_stride : (ptrdiff_t)out_stride;
    out += view->y.reversed ? (size_t)(area.height - 1) * out_stride : 0;
    if (passes && passes->move_rows && passes->move_rows(&input, view->x.reversed, out, step))
        return;
    for (ptrdiff_t y = 0; y < area.height; y++) {
        const uint8_t *in = input.pixels + (size_t)y * input.stride;
        if (view->x.reversed)
            gather_pixels(out + y * step, in + (width - 1) * pixel, -(ptrdiff_t)pixel, width,
                          pixel);
        else
            memcpy(out + y * step, in, width * pixel);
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

/* Writes view->filled, with its corner at `out`. */
static void render_filled(const pf_view *view, const pf_picture *picture,
                          const pf_resize_passes *passes, uint8_t *scratch, uint8_t *out,
                          size_t stride) {
    pf_pixel_type type = picture->type;
    uint8_t *to = view->transposed ? scratch + resize_scratch_bytes(view, type) : out;
    pf_picture turned = pf_packed_picture(to, (pf_extent){view->x.count, view->y.count}, type);
    size_t to_stride = view->transposed ? turned.stride : stride;
    if (pf_view_resamples(view))
        pf_scale(&view->x, &view->y, view->transposed, picture, passes, scratch, to, to_stride);
    else
        copy_rows(view, picture, passes, to, to_stride);
    if (view->transposed)
        transpose(&turned, out, stride);
}

void pf_view_render(const pf_view *view, const pf_picture *picture, const pf_resize_passes *passes,
                    void *scratch, uint8_t *out) {
    pf_pixel_type type = picture->type;
    pf_rect filled = view->filled;
    bool pads = !pf_contains(view->whole, pf_whole(view->output));
    if (pads && view->padding.mode == PF_PAD_CONSTANT)
        pf_pad_with_fill(&view->padding.fill, view->output, type, out);
    if (!filled.width)
        return;
    size_t stride = (size_t)(fills_in_place(view) ? view->output.width : filled.width) * type.bytes;
    uint8_t *to =
        fills_in_place(view)
            ? out + (size_t)filled.y * stride + (size_t)filled.x * type.bytes
            : (uint8_t *)scratch + resize_scratch_bytes(view, type) + turned_bytes(view, type);
    render_filled(view, picture, passes, scratch, to, stride);
    if (pads && view->padding.mode != PF_PAD_CONSTANT)
        pf_pad_with_pixels(view->padding.mode, &(pf_picture){to, stride, filled, type}, view->whole,
                           view->output, out);
}
