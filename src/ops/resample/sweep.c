#include "ops/resample/sweep.h"

#include "base/util.h"
#include "ops/resample/scale.h"

/* These are sweep.cl's, member for member. */

typedef enum phase { PICK, PICK_TRANSPOSED, BLEND_ACROSS, BLEND_DOWN, BLEND_DOWN_SIGNED } phase;

/* A filter's starts, taps and weights follow it. */
typedef struct filter_rule {
    int32_t x, y; /* where the pixels that the view reads begin */
    uint32_t stride;
} filter_rule;

/* For each output column and then each row, the input's follows it; or -1 for the fill. Where the
 * view is transposed, columns come from rows, and rows from columns. */
typedef struct pick_rule {
    uint8_t fill[PF_MAX_PASS_CHANNELS];
} pick_rule;

/* `part` is what the view reads of the passes' image, before and after. */
static void add_blend(const pf_axis *axis, bool is_across, pf_rect *part, pf_passes *passes) {
    phase how = is_across                    ? BLEND_ACROSS
                : axis->filter == PF_BICUBIC ? BLEND_DOWN_SIGNED
                                             : BLEND_DOWN;
    pf_extent size = {is_across ? axis->count : part->width,
                      is_across ? part->height : axis->count};
    pf_pass pass = {.kernel = PF_KERNEL_sweep,
                    .phase = how,
                    .output = pf_byte_image(size, passes->image.channels)};
    filter_rule *rule = pf_add_pass(passes, pass, NULL, sizeof *rule + pf_filter_bytes(axis));
    if (rule) {
        unsigned bits = how == BLEND_DOWN ? PF_ROW_WEIGHT_BITS : PF_SIGNED_WEIGHT_BITS;
        *rule = (filter_rule){(int32_t)part->x, (int32_t)part->y,
                              (uint32_t)pf_filter_build(axis, bits, rule + 1).stride};
    }
    *part = pf_whole(size);
}

/* One axis of a view's output. */
typedef struct line {
    const pf_axis *axis;
    int64_t length, filled, whole, resized;
    int64_t offset; /* of the part that is read */
} line;

/* `nearest` is NULL, or has room for the axis's filter. */
static void list_sources(line self, pf_padding_mode mode, bool is_blended, void *nearest,
                         int32_t *sources) {
    const pf_axis *axis = self.axis;
    const uint32_t *starts = nearest ? pf_filter_build(axis, 0, nearest).starts : NULL;
    for (int64_t i = 0; i < self.length; i++) {
        int64_t at = i - self.whole;
        bool is_padding = at < 0 || at >= self.resized;
        if (is_padding && mode == PF_PAD_CONSTANT) {
            sources[i] = -1;
            continue;
        }
        at = (is_padding ? pf_padding_source(mode, at, self.resized) : at) + self.whole -
             self.filled;
        if (starts)
            at = starts[at];
        else if (axis->reversed && !is_blended)
            at = axis->count - 1 - at;
        sources[i] = (int32_t)(self.offset + at);
    }
}

static void add_pick(const pf_view *view, bool is_blended, pf_rect part, pf_passes *passes) {
    pf_extent size = view->output;
    size_t channels = passes->image.channels;
    size_t bytes = sizeof(pick_rule) + (size_t)(size.width + size.height) * sizeof(int32_t);
    size_t spare = pf_view_resamples(view) && !is_blended
                       ? PF_MAX(pf_filter_bytes(&view->x), pf_filter_bytes(&view->y))
                       : 0;
    pf_pass pass = {.kernel = PF_KERNEL_sweep,
                    .phase = view->transposed ? PICK_TRANSPOSED : PICK,
                    .output = pf_byte_image(size, channels)};
    pick_rule *rule = pf_add_pass(passes, pass, NULL, bytes + spare);
    if (!rule)
        return;
    *rule = (pick_rule){0};
    pf_fill_pixel(&view->padding.fill, (pf_pixel_type){PINFEED_UINT8, channels, channels},
                  rule->fill);
    int32_t *sources = (int32_t *)(rule + 1);
    void *nearest = spare ? (uint8_t *)rule + bytes : NULL;
    pf_rect filled = view->filled, whole = view->whole;
    if (!filled.width)
        whole.width = whole.height = 0;
    const pf_axis *axes[] = {&view->x, &view->y};
    int64_t offsets[] = {part.x, part.y};
    size_t across = view->transposed, down = !view->transposed;
    list_sources((line){axes[across], size.width, filled.x, whole.x, whole.width, offsets[across]},
                 view->padding.mode, is_blended, nearest, sources);
    list_sources((line){axes[down], size.height, filled.y, whole.y, whole.height, offsets[down]},
                 view->padding.mode, is_blended, nearest, sources + size.width);
}

void pf_add_sweep_passes(const pf_view *view, pf_rect area, pf_passes *passes) {
    pf_rect part = pf_view_input(view);
    part.x -= area.x;
    part.y -= area.y;
    bool is_blended = pf_view_resamples(view) && pf_blends(view->x.filter);
    if (is_blended) {
        bool across = pf_scales_across_first(&view->x, &view->y, view->transposed, PF_RGB_PIXELS);
        add_blend(across ? &view->x : &view->y, across, &part, passes);
        add_blend(across ? &view->y : &view->x, !across, &part, passes);
    }
    if (!is_blended || view->transposed || !pf_contains(view->whole, pf_whole(view->output)))
        add_pick(view, is_blended, part, passes);
}
