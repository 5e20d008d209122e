/* Every op on the device against the host, bit for bit, through whole loaders. */
#include "fixture.h"

#include "base/random.h"

#include <pinfeed/pinfeed.h>

enum { MOST_OPS = 6, HEIGHT = 13, WIDTH = 19, BATCH_SIZE = 5 };

static fixture cl;
static bool is_small;

typedef struct images {
    int64_t channels;
    bool mixed;
} images;

/* Noise, faint noise, and every so often one colour. */
static pinfeed_status read_image(void *user, int64_t index, uint64_t key, pinfeed_row *rows,
                                 pinfeed_error *problem) {
    (void)key, (void)problem;
    const images *kind = user;
    size_t pixels = (size_t)HEIGHT * WIDTH;
    if (kind->mixed) {
        rows->height = 1 + (uint32_t)(index * 5 % HEIGHT);
        rows->width = 1 + (uint32_t)(index * 7 % WIDTH);
        pixels = (size_t)rows->height * rows->width;
    }
    *(int64_t *)rows[1].data = index % 3;
    uint64_t levels = index % 7 == 6 ? 1 : index % 2 ? 40 : 256;
    for (size_t i = 0; i < pixels * (size_t)kind->channels; i++)
        ((uint8_t *)rows->data)[i] = (uint8_t)(index * 9 + pf_derive(index, i) % levels);
    return PINFEED_OK;
}

static pinfeed_source *augmented(const images *kind, const char *const *ops) {
    pinfeed_field image =
        PINFEED_FIELD(.name = "x", .kind = kind->mixed ? PINFEED_FIELD_RAGGED : PINFEED_FIELD_DENSE,
                      .dtype = PINFEED_UINT8, .ndim = kind->channels == 1 ? 2 : 3,
                      .shape = {HEIGHT, WIDTH, kind->channels == 1 ? 0 : kind->channels});
    pinfeed_field fields[] = {image, PINFEED_FIELD(.name = "y", .dtype = PINFEED_INT64)};
    pinfeed_source *plain, *source;
    pinfeed_settings *settings;
    assert_ok(
        pinfeed_source_from_callbacks(PINFEED_CALLBACKS(.fields = fields, .field_count = 2,
                                                        .length = is_small ? BATCH_SIZE + 1 : 63,
                                                        .read = read_image, .user = (void *)kind),
                                      &plain, &error));
    assert_ok(pinfeed_settings_create(&settings, &error));
    for (size_t i = 0; i < MOST_OPS && ops[i]; i++)
        assert_ok(pinfeed_settings_set(settings, "op", ops[i], &error));
    assert_ok(pinfeed_source_augment(plain, settings, &source, &error));
    pinfeed_settings_destroy(settings);
    pinfeed_source_release(plain);
    return source;
}

/* A fallback to the host would hide a kernel's fault. */
static void refuse_warnings(void *user, pinfeed_notice kind, const char *message) {
    (void)user;
    if (kind == PINFEED_NOTICE_WARNING)
        fail_msg("%s", message);
}

static pinfeed_loader *start(pinfeed_source *source, pinfeed_device *device, pinfeed_switch ops,
                             bool floats) {
    pinfeed_loader *loader;
    assert_ok(pinfeed_loader_create(
        source,
        PINFEED_LOADER_OPTIONS(.batch_size = BATCH_SIZE, .opened_device = device, .device_ops = ops,
                               .device = device ? NULL : "host", .workers = 2,
                               .transforms =
                                   floats ? PINFEED_TRANSFORM(.dtype = PINFEED_FLOAT32) : NULL,
                               .on_notice = refuse_warnings),
        &loader, &error));
    assert_ok(pinfeed_loader_start(loader, &error));
    return loader;
}

static size_t read_next(pinfeed_loader *loader, void *data, size_t capacity) {
    pinfeed_batch *batch;
    assert_ok(pinfeed_loader_next(loader, &batch, &error));
    assert_ok(pinfeed_batch_read(batch, "x", data, capacity, &error));
    size_t bytes = pinfeed_batch_field(batch, 0)->bytes;
    pinfeed_batch_release(batch);
    return bytes;
}

