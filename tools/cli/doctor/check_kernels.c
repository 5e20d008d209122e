/* Each kind of kernel against the host's own transform, on the same batches. A driver may compile
 * for seconds for each case, so a few cases cover every step of a plan between them. */
#include "check_functions.h"

#include "../flags.h"
#include "jpeg_folder.h"

#include <math.h>
#include <string.h>

enum { SAMPLES = 13, BATCH_SIZE = 5, HEIGHT = 11, WIDTH = 37, COLUMNS = 331, LARGE_OP_BATCH = 257 };
enum { LARGE_JPEG_BATCH = 256 };
/* Of a batch that repeats the samples. large-batches takes one kernel further. */
#define LARGE_BATCH (36 * MIB)

static const float mean[] = {123.675f, 116.28f, 103.53f}, std[] = {58.395f, 57.12f, 57.375f};
#define NORMALISED .mean = mean, .mean_count = 3, .std = std, .std_count = 3

typedef struct tally {
    int ran, declined;
} tally;

/* The loader would carry on with the host's result, which proves nothing about the kernel. */
static void note_refusal(void *user, pinfeed_notice kind, const char *message) {
    if (kind == PINFEED_NOTICE_WARNING && strstr(message, "refused to run a transform"))
        END_WITH(user, WARN, "Set device_transforms to off.", "%s", respell(message).text);
    if (kind == PINFEED_NOTICE_WARNING && strstr(message, "declines them"))
        END_WITH(user, SKIP, NULL, "The backend leaves ops to the host: %s",
                 respell(strstr(message, "declines them") + strlen("declines them: ")).text);
}

