#include "pipeline/follow.h"

#include "ops/routines/warp.h"

#include <math.h>

static bool moves_pixels(const pf_action *action) {
    return !action->routine || action->routine == &pf_warp_routine;
}

static const pf_warp *warp_of(const pf_action *action) {
    return (const pf_warp *)action->parameters;
}

/* Boxes. */

static pf_box clipped(pf_box box, pf_extent size) {
    for (size_t i = 0; i < 4; i++)
        box.at[i] = fmin(fmax(box.at[i], 0), (double)(i % 2 ? size.height : size.width));
    return box;
}

static pf_box flipped(pf_box box, pf_extent size, bool flips_x, bool flips_y) {
    pf_box out = box;
    for (size_t i = 0; i < 4; i++)
        if (i % 2 ? flips_y : flips_x)
            out.at[i] = (double)(i % 2 ? size.height : size.width) - box.at[(i + 2) % 4];
    return out;
}

pf_box pf_box_upright(pf_box box, const pf_frame *frame) {
    unsigned turn = frame->orientation;
    if (turn >= 5)
        box = (pf_box){{box.at[1], box.at[0], box.at[3], box.at[2]}};
    return flipped(box, pf_frame_upright(frame), turn & 2, turn == 3 || turn == 4 || turn >= 7);
}

static pf_box swept(pf_box box, const pf_geometry *sweep) {
    for (size_t i = 0; i < 4; i += 2) {
        box.at[i] = (box.at[i] - (double)sweep->box.x) * (double)sweep->resized.width /
                    (double)sweep->box.width;
        box.at[i + 1] = (box.at[i + 1] - (double)sweep->box.y) * (double)sweep->resized.height /
                        (double)sweep->box.height;
    }
    box = clipped(box, sweep->resized);
    for (size_t i = 0; i < 4; i++)
        box.at[i] -= (double)(i % 2 ? sweep->window.y : sweep->window.x);
    return flipped(box, pf_extent_of(sweep->window), sweep->flip_x, sweep->flip_y);
}

/* The box around its four corners. A warp takes the output's pixel centres to the input, so this
 * goes through it backwards. */
static pf_box warped(pf_box box, const pf_warp *warp) {
    double xx = (double)warp->xx, xy = (double)warp->xy, yx = (double)warp->yx,
           yy = (double)warp->yy, determinant = xx * yy - xy * yx;
    pf_box out = {{INFINITY, INFINITY, -INFINITY, -INFINITY}};
    for (size_t corner = 0; corner < 4; corner++) {
        double x = ldexp(box.at[corner & 2], PF_WARP_BITS) - (double)warp->x0;
        double y = ldexp(box.at[corner % 2 * 2 + 1], PF_WARP_BITS) - (double)warp->y0;
        double point[] = {(yy * x - xy * y) / determinant + 0.5,
                          (xx * y - yx * x) / determinant + 0.5};
        for (size_t axis = 0; axis < 2; axis++) {
            out.at[axis] = fmin(out.at[axis], point[axis]);
            out.at[axis + 2] = fmax(out.at[axis + 2], point[axis]);
        }
    }
    return out;
}

static bool has_area(pf_box box) {
    return box.at[2] > box.at[0] && box.at[3] > box.at[1];
}

pf_box pf_follow_box(pf_box box, pf_extent size, const pf_actions *actions) {
    box = clipped(box, size);
    for (const pf_action *action = actions->list; action < actions->list + actions->count;
         action++) {
        if (!moves_pixels(action))
            continue;
        bool is_gone = !has_area(box);
        box = action->routine ? warped(box, warp_of(action)) : swept(box, &action->geometry);
        box = clipped(box, action->output.size);
        /* Turning the line that a crop has left of a box would bring the object back. */
        if (is_gone && has_area(box))
            box = (pf_box){{box.at[0], box.at[1], box.at[0], box.at[1]}};
    }
    return box;
}

/* Masks. */

/* For each pixel along one side of a sweep's output, the input's pixel, or -1. As in torch, it is
 * the one under the pixel's near edge, in single precision. */
static void map_side(int32_t *map, int64_t box_start, int64_t box_length, int64_t resized,
                     int64_t window_start, int64_t length, bool flips) {
    float scale = (float)box_length / (float)resized;
    for (int64_t i = 0; i < length; i++) {
        int64_t at = window_start + (flips ? length - 1 - i : i);
        int64_t from = (int64_t)((float)at * scale);
        map[i] = at < 0 || at >= resized ? -1 : (int32_t)(box_start + PF_MIN(from, box_length - 1));
    }
}

