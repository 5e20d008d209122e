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

/* The same move, by nearest neighbours. torchvision resizes masks with its plain nearest filter. */
static pf_action action_for_mask(const pf_action *action, pf_pixel_type type, float value) {
    const pf_fill fill = {{value, value, value, value}};
    pf_action own = *action;
    own.output.type = type;
    if (action->routine) {
        pf_warp warp = *warp_of(action);
        warp.filter = PF_WARP_NEAREST;
        warp.fill = fill;
        memcpy(own.parameters, &warp, sizeof warp);
    } else {
        own.geometry.filter = pf_blends(own.geometry.filter) ? PF_NEAREST : own.geometry.filter;
        own.geometry.padding.fill = fill;
    }
    return own;
}

bool pf_reserve_for_mask(const pf_picture *mask, const pf_actions *actions,
                         pf_run_scratch *scratch) {
    pf_extent size = pf_extent_of(mask->area);
    for (size_t i = 0; i < actions->count; size = actions->list[i++].output.size) {
        if (!moves_pixels(&actions->list[i]))
            continue;
        pf_action own = action_for_mask(&actions->list[i], mask->type, 0);
        pf_view view = own.routine ? (pf_view){0} : pf_view_make(&PF_UPRIGHT(size), &own.geometry);
        size_t bytes = pf_picture_bytes(own.output.size, mask->type);
        if (!pf_bytes_reserve(&scratch->step, own.routine
                                                  ? own.routine->scratch_bytes(&own)
                                                  : pf_view_scratch_bytes(&view, mask->type)) ||
            !pf_bytes_reserve(&scratch->between[0], bytes) ||
            !pf_bytes_reserve(&scratch->between[1], bytes))
            return false;
    }
    return true;
}

void pf_follow_mask(const pf_picture *mask, const pf_actions *actions, float fill,
                    const pf_run_scratch *scratch, uint8_t *out) {
    size_t end = actions->count, steps = 0;
    while (end && !moves_pixels(&actions->list[end - 1]))
        end--;
    if (!end)
        memcpy(out, mask->pixels, pf_picture_bytes(pf_extent_of(mask->area), mask->type));
    pf_picture input = *mask;
    for (size_t i = 0; i < end; i++) {
        if (!moves_pixels(&actions->list[i]))
            continue;
        pf_action own = action_for_mask(&actions->list[i], mask->type, fill);
        uint8_t *to = i + 1 == end ? out : scratch->between[steps++ % 2].data;
        if (own.routine) {
            pf_fastest(own.routine)(&own, &input, scratch->step.data, to);
        } else {
            pf_view view = pf_view_make(&PF_UPRIGHT(pf_extent_of(input.area)), &own.geometry);
            pf_view_render(&view, &input, pf_resize_passes_for(mask->type), scratch->step.data, to);
        }
        input = pf_packed_picture(to, own.output.size, mask->type);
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
                    : pf_blends(sweep->filter) &&
                          !pf_same_extent(pf_extent_of(sweep->box), sweep->resized);
        }
    }
    return effects;
}
