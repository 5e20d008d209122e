/* Fused ops give the bits of the same ops run one by one, for any type of pixel. */
#include "support/chains.h"
#include "support/check.h"

#include <stdio.h>

typedef struct image {
    pf_extent size;
    uint8_t *pixels; /* NULL if the ops refused it */
} image;

/* It frees the input's pixels. */
static image run_chain(const pf_chain *chain, image input, pf_pixel_type type, uint64_t key) {
    pf_run run;
    pf_run_scratch scratch = {0};
    pf_picture picture = pf_packed_picture(input.pixels, input.size, type);
    image output = {0};
    if (input.pixels &&
        pf_run_begin(&run, chain, PF_ALL_OPS, &PF_UPRIGHT(input.size), type, key, NULL, NULL) ==
            PINFEED_OK &&
        pf_run_prepare(&run, &picture, &scratch, NULL) == PINFEED_OK) {
        output = (image){run.output, malloc(pf_picture_bytes(run.output, type))};
        require(output.pixels);
        pf_run_finish(&run, output.pixels);
    }
    pf_run_scratch_free(&scratch);
    free(input.pixels);
    return output;
}

static image noise(pf_extent size, pf_pixel_type type, uint64_t seed) {
    image made = {size, malloc(pf_picture_bytes(size, type))};
    require(made.pixels);
    for (size_t i = 0; i < pf_picture_bytes(size, type); i++)
        made.pixels[i] = 1 + pf_derive(seed, i) % 63; /* never zero, and finite as a float */
    return made;
}

static void add_drawn_op(pf_chain *chain, const pf_op *op, uint64_t seed) {
    char size[32], padding[8];
    snprintf(size, sizeof size, seed % 3 ? "%dx%d" : "%d", 1 + (int)(seed % 13),
             1 + (int)(seed % 11));
    snprintf(padding, sizeof padding, "%d", (int)(seed % 7));
    written_op written = {.name = op->info.name};
    for (size_t i = 0, given = 0; i < op->info.option_count; i++) {
        const char *name = op->info.options[i].name;
        const char *value = !strcmp(name, "size")      ? size
                            : !strcmp(name, "padding") ? padding
                                                       : NULL;
        if (value) {
            written.arguments[given][0] = name;
            written.arguments[given++][1] = value;
        }
    }
    add_op(chain, written);
}

TEST(fusing_changes_no_bit) {
    const pf_pixel_type types[] = {
        PF_RGB_PIXELS,          {PINFEED_UINT8, 1, 1},    {PINFEED_UINT8, 5, 5},
        {PINFEED_UINT16, 2, 4}, {PINFEED_FLOAT32, 3, 12}, {PINFEED_INT64, 1, 8}};
    size_t op_count = 0, compared = 0;
    while (pf_op_at(op_count))
        op_count++;
    for (uint64_t seed = 0; seed < 6000; seed++) {
        pf_pixel_type type = types[seed % PF_COUNT(types)];
        pf_extent size = {1 + (int64_t)seed % 17, 1 + (int64_t)seed % 19};
        pf_permutation order;
        pf_permutation_init(&order, op_count, seed);
        pf_chain all = {0};
        image apart = noise(size, type, seed);
        for (size_t i = 0; i < 2 + seed / 6 % 4; i++) {
            pf_chain one = {0};
            add_drawn_op(&one, pf_op_at(pf_permute(&order, i)), pf_derive(seed, i));
            add_drawn_op(&all, pf_op_at(pf_permute(&order, i)), pf_derive(seed, i));
            apart = run_chain(&one, apart, type, seed);
            pf_chain_clear(&one);
        }
        image fused = run_chain(&all, noise(size, type, seed), type, seed);
        require(!fused.pixels == !apart.pixels && pf_same_extent(fused.size, apart.size));
        if (fused.pixels && apart.pixels) {
            assert_memory_equal(fused.pixels, apart.pixels, pf_picture_bytes(fused.size, type));
            compared++;
        }
        free(fused.pixels);
        free(apart.pixels);
        pf_chain_clear(&all);
    }
    require(compared > 3000);
}

TEST(no_two_ops_share_a_random_stream) {
    for (size_t i = 0; pf_op_at(i); i++)
        for (size_t j = 0; j < i; j++)
            require(!pf_op_at(i)->stream || pf_op_at(i)->stream != pf_op_at(j)->stream);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(fusing_changes_no_bit),
                                       cmocka_unit_test(no_two_ops_share_a_random_stream)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
