/* Fused ops give the bits of the same ops run one by one, for any type of pixel. */
#include "api/ops.h"

#include "support/chains.h"
#include "support/check.h"

#include <stdio.h>

enum { MOST_OPS = 64 };

typedef struct image {
    pf_extent size;
    pf_pixel_type type;
    uint8_t *pixels; /* NULL if the ops refused it */
} image;

/* It frees the input's pixels. */
static image run_chain(const pf_chain *chain, image input, uint64_t key) {
    pf_pixel_type type = input.type;
    pf_run run;
    pf_run_scratch scratch = {0};
    pf_picture picture = pf_packed_picture(input.pixels, input.size, type);
    image output = {.type = type};
    pf_pixel_type checked = type;
    if (input.pixels && pf_chain_check_type(chain, &checked, NULL) == PINFEED_OK &&
        pf_run_begin(&run, chain, PF_ALL_OPS, &PF_UPRIGHT(input.size), type, key, NULL, NULL) ==
            PINFEED_OK &&
        pf_run_prepare(&run, &picture, &scratch, NULL) == PINFEED_OK) {
        output = (image){run.output, checked, malloc(pf_picture_bytes(run.output, checked))};
        require(output.pixels);
        pf_run_finish(&run, output.pixels);
    }
    pf_run_scratch_free(&scratch);
    free(input.pixels);
    return output;
}

static image noise(pf_extent size, pf_pixel_type type, uint64_t seed) {
    image made = {size, type, malloc(pf_picture_bytes(size, type))};
    require(made.pixels);
    for (size_t i = 0; i < pf_picture_bytes(size, type); i++)
        made.pixels[i] = 1 + pf_derive(seed, i) % 63; /* never zero, and finite as a float */
    return made;
}

static void add_drawn_op(pf_chain *chain, const pf_op *op, uint64_t seed) {
    char size[32], padding[32];
    snprintf(size, sizeof size, seed % 3 ? "%dx%d" : "%d", 1 + (int)(seed % 13),
             1 + (int)(seed % 29));
    snprintf(padding, sizeof padding, seed % 5 ? "%d" : "%d,%d,%d,1", (int)(seed % 7),
             (int)(seed % 23) - 2, (int)(seed % 17) - 2);
    const char *modes[] = {"constant", "edge", "reflect", "symmetric"};
    const char *filters[] = {"bilinear",      "bicubic",        "nearest",
                             "nearest-exact", "nearest-pillow", "random"};
    const char *values[][2] = {
        {"size", size},
        {"padding", padding},
        {"padding_mode", modes[seed / 8 % PF_COUNT(modes)]},
        {"pad_if_needed", seed / 32 % 2 ? "on" : "off"},
        {"fill", seed / 64 % 2    ? "0"
                 : seed / 128 % 4 ? "70"
                                  : "70,80,90"},
        {"interpolation", filters[seed / 128 % (op->place ? PF_COUNT(filters) : 3)]},
        {"antialias", seed / 1024 % 2 ? "on" : "off"},
        {"pillow_edges", seed / 2048 % 2 ? "on" : "off"},
        {"degrees", "40"},
        {"bits", "7"},
        {"threshold", "30"},
        {"sharpness_factor", "2"},
        {"kernel_size", "5"},
        {"hue", "0.5"},
        {"brightness", "0.5"},
        {"contrast", "0.5"},
        {"saturation", "0.5"},
        {"transforms", "[random-vertical-flip;random-crop:size=3:padding=2]"}};
    char written[256];
    int length = snprintf(written, sizeof written, "%s", op->info.name);
    for (size_t i = 0; i < op->info.option_count; i++)
        for (size_t j = 0; j < PF_COUNT(values); j++)
            if (!strcmp(op->info.options[i].name, values[j][0]))
                length += snprintf(written + length, sizeof written - (size_t)length, ":%s=%s",
                                   values[j][0], values[j][1]);
    assert_ok(pf_add_written_op(chain, written, &error));
}

/* Returns how many chains ran. `ops` has at least five, and no chain repeats one. */
static size_t compare_fused(const pf_op *const *ops, size_t op_count) {
    const pf_pixel_type types[] = {
        PF_RGB_PIXELS,          {PINFEED_UINT8, 1, 1},    {PINFEED_UINT8, 5, 5},
        {PINFEED_UINT16, 2, 4}, {PINFEED_FLOAT32, 3, 12}, {PINFEED_INT64, 1, 8}};
    size_t compared = 0;
    for (uint64_t seed = 0; seed < 30000; seed++) {
        pf_pixel_type type = types[seed % PF_COUNT(types)];
        pf_extent size = {1 + (int64_t)seed % 17, 1 + (int64_t)seed % 19};
        pf_permutation order;
        pf_permutation_init(&order, op_count, seed);
        pf_chain all = {0};
        image apart = noise(size, type, seed);
        for (size_t i = 0; i < 2 + seed / 6 % 4; i++) {
            if (pf_op_at(pf_permute(&order, i))->phase != PF_ON_PIXELS)
                continue;
            pf_chain one = {0};
            add_drawn_op(&one, ops[pf_permute(&order, i)], pf_derive(seed, i));
            add_drawn_op(&all, ops[pf_permute(&order, i)], pf_derive(seed, i));
            apart = run_chain(&one, apart, seed);
            pf_chain_clear(&one);
        }
        image fused = run_chain(&all, noise(size, type, seed), seed);
        require(!fused.pixels == !apart.pixels && pf_same_extent(fused.size, apart.size));
        if (fused.pixels && apart.pixels) {
            assert_memory_equal(fused.pixels, apart.pixels,
                                pf_picture_bytes(fused.size, fused.type));
            compared++;
        }
        free(fused.pixels);
        free(apart.pixels);
        pf_chain_clear(&all);
    }
    return compared;
}

