#include "ops/margins.h"

#include <inttypes.h>

const char *pf_margins_problem(const pinfeed_settings *arguments) {
    size_t count;
    const double *given = pinfeed_settings_numbers(arguments, "padding", &count);
    bool is_sound = count != 3;
    for (size_t i = 0; i < count; i++)
        is_sound &= given[i] == (double)(int64_t)given[i];
    return is_sound ? NULL : "padding takes 1, 2 or 4 whole numbers";
}

pf_margins pf_margins_argument(const pinfeed_settings *arguments) {
    size_t count;
    const double *given = pinfeed_settings_numbers(arguments, "padding", &count);
    pf_margins margins = {
        (int64_t)given[0],
        (int64_t)given[1 % count],
        (int64_t)given[2 % count],
        (int64_t)given[3 % count],
        {.mode = (pf_padding_mode)pinfeed_settings_whole(arguments, "padding_mode")}};
    if (margins.padding.mode == PF_PAD_CONSTANT)
        margins.padding.fill = pf_fill_argument(arguments, "fill");
    return margins;
}

pinfeed_status pf_place_margins(const pf_margins *margins, pf_extent input, pf_geometry *geometry,
                                pinfeed_error *error) {
    pf_rect box = {PF_MAX(-margins->left, 0), PF_MAX(-margins->top, 0), 0, 0};
    box.width = input.width - box.x + PF_MIN(margins->right, 0);
    box.height = input.height - box.y + PF_MIN(margins->bottom, 0);
    if (box.width < 1 || box.height < 1)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the negative padding leaves nothing of an image of %" PRId64 "x%" PRId64,
                       input.height, input.width);
    pf_extent size = pf_padded_size(margins, input);
    geometry->box = box;
    geometry->resized = pf_extent_of(box);
    geometry->window =
        (pf_rect){-PF_MAX(margins->left, 0), -PF_MAX(margins->top, 0), size.width, size.height};
    geometry->padding = margins->padding;
    return PINFEED_OK;
}
