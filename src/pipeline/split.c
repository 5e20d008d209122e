#include "pipeline/split.h"

#include "ops/resample/sweep.h"

/* False if the host must run it. */
static bool add_sweep(pf_split *self, const pf_geometry *geometry, pf_form input, size_t index,
                      const pf_deferral *room) {
    pf_view view = pf_view_make(index ? &PF_UPRIGHT(input.size) : &self->frame, geometry);
    bool is_costly = pf_view_resamples(&view) && pf_blends(view.x.filter);
    if (index == self->first && !is_costly && !room->takes_moves)
        return false;
    pf_rect area = pf_whole(input.size);
    /* With nothing for the host to do, it gives only the pixels that the sweep reads. */
    if (index == 0) {
        self->area = area = pf_view_input(&view);
        self->passes.image = pf_byte_image(pf_extent_of(area), input.type.channels);
    }
    self->relieves |= is_costly;
    pf_add_sweep_passes(&view, area, &self->passes);
    return true;
}

static bool add_action(pf_split *self, const pf_actions *actions, pf_form input, size_t index,
                       const pf_deferral *room) {
    const pf_action *action = &actions->list[index];
    /* An action that can fail must not be the host's last. */
    if (!pf_suits_kernels(input.type) ||
        (index && action[-1].routine && action[-1].routine->attempt))
        return false;
    if (!action->routine)
        return add_sweep(self, &action->geometry, input, index, room);
    if (!action->routine->add_passes)
        return false;
    action->routine->add_passes(action, &self->passes);
    self->relieves = true;
    return true;
}

static void begin_after(pf_split *self, const pf_actions *actions, size_t index) {
    self->first = index + 1;
    self->frame = PF_UPRIGHT(actions->list[index].output.size);
    self->type = actions->list[index].output.type;
}

/* Lists the passes of the actions from self->first on. If one must stay on the host, it moves
 * self->first past that, and returns false. */
static bool try_split(pf_split *self, const pf_actions *actions, const pf_deferral *room,
                      uint8_t *parameters) {
    pf_passes *passes = &self->passes;
    pf_form form = {pf_frame_upright(&self->frame), self->type};
    passes->parameters = parameters;
    passes->parameter_room = room->parameter_room;
    passes->image_room = room->image_room;
    passes->count = 0;
    passes->parameter_bytes = passes->largest_image = 0;
    passes->overflows = self->relieves = false;
    passes->image = pf_byte_image(form.size, form.type.channels);
    self->area = pf_whole(form.size);
    for (size_t i = self->first; i < actions->count; form = actions->list[i++].output)
        if (!add_action(self, actions, form, i, room) || passes->overflows ||
            pf_split_pixel_bytes(self) > room->pixel_room) {
            begin_after(self, actions, i);
            return false;
        }
    return true;
}

/* The first sweep of an image that the host decoded stays there: what it reads is of any size. */
void pf_split_pixels(pf_split *split, const pf_actions *actions, pf_form input, bool is_decoded,
                     const pf_deferral *room, uint8_t *parameters) {
    split->first = 0;
    split->frame = PF_UPRIGHT(input.size);
    split->type = input.type;
    if (is_decoded && actions->count && !actions->list->routine)
        begin_after(split, actions, 0);
    while (!try_split(split, actions, room, parameters))
        ;
}

bool pf_split_packet(pf_split *split, const pf_run *run, const pf_deferral *room,
                     uint8_t *parameters) {
    pf_deferral own = *room;
    own.takes_moves = true;
    own.pixel_room = room->image_room;
    split->first = 0;
    split->frame = run->frame;
    split->type = run->upright.type;
    return try_split(split, &run->actions, &own, parameters);
}
