#include "pipeline/chain.h"

#include <stdlib.h>

enum { MAX_REDUCTION = 8 };

typedef struct pf_link {
    const pf_op *op;
    void *config;
    uint64_t repeats;  /* how often the op came earlier in the chain */
    size_t fill_count; /* how many values its fill was given */
    pf_chain members;  /* of a group */
} pf_link;

static const pf_link *link_at(const pf_chain *chain, size_t index) {
    return chain->count ? (const pf_link *)chain->links.data + index : NULL;
}

static pf_extent output_of(const pf_link *link, pf_extent input);

static pf_extent output_of_all(const pf_chain *chain, size_t first, size_t end, pf_extent size) {
    for (size_t i = first; i < end; i++)
        size = output_of(link_at(chain, i), size);
    return size;
}

/* 0x0 if it depends on chance. */
static pf_extent output_of(const pf_link *link, pf_extent input) {
    const pf_chain *members = &link->members;
    if (!link->op->choose)
        return link->op->output_size ? link->op->output_size(link->config, input) : input;
    size_t step = link->op->chooses_one ? 1 : members->count;
    pf_extent size = link->op->chooses_one ? output_of(link_at(members, 0), input) : input;
    for (size_t i = 0; i < members->count; i += step)
        if (!pf_same_extent(output_of_all(members, i, i + step, input), size))
            return (pf_extent){0};
    return size;
}

/* By the op and not by its place, so that adding one op leaves the others' choices as they were. */
static uint64_t key_of(const pf_link *link, uint64_t sample_key) {
    uint64_t key = pf_derive(sample_key, link->op->stream);
    return link->repeats ? pf_derive(key, link->repeats) : key;
}

pinfeed_status pf_chain_add(pf_chain *chain, const pf_op *op, const pinfeed_settings *arguments,
                            pinfeed_error *error) {
    PF_TRY(pinfeed_settings_check(arguments, error));
    const char *problem = op->problem ? op->problem(arguments) : NULL;
    if (problem)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s", problem);
    pf_link link = {.op = op, .config = calloc(1, op->config_bytes + 1)};
    for (size_t i = 0; i < chain->count; i++)
        link.repeats += link_at(chain, i)->op == op;
    if (!pinfeed_settings_numbers(arguments, "fill", &link.fill_count))
        pinfeed_settings_numbers(arguments, "value", &link.fill_count);
    if (!link.config || !pf_bytes_append(&chain->links, &link, sizeof link)) {
        free(link.config);
        return PF_NO_MEMORY(error);
    }
    if (op->configure)
        op->configure(link.config, arguments);
    bool is_fixed = !op->stream || (op->draws_nothing && op->draws_nothing(link.config));
    chain->fixed_count += chain->fixed_count == chain->count && is_fixed && !op->output_channels;
    chain->count++;
    pf_extent least = op->output_size ? output_of(&link, (pf_extent){1, 1}) : (pf_extent){0};
    if ((least.width || least.height) &&
        pf_check_image_size(least, "its output", error) != PINFEED_OK)
        return error->status = PINFEED_ERROR_ARGUMENT;
    return PINFEED_OK;
}

pf_chain *pf_chain_last_members(pf_chain *chain) {
    return &((pf_link *)chain->links.data)[chain->count - 1].members;
}

void pf_chain_clear(pf_chain *chain) {
    for (size_t i = 0; i < chain->count; i++) {
        pf_link *link = (pf_link *)chain->links.data + i;
        free(link->config);
        pf_chain_clear(&link->members);
    }
    free(chain->links.data);
    *chain = (pf_chain){0};
}

pf_extent pf_chain_fixed_size(const pf_chain *chain) {
    return output_of_all(chain, 0, chain->count, (pf_extent){0});
}

bool pf_chain_keeps_size(const pf_chain *chain) {
    const pf_extent probes[] = {{97, 61}, {2003, 3001}};
    for (size_t i = 0; i < PF_COUNT(probes); i++)
        if (!pf_same_extent(output_of_all(chain, 0, chain->count, probes[i]), probes[i]))
            return false;
    return true;
}

static pf_pixel_type with_channels(pf_pixel_type type, size_t channels) {
    return (pf_pixel_type){type.dtype, channels, type.bytes / type.channels * channels};
}

static pinfeed_status check_type(const pf_link *link, pf_pixel_type *type, pinfeed_error *error) {
    const pf_op *op = link->op;
    if (op->input == PF_REAL_PIXELS && !pf_is_real(type->dtype))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s takes integers, float32 or float64, not %s",
                       op->info.name, pinfeed_dtype_name(type->dtype));
    if (op->input == PF_FLOAT_PIXELS &&
        (type->dtype < PINFEED_FLOAT16 || type->dtype > PINFEED_FLOAT32))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s takes floats, not %s; give `mean` and `std`, or `dtype=float32`",
                       op->info.name, pinfeed_dtype_name(type->dtype));
    if (op->input >= PF_BYTE_PIXELS && type->dtype != PINFEED_UINT8)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s takes uint8 pixels, not %s", op->info.name,
                       pinfeed_dtype_name(type->dtype));
    if (op->input == PF_COLOUR_PIXELS && type->channels != 1 && type->channels != PF_RGB)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s takes pixels of 1 or 3 channels, not %zu",
                       op->info.name, type->channels);
    if (link->fill_count > 1 && link->fill_count != type->channels)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s has %zu values to fill %zu channels with; give one, or one for each",
                       op->info.name, link->fill_count, type->channels);
    if (op->output_channels)
        *type = with_channels(*type, op->output_channels(link->config));
    for (size_t i = 0; i < link->members.count; i++) {
        size_t channels = type->channels;
        PF_TRY(check_type(link_at(&link->members, i), type, error));
        if (type->channels != channels)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "%s would change the number of channels by chance", op->info.name);
    }
    return PINFEED_OK;
}