static size_t list_ops(const pf_op *ops[MOST_OPS], bool only_sweeps) {
    size_t count = 0;
    for (size_t i = 0; pf_op_at(i) && count < MOST_OPS; i++)
        if (!only_sweeps || pf_op_at(i)->place)
            ops[count++] = pf_op_at(i);
    return count;
}

TEST(fusing_changes_no_bit) {
    const pf_op *ops[MOST_OPS];
    require(compare_fused(ops, list_ops(ops, false)) > 8000);
    require(compare_fused(ops, list_ops(ops, true)) > 20000);
}

/* Each buffer has its exact size, so a sanitizer sees any stray access. */
static uint8_t *run_variant(const pf_action *action, const pf_picture *input, bool is_plain) {
    const pf_routine *routine = action->routine;
    pf_view view = {0};
    size_t scratch_bytes = routine && routine->scratch_bytes ? routine->scratch_bytes(action) : 0;
    if (!routine) {
        view = pf_view_make(&PF_UPRIGHT(pf_extent_of(input->area)), &action->geometry);
        scratch_bytes = pf_view_scratch_bytes(&view, input->type);
    }
    uint8_t *out = malloc(pf_picture_bytes(action->output.size, action->output.type));
    void *scratch = malloc(PF_MAX(scratch_bytes, 1));
    require(out && scratch);
    if (routine)
        (is_plain ? routine->plain : routine->avx2)(action, input, scratch, out);
    else
        pf_view_render(&view, input,
                       is_plain ? &pf_resize_passes_c : pf_resize_passes_for(input->type), scratch,
                       out);
    free(scratch);
    return out;
}

static bool compare_variants(const pf_action *action, pf_form form, uint64_t seed) {
    if (action->routine && !action->routine->avx2)
        return false;
    image input = noise(form.size, form.type, seed);
    for (size_t i = 0; i < pf_picture_bytes(form.size, form.type); i++)
        input.pixels[i] =
            (uint8_t)(seed % 3 ? pf_derive(seed, i) : seed + pf_derive(seed, i) % (1 + seed / 6));
    pf_picture picture = pf_packed_picture(input.pixels, form.size, form.type);
    size_t bytes = pf_picture_bytes(action->output.size, action->output.type);
    uint8_t *plain = run_variant(action, &picture, true),
            *fast = run_variant(action, &picture, false);
    assert_memory_equal(plain, fast, bytes);
    free(fast);
    free(plain);
    free(input.pixels);
    return true;
}

TEST(every_variant_gives_the_bits_of_plain_c) {
    size_t compared = 0;
    for (size_t i = 0; pf_op_at(i) && pf_cpu_has_avx2(); i++) {
        for (uint64_t seed = 0; seed < 1500 && pf_op_at(i)->phase == PF_ON_PIXELS; seed++) {
            pf_chain chain = {0};
            add_drawn_op(&chain, pf_op_at(i), pf_derive(seed, i));
            size_t channels = seed % 2 ? PF_RGB : seed % 8 ? 1 : 4;
            pf_form form = {{1 + (int64_t)seed % 71, 1 + (int64_t)seed % 13},
                            {PINFEED_UINT8, channels, channels}};
            pf_pixel_type type = form.type;
            pf_actions actions;
            if (pf_chain_check_type(&chain, &type, NULL) == PINFEED_OK &&
                pf_chain_draw(&chain, PF_ALL_OPS, form, seed, &actions, NULL) == PINFEED_OK)
                for (size_t at = 0; at < actions.count; form = actions.list[at++].output)
                    compared += compare_variants(&actions.list[at], form, seed);
            pf_chain_clear(&chain);
        }
    }
    if (!pf_cpu_has_avx2())
        skip();
    require(compared > 20000);
}

TEST(no_two_ops_share_a_random_stream) {
    for (size_t i = 0; pf_op_at(i); i++)
        for (size_t j = 0; j < i; j++)
            require(!pf_op_at(i)->stream || pf_op_at(i)->stream != pf_op_at(j)->stream);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(fusing_changes_no_bit),
                                       cmocka_unit_test(every_variant_gives_the_bits_of_plain_c),
                                       cmocka_unit_test(no_two_ops_share_a_random_stream)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