PF_INLINE void pick_row(const uint8_t *row, const int32_t *columns, int64_t width,
                        const uint8_t *fill, size_t bytes, uint8_t *restrict out) {
    for (int64_t x = 0; x < width; x++, out += bytes)
        memcpy(out, !row || columns[x] < 0 ? fill : row + (size_t)columns[x] * bytes, bytes);
}

static void sweep_mask(const pf_geometry *sweep, const pf_picture *mask, const pf_fill *fill,
                       int32_t *columns, uint8_t *out) {
    pf_rect box = sweep->box, window = sweep->window;
    int32_t *rows = columns + window.width;
    uint8_t *outside = (uint8_t *)(rows + window.height);
    size_t bytes = mask->type.bytes;
    pf_fill_pixel(fill, mask->type, outside);
    if (mask->type.dtype == PINFEED_BOOL)
        memset(outside, fill->values[0] != 0, bytes);
    map_side(columns, box.x, box.width, sweep->resized.width, window.x, window.width,
             sweep->flip_x);
    map_side(rows, box.y, box.height, sweep->resized.height, window.y, window.height,
             sweep->flip_y);
    for (int64_t y = 0; y < window.height; y++, out += (size_t)window.width * bytes) {
        const uint8_t *row = rows[y] < 0 ? NULL : pf_picture_at(mask, 0, rows[y]);
        if (bytes == 1)
            pick_row(row, columns, window.width, outside, 1, out);
        else if (bytes == 8)
            pick_row(row, columns, window.width, outside, 8, out);
        else
            pick_row(row, columns, window.width, outside, bytes, out);
    }
}

static pf_action warp_for_mask(const pf_action *action, pf_pixel_type type, const pf_fill *fill) {
    pf_action own = *action;
    pf_warp warp = *warp_of(action);
    warp.filter = PF_WARP_NEAREST;
    warp.fill = *fill;
    memcpy(own.parameters, &warp, sizeof warp);
    own.output.type = type;
    return own;
}

bool pf_reserve_for_mask(const pf_picture *mask, const pf_actions *actions,
                         pf_run_scratch *scratch) {
    for (const pf_action *action = actions->list; action < actions->list + actions->count;
         action++) {
        pf_extent size = action->output.size;
        size_t bytes = pf_picture_bytes(size, mask->type);
        size_t step = (size_t)(size.width + size.height) * sizeof(int32_t) + mask->type.bytes;
        if (action->routine == &pf_warp_routine) {
            pf_action own = warp_for_mask(action, mask->type, &(pf_fill){0});
            step = own.routine->scratch_bytes(&own);
        }
        if (!pf_bytes_reserve(&scratch->step, step) ||
            !pf_bytes_reserve(&scratch->between[0], bytes) ||
            !pf_bytes_reserve(&scratch->between[1], bytes))
            return false;
    }
    return true;
}

void pf_follow_mask(const pf_picture *mask, const pf_actions *actions, float fill,
                    const pf_run_scratch *scratch, uint8_t *out) {
    const pf_fill fills = {{fill, fill, fill, fill}};
    size_t end = actions->count, steps = 0;
    while (end && !moves_pixels(&actions->list[end - 1]))
        end--;
    if (!end)
        memcpy(out, mask->pixels, pf_picture_bytes(pf_extent_of(mask->area), mask->type));
    pf_picture input = *mask;
    for (size_t i = 0; i < end; i++) {
        const pf_action *action = &actions->list[i];
        if (!moves_pixels(action))
            continue;
        uint8_t *to = i + 1 == end ? out : scratch->between[steps++ % 2].data;
        if (action->routine) {
            pf_action own = warp_for_mask(action, mask->type, &fills);
            pf_fastest(own.routine)(&own, &input, scratch->step.data, to);
        } else {
            sweep_mask(&action->geometry, &input, &fills, scratch->step.data, to);
        }
        input = pf_packed_picture(to, action->output.size, mask->type);
    }
}

pf_effects pf_effects_of(const pf_chain *chain) {
    enum { DRAWS = 64 };
    const pf_form probe = {{2003, 3001}, PF_RGB_PIXELS};
    pf_effects effects = {0};
    pf_actions actions;
    for (uint64_t draw = 0; draw < DRAWS; draw++) {
        if (pf_chain_draw(chain, PF_ALL_OPS, probe, pf_derive(0, draw), &actions, NULL) !=
            PINFEED_OK)
            return (pf_effects){.moves = true};
        for (const pf_action *action = actions.list; action < actions.list + actions.count;
             action++) {
            const pf_geometry *sweep = &action->geometry;
            effects.moves |= moves_pixels(action);
            effects.changes_values |=
                action->routine
                    ? !moves_pixels(action) || warp_of(action)->filter != PF_WARP_NEAREST
                    : !pf_same_extent(pf_extent_of(sweep->box), sweep->resized);
        }
    }
    return effects;
}
