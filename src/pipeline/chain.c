#include "pipeline/chain.h"

#include <stdlib.h>

enum { MAX_REDUCTION = 8 };

typedef struct pf_link {
    const pf_op *op;
    void *config;
    uint64_t repeats; /* how often the op came earlier in the chain */
} pf_link;

static const pf_link *link_at(const pf_chain *chain, size_t index) {
    return chain->count ? (const pf_link *)chain->links.data + index : NULL;
}

static pf_extent output_of(const pf_link *link, pf_extent input) {
    return link->op->output_size ? link->op->output_size(link->config, input) : input;
}

/* By the op and not by its place, so that adding one op leaves the others' choices as they were. */
static uint64_t key_of(const pf_link *link, uint64_t sample_key) {
    uint64_t key = pf_derive(sample_key, link->op->stream);
    return link->repeats ? pf_derive(key, link->repeats) : key;
}

pinfeed_status pf_chain_add(pf_chain *chain, const pf_op *op, const pinfeed_settings *arguments,
                            pinfeed_error *error) {
    PF_TRY(pinfeed_settings_check(arguments, error));
    pf_link link = {op, calloc(1, op->config_bytes + 1), 0};
    for (size_t i = 0; i < chain->count; i++)
        link.repeats += link_at(chain, i)->op == op;
    if (!link.config || !pf_bytes_append(&chain->links, &link, sizeof link)) {
        free(link.config);
        return PF_NO_MEMORY(error);
    }
    chain->fixed_count += chain->fixed_count == chain->count && !op->stream;
    chain->count++;
    if (op->configure)
        op->configure(link.config, arguments);
    if (pf_check_image_size(output_of(&link, (pf_extent){1, 1}), "its output", error) != PINFEED_OK)
        return error->status = PINFEED_ERROR_ARGUMENT;
    return PINFEED_OK;
}

void pf_chain_clear(pf_chain *chain) {
    for (size_t i = 0; i < chain->count; i++)
        free(link_at(chain, i)->config);
    free(chain->links.data);
    *chain = (pf_chain){0};
}

pf_extent pf_chain_fixed_size(const pf_chain *chain) {
    pf_extent size = {0};
    for (size_t i = 0; i < chain->count; i++)
        size = output_of(link_at(chain, i), size);
    return size;
}

bool pf_chain_keeps_size(const pf_chain *chain) {
    for (size_t i = 0; i < chain->count; i++)
        if (link_at(chain, i)->op->output_size)
            return false;
    return true;
}

const char *pf_chain_first_routine(const pf_chain *chain) {
    for (size_t i = 0; i < chain->count; i++)
        if (!link_at(chain, i)->op->place)
            return link_at(chain, i)->op->info.name;
    return NULL;
}

uint8_t pf_chain_reduction(const pf_chain *chain, pf_extent upright) {
    const pf_link *first = link_at(chain, 0);
    pf_geometry geometry = pf_unchanged(upright);
    if (!first || !first->op->place ||
        first->op->place(first->config, upright, 0, &geometry, NULL) != PINFEED_OK)
        return 1;
    pf_extent from = first->op->smallest_box ? first->op->smallest_box(first->config, upright)
                                             : pf_extent_of(geometry.box);
    pf_extent to = geometry.resized;
    int64_t reduction = MAX_REDUCTION;
    while (reduction > 1 &&
           (from.width < 2 * to.width * reduction || from.height < 2 * to.height * reduction))
        reduction /= 2;
    return (uint8_t)reduction;
}

static bool contains(pf_rect outer, pf_rect inner) {
    return inner.x >= outer.x && inner.x + inner.width <= outer.x + outer.width &&
           inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height;
}

/* Makes `sweep` do `next` as well. It cannot if that resamples again, or pads where the sweep has
 * cut pixels away. */
static bool fuse(pf_geometry *sweep, const pf_geometry *next) {
    pf_extent size = pf_extent_of(sweep->window);
    pf_rect window = next->window;
    if (!pf_same_extent(pf_extent_of(next->box), size) || !pf_same_extent(next->resized, size) ||
        (!contains(pf_whole(size), window) && !contains(sweep->window, pf_whole(sweep->resized))))
        return false;
    window.x = sweep->window.x + (sweep->flip_x ? size.width - window.x - window.width : window.x);
    window.y =
        sweep->window.y + (sweep->flip_y ? size.height - window.y - window.height : window.y);
    sweep->window = window;
    sweep->flip_x ^= next->flip_x;
    sweep->flip_y ^= next->flip_y;
    return true;
}