pinfeed_status pf_chain_check_type(const pf_chain *chain, pf_pixel_type *type,
                                   pinfeed_error *error) {
    for (size_t i = 0; i < chain->count; i++)
        PF_TRY(check_type(link_at(chain, i), type, error));
    return PINFEED_OK;
}

uint8_t pf_chain_reduction(const pf_chain *chain, pf_extent upright, int64_t margin) {
    const pf_link *first = link_at(chain, 0);
    pf_geometry geometry = pf_unchanged(upright);
    if (!first || !first->op->place ||
        first->op->place(first->config, upright, 0, &geometry, NULL) != PINFEED_OK)
        return 1;
    if (geometry.aliased || !pf_blends(geometry.filter)) /* a reduction would smooth the result */
        return 1;
    pf_extent from = first->op->smallest_box ? first->op->smallest_box(first->config, upright)
                                             : pf_extent_of(geometry.box);
    pf_extent to = geometry.resized;
    int64_t reduction = MAX_REDUCTION;
    while (reduction > 1 && (from.width < margin * to.width * reduction ||
                             from.height < margin * to.height * reduction))
        reduction /= 2;
    return (uint8_t)reduction;
}

static pinfeed_status draw_links(const pf_chain *chain, pf_choice which, uint64_t sample_key,
                                 pf_actions *actions, pinfeed_error *error) {
    for (size_t i = which.first; i < which.first + which.count; i++) {
        const pf_link *link = link_at(chain, i);
        const pf_op *op = link->op;
        uint64_t key = key_of(link, sample_key);
        if (op->choose) {
            pf_choice chosen = op->choose(link->config, key, link->members.count);
            PF_TRY(draw_links(&link->members, chosen, key, actions, error));
        } else if (op->draw_added) {
            op->draw_added(op, link->config, key, actions);
        } else if (op->draw) {
            if (op->output_channels) /* its routine still finds the old ones in its input */
                actions->form.type =
                    with_channels(actions->form.type, op->output_channels(link->config));
            op->draw(link->config, key, actions);
        } else {
            pf_geometry geometry = pf_unchanged(actions->form.size);
            pinfeed_status status =
                op->place(link->config, actions->form.size, key, &geometry, error);
            if (status != PINFEED_OK) {
                pf_error_prefix(error, "%s", op->info.name);
                return status;
            }
            pf_add_sweep(actions, &geometry);
        }
        if (op->output_size)
            PF_TRY(pf_check_image_size(actions->form.size, "the resized image", error));
    }
    return PINFEED_OK;
}

static pf_choice links_of(const pf_chain *chain, pf_chain_part part) {
    size_t first = part == PF_REMAINING_OPS ? chain->fixed_count : 0;
    return (pf_choice){first, (part == PF_FIXED_OPS ? chain->fixed_count : chain->count) - first};
}

pinfeed_status pf_chain_draw(const pf_chain *chain, pf_chain_part part, pf_form input, uint64_t key,
                             pf_actions *actions, pinfeed_error *error) {
    actions->form = input;
    actions->count = 0;
    PF_TRY(draw_links(chain, links_of(chain, part), key, actions, error));
    /* One is kept for turning the image upright. */
    if (actions->count >= PF_MAX_ACTIONS)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the ops make more than %d passes over an image; use fewer",
                       PF_MAX_ACTIONS - 1);
    return PINFEED_OK;
}

pinfeed_status pf_chain_measure(const pf_chain *chain, pf_chain_part part, pf_extent upright,
                                pf_pixel_type type, pf_extent *output, pinfeed_error *error) {
    pf_actions actions;
    PF_TRY(pf_chain_draw(chain, part, (pf_form){upright, type}, 0, &actions, error));
    pf_form form = {upright, type};
    for (size_t i = 0; i < actions.count; form = actions.list[i++].output)
        if (!actions.list[i].routine) {
            pf_view view = pf_view_make(&PF_UPRIGHT(form.size), &actions.list[i].geometry);
            PF_TRY(pf_check_resampling(&view, form.type, error));
        }
    pf_choice links = links_of(chain, part);
    *output = output_of_all(chain, links.first, links.first + links.count, upright);
    if (!output->width)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the size that the ops give depends on chance; end with a crop or a resize");
    return PINFEED_OK;
}