/* It releases the source. */
static void compare(pinfeed_source *source, const char *what, bool floats) {
    pinfeed_loader *device = start(source, cl.device, PINFEED_ON, floats);
    pinfeed_loader *host = start(source, NULL, PINFEED_OFF, floats);
    if (!pinfeed_loader_get_info(device)->device_ops)
        fail_msg("%s stays on the host", what);
    size_t capacity = pinfeed_loader_field(host, 0)->bytes;
    uint8_t *got = malloc(capacity), *expected = malloc(capacity);
    for (int64_t batch = 0; batch < pinfeed_loader_get_info(host)->epoch_batches; batch++) {
        size_t bytes = read_next(host, expected, capacity);
        assert_int_equal(read_next(device, got, capacity), bytes);
        for (size_t i = 0; i < bytes; i++)
            if (got[i] != expected[i])
                fail_msg("%s: batch %d has %d for %d at %zu", what, (int)batch, got[i], expected[i],
                         i);
    }
    free(got);
    free(expected);
    pinfeed_loader_destroy(device);
    pinfeed_loader_destroy(host);
    pinfeed_source_release(source);
}

static const struct {
    const char *ops[MOST_OPS];
    bool needs_colour; /* one or three channels */
    bool needs_size;   /* so no images of mixed size */
    bool needs_floats;
    int channels; /* if it has a fill for each */
} cases[] = {
    {{"random-invert", "random-solarize:threshold=100", "random-posterize:bits=3"}},
    {{"random-autocontrast:p=0.9"}},
    {{"random-equalize:p=0.9"}},
    /* Equalising changes nothing below 256 pixels. */
    {{"resize:size=40x36", "random-equalize:p=0.9"}},
    {{"color-jitter:brightness=0.9:contrast=0.9:saturation=0.9:hue=0.5"}, true},
    {{"color-jitter:brightness=0,100:contrast=0,100:saturation=0,100"}, true},
    {{"random-adjust-sharpness:sharpness_factor=2.7", "random-grayscale:p=0.3"}, true},
    {{"grayscale", "random-equalize", "grayscale:num_output_channels=3"}, true},
    {{"gaussian-blur:kernel_size=63,5:sigma=0.1,9"}},
    {{"random-rotation:degrees=180:fill=7,80,200,31"}, .channels = 4},
    {{"random-rotation:degrees=180:fill=7"}},
    {{"random-rotation:degrees=180:interpolation=bilinear:fill=80"}},
    {{"random-rotation:degrees=180:interpolation=bilinear:fill=7,80,200"}, .channels = 3},
    {{"random-affine:degrees=30:translate=0.4,0.4:scale=0.3,3:shear=20:interpolation=bicubic"}},
    {{"random-affine:degrees=9:interpolation=bilinear:pillow_edges=true:fill=99"}},
    {{"random-horizontal-flip", "random-vertical-flip"}},
    {{"center-crop:size=16x9", "random-invert", "random-crop:size=5:padding=30:fill=9,8,7"},
     .channels = 3},
    {{"random-crop:size=14x7:padding=40:padding_mode=reflect", "random-horizontal-flip"}},
    {{"random-vertical-flip", "pad:padding=3,0,25,1:padding_mode=symmetric"}, false, true},
    {{"random-crop:size=9:padding=12:padding_mode=edge"}},
    {{"random-resized-crop:size=12x17", "random-horizontal-flip", "random-vertical-flip"}},
    {{"random-resized-crop:size=23x8:interpolation=bicubic", "random-vertical-flip"}},
    {{"random-resized-crop:size=21x9:interpolation=nearest", "random-horizontal-flip"}},
    {{"random-invert", "random-resized-crop:size=11:interpolation=random:antialias=false"}},
    {{"resize:size=9x30:interpolation=nearest-pillow", "random-horizontal-flip",
      "random-crop:size=15:padding=9:padding_mode=reflect"}},
    {{"resize:size=10:interpolation=bicubic", "random-crop:size=12:padding=14:fill=200",
      "random-vertical-flip"}},
    {{"resize:size=10x14", "random-crop:size=12:padding=6:padding_mode=symmetric"}},
    /* Many taps down; and an image so tall that bicubic goes down first. */
    {{"resize:size=210x2", "random-invert", "resize:size=5x30"}},
    {{"resize:size=210x2", "random-invert", "resize:size=40x4:interpolation=bicubic"}},
    {{"random-rotation:degrees=45:expand=true:interpolation=bilinear", "resize:size=15x15"}},
    {{"random-equalize", "random-erasing:value=random", "mix-up:num_classes=3"}, false, true, true},
    {{"random-invert", "cut-mix:num_classes=3"}, false, true, true},
    {{"auto-augment:interpolation=bilinear"}, true},
    {{"rand-augment:num_ops=5:magnitude=20"}, true},
    {{"trivial-augment-wide"}, true},
    {{"timm-rand-augment:num_layers=6"}, true},
    {{"random-apply:transforms=[random-invert;random-equalize]",
      "random-choice:transforms=[random-autocontrast;gaussian-blur:kernel_size=3]"}},
};

