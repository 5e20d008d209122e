#include "pipeline/run.h"

#include <stdlib.h>

static pinfeed_status plan_step(pf_run *run, const pf_frame *frame, pf_pixel_type type,
                                pinfeed_error *error) {
    const pf_action *action = &run->actions.list[run->step];
    if (action->routine)
        return PINFEED_OK;
    run->view = pf_view_make(frame, &action->geometry);
    return pf_check_resampling(&run->view, type, error);
}

/* A routine needs upright pixels, and with no action at all they must still be copied. */
static void begin_with_sweep(pf_actions *actions, pf_form upright) {
    memmove(actions->list + 1, actions->list, actions->count++ * sizeof *actions->list);
    actions->list[0] = (pf_action){.output = upright, .geometry = pf_unchanged(upright.size)};
}

pinfeed_status pf_run_begin(pf_run *run, const pf_chain *chain, pf_chain_part part,
                            const pf_frame *frame, pf_pixel_type type, uint64_t key,
                            pf_rect *wanted, pinfeed_error *error) {
    pf_actions *actions = &run->actions;
    pf_form upright = {pf_frame_upright(frame), type};
    PF_TRY(pf_chain_draw(chain, part, upright, key, actions, error));
    if (!actions->count || (actions->list->routine && frame->orientation != 1))
        begin_with_sweep(actions, upright);
    run->output = actions->form.size;
    run->frame = *frame;
    run->upright = upright;
    run->step = 0;
    PF_TRY(plan_step(run, frame, type, error));
    if (wanted)
        *wanted = actions->list->routine ? pf_whole(frame->stored) : pf_view_input(&run->view);
    return PINFEED_OK;
}

pinfeed_status pf_run_resume(pf_run *run, const pf_action *actions, size_t count,
                             const pf_frame *frame, pf_pixel_type type, pinfeed_error *error) {
    *run = (pf_run){.output = actions[count - 1].output.size,
                    .frame = *frame,
                    .upright = {pf_frame_upright(frame), type}};
    run->actions.form = actions[count - 1].output;
    run->actions.count = count;
    memcpy(run->actions.list, actions, count * sizeof *actions);
    return plan_step(run, frame, type, error);
}

static size_t scratch_bytes(const pf_run *run) {
    const pf_action *action = &run->actions.list[run->step];
    if (!action->routine)
        return pf_view_scratch_bytes(&run->view, run->input.type);
    return action->routine->scratch_bytes ? action->routine->scratch_bytes(action) : 0;
}

pinfeed_status pf_run_prepare(pf_run *run, const pf_picture *picture, pf_run_scratch *scratch,
                              pinfeed_error *error) {
    run->input = *picture;
    run->scratch = scratch;
    for (;;) {
        if (!pf_bytes_reserve(&scratch->step, scratch_bytes(run)))
            return PF_NO_MEMORY(error);
        if (run->step + 1 == run->actions.count)
            return PINFEED_OK;
        pf_form form = run->actions.list[run->step].output;
        pf_bytes *room = &scratch->between[run->step % 2];
        if (!pf_bytes_reserve(room, pf_picture_bytes(form.size, form.type)))
            return PF_NO_MEMORY(error);
        const pf_action *action = &run->actions.list[run->step];
        if (action->routine && action->routine->attempt)
            PF_TRY(action->routine->attempt(action, &run->input, room->data, error));
        else
            pf_run_finish(run, room->data);
        run->input = pf_packed_picture(room->data, form.size, form.type);
        run->step++;
        PF_TRY(plan_step(run, &PF_UPRIGHT(form.size), form.type, error));
    }
}

void pf_run_finish(const pf_run *run, uint8_t *out) {
    const pf_action *action = &run->actions.list[run->step];
    if (action->routine)
        pf_fastest(action->routine)(action, &run->input, run->scratch->step.data, out);
    else
        pf_view_render(&run->view, &run->input, pf_resize_passes_for(run->input.type),
                       run->scratch->step.data, out);
}

void pf_run_scratch_free(pf_run_scratch *scratch) {
    free(scratch->between[0].data);
    free(scratch->between[1].data);
    free(scratch->step.data);
    free(scratch->parameters.data);
    pf_decoder_destroy(scratch->decoder);
}