static pinfeed_loader *start_loader(probe *p, pinfeed_source *source,
                                    const pinfeed_transform *transform, uint32_t rows,
                                    bool on_device) {
    size_t length = (size_t)pinfeed_source_length(source);
    double weights[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        weights[i] = 1;
    const pinfeed_sampler *repeating =
        PINFEED_SAMPLER(.weights = weights, .weight_count = length, .draws = rows);
    pinfeed_loader *loader;
    LIBRARY(
        p, pinfeed_loader_create, source,
        PINFEED_LOADER_OPTIONS(.batch_size = rows, .transforms = transform, .prefetch = 1,
                               .sampler = rows > length ? repeating : NULL,
                               .on_notice = note_refusal, .notice_user = p,
                               .workers = PINFEED_WORKERS_NONE,
                               .opened_device = on_device ? p->device : NULL,
                               .device = on_device ? NULL : "host",
                               .device_transforms = on_device ? PINFEED_ON : PINFEED_OFF,
                               .device_ops = on_device ? PINFEED_ON : PINFEED_OFF,
                               .decode = on_device ? PINFEED_DECODE_DEVICE : PINFEED_DECODE_HOST),
        &loader);
    LIBRARY(p, pinfeed_loader_start, loader);
    return loader;
}

static size_t read_next(probe *p, pinfeed_loader *loader, void *data, size_t capacity) {
    pinfeed_batch *batch;
    LIBRARY(p, pinfeed_loader_next, loader, &batch);
    LIBRARY(p, pinfeed_batch_read, batch, "x", data, capacity);
    size_t bytes = pinfeed_batch_field(batch, 0)->bytes;
    pinfeed_batch_release(batch);
    return bytes;
}

/* Both sides are within 1e-5 of the true value. */
static difference compare_closely(const float *got, const float *expected, size_t count) {
    difference found = {0};
    for (size_t i = 0; i < count && !found.text[0]; i++)
        if (!(fabsf(got[i] - expected[i]) <= 2e-5f * fabsf(expected[i])))
            snprintf(found.text, sizeof found.text, "value %zu (%.9g for %.9g)", i, got[i],
                     expected[i]);
    return found;
}

static const char *remedy_for(probe *p, pinfeed_loader *loader) {
    pinfeed_stats stats = {.struct_size = sizeof stats};
    LIBRARY(p, pinfeed_loader_get_stats, loader, &stats);
    return stats.device_decoded ? "Set decode to host, so that the host decodes the images."
           : pinfeed_loader_get_info(loader)->device_ops
               ? "Set device_ops to off, so that the host runs the ops."
               : "Set device_transforms to off, so that the host runs the transforms.";
}

typedef struct trial {
    bool ran;
    size_t row_bytes;
    double seconds, host_seconds; /* for the last batch of each */
} trial;

static trial compare_batches(probe *p, const char *what, pinfeed_source *source,
                             const pinfeed_transform *transform, uint32_t rows) {
    pinfeed_loader *device = start_loader(p, source, transform, rows, true);
    pinfeed_loader *host = start_loader(p, source, transform, rows, false);
    size_t held = p->resource_count, capacity = pinfeed_loader_field(host, 0)->bytes;
    trial result = {pinfeed_loader_get_info(device)->device_transforms, capacity / rows, 0, 0};
    void *got = probe_memory(p, capacity), *expected = probe_memory(p, capacity);
    for (int64_t done = 0; result.ran && done < pinfeed_source_length(source); done += rows) {
        double start = now();
        read_next(p, device, got, capacity);
        result.seconds = now() - start;
        size_t bytes = read_next(p, host, expected, capacity);
        result.host_seconds = now() - start - result.seconds;
        difference wrong = transform->log1p ? compare_closely(got, expected, bytes / sizeof(float))
                                            : compare_bytes(got, expected, bytes);
        if (wrong.text[0])
            GIVE_UP(p, remedy_for(p, device),
                    "The kernel for %s differs from the host's reference in %s.", what, wrong.text);
    }
    probe_free_since(p, held);
    probe_step(p, "in pinfeed_loader_destroy()");
    pinfeed_loader_destroy(device);
    pinfeed_loader_destroy(host);
    return result;
}

/* The first case that the device runs goes on to large batches. */
static void compare_with_host(probe *p, tally *total, const char *what, pinfeed_source *source,
                              const pinfeed_transform *transform) {
    trial last = compare_batches(p, what, source, transform, BATCH_SIZE);
    total->ran += last.ran;
    total->declined += !last.ran;
    if (!last.ran || total->ran > 1)
        return;
    size_t most = probe_fit(p, LARGE_BATCH) / last.row_bytes;
    for (size_t rows = most / 64;
         rows <= most && rows > BATCH_SIZE && last.seconds < LONGEST_STEP / 8; rows *= 8)
        last = compare_batches(p, what, source, transform, (uint32_t)rows | 1);
}

static void conclude_kernels(probe *p, tally total, const char *kind) {
    /* A backend that has kernels, yet declines the plainest, cannot build them here. */
    if (!total.ran && p->backend->prepare_plan && !probe_plan(p, COLUMNS)) {
        p->error.message[sizeof p->error.message - 1] = '\0';
        conclude(p, WARN,
                 "The host transforms instead, so more bytes are transferred. Check that the "
                 "driver's compiler works and that its cache is writable (for PoCL, "
                 "POCL_CACHE_DIR).",
                 "The backend declines even a conversion of uint8 to float32: %s",
                 p->error.message[0] ? p->error.message : "it gave no reason");
        return;
    }
    if (!total.ran)
        conclude(p, SKIP, NULL, "The backend has no kernel for %s, so the host transforms them.",
                 kind);
    else if (total.declined)
        conclude(p, PASS, NULL,
                 "Transforms of %s match the host's reference. The backend leaves %d of the %d "
                 "cases to the host.",
                 kind, total.declined, total.ran + total.declined);
    else
        conclude(p, PASS, NULL, "Transforms of %s match the host's reference.", kind);
}

static pinfeed_source *dense_source(probe *p, pinfeed_dtype dtype, const void *data) {
    pinfeed_source *source;
    LIBRARY(p, pinfeed_source_from_arrays,
            &PINFEED_ARRAY(.name = "x", .dtype = dtype, .data = data, .ndim = 4,
                           .shape = {SAMPLES, HEIGHT, WIDTH, 3}),
            1, &source);
    return source;
}

void check_dense_kernels(probe *p) {
    enum { VALUES = SAMPLES * HEIGHT * WIDTH * 3 };
    uint8_t *pixels = probe_memory(p, VALUES);
    float *reals = probe_memory(p, VALUES * sizeof(float));
    fill_pattern(pixels, VALUES, 1);
    for (size_t i = 0; i < VALUES; i++)
        reals[i] = ((float)pixels[i] - 100.5f) * (1 + (float)(i % 997) / 64);

    tally total = {0};
    pinfeed_source *source = dense_source(p, PINFEED_UINT8, pixels);
    compare_with_host(p, &total, "uint8 to normalised, swapped, padded CHW float32", source,
                      PINFEED_TRANSFORM(NORMALISED, .swap_rb = true, .layout = PINFEED_LAYOUT_CHW,
                                        .pad_divisor = 8, .pad_value = -1.5f));
    compare_with_host(p, &total, "uint8 to normalised float16", source,
                      PINFEED_TRANSFORM(NORMALISED, .dtype = PINFEED_FLOAT16));
    pinfeed_source_release(source);
    source = dense_source(p, PINFEED_FLOAT32, reals);
    compare_with_host(p, &total, "float32 to CHW bfloat16", source,
                      PINFEED_TRANSFORM(.dtype = PINFEED_BFLOAT16, .layout = PINFEED_LAYOUT_CHW));
    pinfeed_source_release(source);
    /* These bits are far too many for a float32 to hold as a number. */
    source = dense_source(p, PINFEED_INT32, reals);
    compare_with_host(p, &total, "int32 to int64", source,
                      PINFEED_TRANSFORM(.dtype = PINFEED_INT64));
    pinfeed_source_release(source);
    conclude_kernels(p, total, "dense arrays");
}

static pinfeed_status read_image(void *user, int64_t index, uint64_t key, pinfeed_row *rows,
                                 pinfeed_error *error) {
    (void)user, (void)key, (void)error;
    rows->height = 1 + (uint32_t)(index * 5 % HEIGHT);
    rows->width = 1 + (uint32_t)(index * 12 % WIDTH);
    fill_pattern(rows->data, (size_t)rows->height * rows->width * 3, (uint64_t)index);
    return PINFEED_OK;
}

void check_ragged_kernels(probe *p) {
    pinfeed_field field =
        PINFEED_FIELD(.name = "x", .kind = PINFEED_FIELD_RAGGED, .dtype = PINFEED_UINT8, .ndim = 3,
                      .shape = {HEIGHT, WIDTH, 3});
    pinfeed_source *source;
    LIBRARY(p, pinfeed_source_from_callbacks,
            PINFEED_CALLBACKS(.fields = &field, .field_count = 1, .length = SAMPLES,
                              .read = read_image),
            &source);
    tally total = {0};
    compare_with_host(p, &total, "images of mixed size to normalised, padded CHW float32", source,
                      PINFEED_TRANSFORM(NORMALISED, .layout = PINFEED_LAYOUT_CHW, .pad_divisor = 4,
                                        .pad_value = 7));
    pinfeed_source_release(source);
    conclude_kernels(p, total, "images of mixed size");
}

void check_sparse_kernels(probe *p) {
    int32_t *starts = probe_memory(p, (SAMPLES + 1) * sizeof *starts);
    int32_t *columns = probe_memory(p, (size_t)SAMPLES * COLUMNS * sizeof *columns);
    float *values = probe_memory(p, (size_t)SAMPLES * COLUMNS * sizeof *values);
    int32_t stored = 0;
    /* From an empty row to a full one. */
    for (int row = 0; row < SAMPLES; row++) {
        uint8_t chance[COLUMNS];
        fill_pattern(chance, sizeof chance, row);
        for (int column = 0; column < COLUMNS; column++) {
            if (chance[column] % (SAMPLES - 1) < row) {
                columns[stored] = column;
                values[stored++] = 1 + (float)chance[column] / 8;
            }
        }
        starts[row + 1] = stored;
    }
    pinfeed_source *source;
    LIBRARY(p, pinfeed_source_from_arrays,
            &PINFEED_ARRAY(.name = "x", .dtype = PINFEED_FLOAT32, .data = values, .ndim = 2,
                           .shape = {SAMPLES, COLUMNS}, .row_pointers = starts, .columns = columns,
                           .stored_values = stored, .row_pointer_dtype = PINFEED_INT32,
                           .column_dtype = PINFEED_INT32),
            1, &source);
    tally total = {0};
    compare_with_host(p, &total, "expanding sparse rows", source,
                      PINFEED_TRANSFORM(.dtype = PINFEED_FLOAT32));
    compare_with_host(p, &total, "sparse rows with normalize-total and log1p", source,
                      PINFEED_TRANSFORM(.normalize_total = 1e4f, .log1p = true));
    pinfeed_source_release(source);
    conclude_kernels(p, total, "sparse rows");
}

/* Between them, these reach every kernel of the ops. */
static const char *const recipes[][4] = {
    {"random-resized-crop:size=19:interpolation=random", "random-horizontal-flip",
     "color-jitter:brightness=0.5:contrast=0.5:saturation=0.5:hue=0.3",
     "gaussian-blur:kernel_size=5"},
    {"random-crop:size=20x40:padding=5:padding_mode=reflect", "random-equalize",
     "random-affine:degrees=30:interpolation=bilinear:fill=99", "timm-rand-augment:num_layers=4"},
    {"random-solarize:threshold=99", "random-adjust-sharpness:sharpness_factor=2",
     "random-autocontrast", "grayscale:num_output_channels=3"},
};

void check_op_kernels(probe *p) {
    enum { VALUES = SAMPLES * HEIGHT * WIDTH * 3 };
    uint8_t *pixels = probe_memory(p, VALUES);
    fill_pattern(pixels, VALUES, 2);
    pinfeed_source *plain = dense_source(p, PINFEED_UINT8, pixels);
    for (size_t i = 0; i < sizeof recipes / sizeof *recipes; i++) {
        pinfeed_settings *settings;
        pinfeed_source *source;
        LIBRARY(p, pinfeed_settings_create, &settings);
        LIBRARY(p, pinfeed_settings_set_texts, settings, "op", recipes[i],
                sizeof *recipes / sizeof **recipes);
        LIBRARY(p, pinfeed_source_augment, plain, settings, &source);
        pinfeed_settings_destroy(settings);
        const pinfeed_transform *transform =
            PINFEED_TRANSFORM(NORMALISED, .dtype = PINFEED_FLOAT16);
        trial small = compare_batches(p, "ops", source, transform, BATCH_SIZE);
        if (!i && small.seconds < LONGEST_STEP / 256)
            compare_batches(p, "ops", source, transform, LARGE_OP_BATCH);
        pinfeed_source_release(source);
    }
    pinfeed_source_release(plain);
    conclude(p, PASS, NULL, "The ops' kernels match the host's reference.");
}

static trial compare_jpegs(probe *p, pinfeed_source *source, uint32_t rows) {
    return compare_batches(p, "JPEG", source, PINFEED_TRANSFORM(.layout = PINFEED_LAYOUT_HWC),
                           rows);
}

/* Each size of the IDCT, and then photographs in batches that grow while they are quick. */
void check_jpeg_kernels(probe *p) {
    static const char *const ops[] = {"random-crop:size=18", "resize:size=6x6", "resize:size=2x2",
                                      "resize:size=1x1"};
    trial last;
    for (size_t i = 0; i < COUNT(ops); i++) {
        pinfeed_source *source = jpeg_folder_open(p, 24, 31, ops[i]);
        if (!source)
            END_WITH(p, SKIP, NULL, "This build has no JPEG.");
        last = compare_jpegs(p, source, JPEG_FOLDER_FILES);
        pinfeed_source_release(source);
    }
    if (last.seconds > LONGEST_STEP / 64) {
        conclude(p, PASS, NULL,
                 "The JPEG kernels match the host's decoder. They are too slow to time.");
        return;
    }
    pinfeed_source *source = jpeg_folder_open(p, 500, 375, "random-resized-crop:size=224");
    uint32_t rows = JPEG_FOLDER_FILES;
    compare_jpegs(p, source, rows); /* which indexes the files */
    do
        last = compare_jpegs(p, source, rows *= 2);
    while (rows < LARGE_JPEG_BATCH && last.seconds < LONGEST_STEP / 32 &&
           probe_fit(p, rows * (4 * MIB)) == rows * (4 * MIB));
    pinfeed_source_release(source);
    conclude(p, PASS, NULL,
             "The JPEG kernels match the host's decoder. In batches of %u, the device decodes and "
             "crops %.0f photographs a second, and one core of the host %.0f.",
             rows, rows / last.seconds, rows / last.host_seconds);
}