static bool suits(size_t index, const images *kind) {
    return !(cases[index].needs_colour && kind->channels % 2 == 0) &&
           (!cases[index].channels || cases[index].channels == kind->channels) &&
           !(cases[index].needs_size && kind->mixed);
}

/* On a slow device, the cases take the kinds of image in turn. */
TEST(each_op_gives_the_hosts_bits) {
    static const images kinds[] = {{3}, {1}, {4}, {2, true}, {3, true}};
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        for (size_t turn = 0, compared = 0; turn < PF_COUNT(kinds) && !(is_small && compared);
             turn++) {
            const images *kind = &kinds[(i + turn) % PF_COUNT(kinds)];
            if (suits(i, kind) && ++compared)
                compare(augmented(kind, cases[i].ops), cases[i].ops[0], cases[i].needs_floats);
        }
}

TEST(every_op_has_a_case) {
    const pinfeed_op_info *op;
    for (size_t index = 0; (op = pinfeed_op_get(index)); index++) {
        bool found = false;
        for (size_t i = 0; i < PF_COUNT(cases); i++)
            for (size_t j = 0; j < MOST_OPS && cases[i].ops[j]; j++)
                found |= strncmp(cases[i].ops[j], op->name, strlen(op->name)) == 0;
        if (!found)
            fail_msg("%s has no case", op->name);
    }
}

static pinfeed_status reverse(void *user, const void *config, uint64_t key,
                              const pinfeed_pixels *image, pinfeed_error *problem) {
    (void)user, (void)config, (void)key, (void)problem;
    uint8_t *values = image->data;
    for (size_t i = 0, j = (size_t)image->height * image->width * image->channels; i < --j; i++) {
        uint8_t value = values[i];
        values[i] = values[j];
        values[j] = value;
    }
    return PINFEED_OK;
}

TEST(an_op_with_no_kernel_splits_each_row_where_it_falls) {
    static const images rgb = {3};
    assert_ok(pinfeed_op_register(PINFEED_OP(.name = "reverse", .run = reverse), &error));
    compare(augmented(&rgb, (const char *[]){"random-equalize", "random-apply:transforms=[reverse]",
                                             "random-solarize:threshold=90", NULL}),
            "a program's op", false);
    pinfeed_source *source = augmented(&rgb, (const char *[]){"random-invert", "reverse", NULL});
    pinfeed_loader *loader = start(source, cl.device, PINFEED_ON, false);
    assert_false(pinfeed_loader_get_info(loader)->device_ops);
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);
}

TEST(rows_with_ops_and_without_share_a_batch) {
    static const images rgb = {3};
    pinfeed_source *parts[] = {augmented(&rgb, (const char *[]){"random-equalize", NULL}),
                               augmented(&rgb, (const char *[]){NULL}),
                               augmented(&rgb, (const char *[]){"rand-augment", NULL})};
    pinfeed_source *source;
    assert_ok(pinfeed_source_concat(parts, PF_COUNT(parts), &source, &error));
    for (size_t i = 0; i < PF_COUNT(parts); i++)
        pinfeed_source_release(parts[i]);
    compare(source, "a concatenation", false);
}

TEST(more_passes_than_a_device_takes_begin_on_the_host) {
    static const images grey = {1};
    if (is_small)
        skip();
    const char *blurs =
        "random-apply:p=1:transforms=[gaussian-blur:kernel_size=3:sigma=0.4;"
        "gaussian-blur:kernel_size=3:sigma=0.4;gaussian-blur:kernel_size=3:sigma=0.4;"
        "gaussian-blur:kernel_size=3:sigma=0.4;gaussian-blur:kernel_size=3:sigma=0.4;"
        "gaussian-blur:kernel_size=3:sigma=0.4;random-equalize]";
    compare(augmented(&grey, (const char *[]){blurs, blurs, blurs, blurs, blurs, blurs}), "blurs",
            false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_op_gives_the_hosts_bits), cmocka_unit_test(every_op_has_a_case),
        cmocka_unit_test(an_op_with_no_kernel_splits_each_row_where_it_falls),
        cmocka_unit_test(rows_with_ops_and_without_share_a_batch),
        cmocka_unit_test(more_passes_than_a_device_takes_begin_on_the_host)};
    cl = fixture_open();
    is_small = setting_is_on("PINFEED_TEST_SMALL");
    int failed =
        fixture_takes_kernels(&cl) ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_SKIPPED;
    fixture_close(&cl);
    return failed;
}