static pinfeed_status plan_sweep(pf_run *run, const pf_frame *frame, pinfeed_error *error) {
    pf_geometry sweep = pf_unchanged(pf_frame_upright(frame));
    for (const pf_link *first = run->next; run->next != run->end && run->next->op->place;
         run->next++) {
        const pf_link *link = run->next;
        pf_extent size = pf_extent_of(sweep.window);
        pf_geometry own = pf_unchanged(size);
        pinfeed_status status =
            link->op->place(link->config, size, key_of(link, run->key), &own, error);
        if (status != PINFEED_OK) {
            pf_error_prefix(error, "%s", link->op->info.name);
            return status;
        }
        if (link == first)
            sweep = own;
        else if (!fuse(&sweep, &own))
            break;
    }
    run->view = pf_view_make(frame, &sweep);
    run->output = run->view.output;
    if (pf_view_resamples(&run->view) && !pf_resize_passes_for(run->input.type))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s pixels cannot be resized; store them as uint8, uint16 or float32",
                       pinfeed_dtype_name(run->input.type.dtype));
    return PINFEED_OK;
}

/* A routine needs upright pixels, so a sweep may have to come first. */
static pinfeed_status plan_step(pf_run *run, const pf_frame *frame, pinfeed_error *error) {
    bool sweeps = run->next == run->end || run->next->op->place || frame->orientation != 1;
    run->routine = sweeps ? NULL : run->next++;
    if (sweeps)
        PF_TRY(plan_sweep(run, frame, error));
    else if (run->input.type.dtype == PINFEED_UINT8)
        run->output = output_of(run->routine, frame->stored);
    else
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s takes uint8 pixels, not %s",
                       run->routine->op->info.name, pinfeed_dtype_name(run->input.type.dtype));
    return pf_check_image_size(run->output, "the resized image", error);
}

pinfeed_status pf_run_begin(pf_run *run, const pf_chain *chain, pf_chain_part part,
                            const pf_frame *frame, pf_pixel_type type, uint64_t key,
                            pf_rect *wanted, pinfeed_error *error) {
    run->next = link_at(chain, part == PF_REMAINING_OPS ? chain->fixed_count : 0);
    run->end = link_at(chain, part == PF_FIXED_OPS ? chain->fixed_count : chain->count);
    run->key = key;
    run->input.type = type;
    PF_TRY(plan_step(run, frame, error));
    if (wanted)
        *wanted = run->routine ? pf_whole(frame->stored) : pf_view_input(&run->view);
    return PINFEED_OK;
}

pinfeed_status pf_chain_measure(const pf_chain *chain, pf_chain_part part, pf_extent upright,
                                pf_pixel_type type, pf_extent *output, pinfeed_error *error) {
    pf_run run;
    PF_TRY(pf_run_begin(&run, chain, part, &PF_UPRIGHT(upright), type, 0, NULL, error));
    while (run.next != run.end)
        PF_TRY(plan_step(&run, &PF_UPRIGHT(run.output), error));
    *output = run.output;
    return PINFEED_OK;
}

pinfeed_status pf_run_prepare(pf_run *run, const pf_picture *picture, pf_run_scratch *scratch,
                              pinfeed_error *error) {
    pf_pixel_type type = picture->type;
    run->input = *picture;
    run->scratch = scratch;
    for (size_t step = 0;; step++) {
        if (!run->routine &&
            !pf_bytes_reserve(&scratch->view, pf_view_scratch_bytes(&run->view, type)))
            return PF_NO_MEMORY(error);
        if (run->next == run->end)
            return PINFEED_OK;
        pf_bytes *room = &scratch->between[step % 2];
        if (!pf_bytes_reserve(room, pf_picture_bytes(run->output, type)))
            return PF_NO_MEMORY(error);
        pf_run_finish(run, room->data);
        run->input = pf_packed_picture(room->data, run->output, type);
        PF_TRY(plan_step(run, &PF_UPRIGHT(run->output), error));
    }
}

void pf_run_finish(const pf_run *run, uint8_t *out) {
    const pf_link *link = run->routine;
    if (link)
        link->op->run(link->config, &run->input, key_of(link, run->key), out);
    else
        pf_view_render(&run->view, &run->input, pf_resize_passes_for(run->input.type),
                       run->scratch->view.data, out);
}

void pf_run_scratch_free(pf_run_scratch *scratch) {
    free(scratch->between[0].data);
    free(scratch->between[1].data);
    free(scratch->view.data);
}
