#include "ops/action.h"

#include <string.h>

/* Whether padding with `first` and then with `second` is the same as padding once. */
static bool continues(const pf_padding *first, const pf_padding *second) {
    return first->mode == second->mode && first->mode <= PF_PAD_EDGE &&
           pf_same_fill(&first->fill, &second->fill);
}

/* Makes `sweep` do `next` as well. It cannot if that resamples again, or pads where the sweep has
 * cut pixels away or has padded in another way. */
static bool fuse(pf_geometry *sweep, const pf_geometry *next) {
    pf_extent size = pf_extent_of(sweep->window);
    pf_rect window = next->window;
    if (!pf_same_extent(pf_extent_of(next->box), size) || !pf_same_extent(next->resized, size))
        return false;
    if (!pf_contains(pf_whole(size), window)) {
        if (!pf_contains(sweep->window, pf_whole(sweep->resized)) ||
            (!pf_same_extent(size, sweep->resized) && !continues(&sweep->padding, &next->padding)))
            return false;
        sweep->padding = next->padding;
    }
    window.x = sweep->window.x + (sweep->flip_x ? size.width - window.x - window.width : window.x);
    window.y =
        sweep->window.y + (sweep->flip_y ? size.height - window.y - window.height : window.y);
    sweep->window = window;
    sweep->flip_x ^= next->flip_x;
    sweep->flip_y ^= next->flip_y;
    return true;
}

static pf_action *append(pf_actions *actions, const pf_routine *routine) {
    if (actions->count++ >= PF_MAX_ACTIONS)
        return NULL;
    pf_action *action = &actions->list[actions->count - 1];
    action->routine = routine;
    action->output = actions->form;
    return action;
}

void pf_add_sweep(pf_actions *actions, const pf_geometry *geometry) {
    actions->form.size = pf_extent_of(geometry->window);
    bool has_last = actions->count && actions->count <= PF_MAX_ACTIONS;
    pf_action *action = has_last ? &actions->list[actions->count - 1] : NULL;
    if (action && !action->routine && fuse(&action->geometry, geometry))
        action->output = actions->form;
    else if ((action = append(actions, NULL)))
        action->geometry = *geometry;
}

void pf_add_routine(pf_actions *actions, const pf_routine *routine, const void *parameters,
                    size_t bytes) {
    pf_action *action = append(actions, routine);
    if (action && bytes)
        memcpy(action->parameters, parameters, bytes);
}
