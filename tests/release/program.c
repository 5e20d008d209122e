/* A user's program, written for 1.0.0. It is compiled against that release's headers alone, and run
 * against today's library in the folder of the jobs' inputs.
 *
 * It checks what it can work out itself. For files it prints digests, which are recorded. */
#include <pinfeed/opencl.h>
#include <pinfeed/pinfeed.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pinfeed_error error;

static void check(bool holds, const char *text, int line) {
    if (holds)
        return;
    fprintf(stderr, "program.c:%d: %s (last error: %s)\n", line, text, error.message);
    exit(1);
}

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) check((call) == PINFEED_OK, #call, __LINE__)
#define SAME_TEXT(a, b) CHECK(strcmp(a, b) == 0)
#define NAMES(...) ((const char *const[]){__VA_ARGS__})
#define ON_HOST(...) PINFEED_LOADER_OPTIONS(.device = "host", .workers = 2, __VA_ARGS__)

/* A struct for the library to fill. However that struct has grown, `after` must stay as it is. */
#define GUARD UINT64_C(0x5afe5afe5afe5afe)
#define GUARDED(type, name)                                                                        \
    struct {                                                                                       \
        type value;                                                                                \
        uint64_t after;                                                                            \
    }(name) = {{.struct_size = sizeof(type)}, GUARD}

enum { SAMPLES = 10 };

static pinfeed_loader *create(pinfeed_source *source, const pinfeed_loader_options *options) {
    pinfeed_loader *loader;
    OK(pinfeed_loader_create(source, options, &loader, &error));
    return loader;
}

/* NULL at the end of an epoch. */
static pinfeed_batch *next(pinfeed_loader *loader) {
    pinfeed_batch *batch;
    pinfeed_status status = pinfeed_loader_next(loader, &batch, &error);
    CHECK(status == PINFEED_OK || status == PINFEED_END);
    return status == PINFEED_OK ? batch : NULL;
}

/* Valid until the next call. */
static const void *values(const pinfeed_batch *batch, const char *field) {
    static uint64_t data[1 << 16];
    OK(pinfeed_batch_read(batch, field, data, sizeof data, &error));
    return data;
}

#define EXPECT(batch, field, type, ...)                                                            \
    do {                                                                                           \
        const type expected[] = {__VA_ARGS__};                                                     \
        CHECK(pinfeed_batch_find_field(batch, field)->bytes == sizeof expected);                   \
        CHECK(memcmp(values(batch, field), (const void *)expected, sizeof expected) == 0);         \
    } while (0)

static void mix(uint64_t *hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        *hash = (*hash ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
}

static uint64_t digest_rest_of_epoch(pinfeed_loader *loader) {
    uint64_t hash = 1;
    for (pinfeed_batch *batch; (batch = next(loader)); pinfeed_batch_release(batch)) {
        const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
        mix(&hash, info->indices, info->rows * sizeof *info->indices);
        mix(&hash, info->padding, info->rows);
        for (size_t i = 0; i < info->field_count; i++) {
            const pinfeed_tensor *tensor = pinfeed_batch_field(batch, i);
            mix(&hash, tensor->name, strlen(tensor->name));
            mix(&hash, &tensor->dtype, sizeof tensor->dtype);
            mix(&hash, tensor->shape, tensor->ndim * sizeof *tensor->shape);
            mix(&hash, values(batch, tensor->name), tensor->bytes);
        }
    }
    return hash;
}

/* Prints the source's description, an epoch's digest and the state after it. Releases `source`. */
static void print_job(const char *name, pinfeed_source *source,
                      const pinfeed_loader_options *options) {
    printf("%s: %s %" PRId64, name, pinfeed_source_format(source), pinfeed_source_length(source));
    for (size_t i = 0; i < pinfeed_source_field_count(source); i++) {
        const pinfeed_field *field = pinfeed_source_field(source, i);
        printf(", %s %s kind %u", field->name, pinfeed_dtype_name(field->dtype), field->kind);
        for (uint32_t axis = 0; axis < field->ndim; axis++)
            printf(" %" PRId64, field->shape[axis]);
        for (size_t code = 0; code < field->class_count; code++)
            printf(" %s", field->class_names[code]);
        if (field->column_names)
            printf(" from %s", field->column_names[0]);
    }
    pinfeed_loader *loader = create(source, options);
    pinfeed_source_release(source);
    printf("; batches %016" PRIx64, digest_rest_of_epoch(loader));
    pinfeed_state state = {.struct_size = sizeof state};
    OK(pinfeed_loader_get_state(loader, &state, &error));
    printf(", data %016" PRIx64 ", order %016" PRIx64 "\n", state.data_fingerprint,
           state.order_fingerprint);
    pinfeed_loader_destroy(loader);
}

static pinfeed_source *open_input(const char *input, const pinfeed_source_options *options) {
    pinfeed_source *source;
    OK(pinfeed_source_open(input, options, &source, &error));
    return source;
}

#define OPEN_IMAGES(input, ...)                                                                    \
    open_input(input, PINFEED_SOURCE_OPTIONS(.images = PINFEED_IMAGE_OPTIONS(__VA_ARGS__)))

/* Sample n has the one pixel (n, 2n, 3n) as "x", and n % 3 as "y". */
static pinfeed_source *pixels(void) {
    static uint8_t x[SAMPLES][3];
    static int32_t y[SAMPLES][2];
    static const int64_t stride = sizeof y[0];
    for (int n = 0; n < SAMPLES; n++) {
        for (int channel = 0; channel < 3; channel++)
            x[n][channel] = n * (channel + 1);
        y[n][0] = n % 3;
    }
    const pinfeed_array arrays[] = {PINFEED_ARRAY(.name = "x", .dtype = PINFEED_UINT8, .data = x,
                                                  .ndim = 4, .shape = {SAMPLES, 1, 1, 3}),
                                    PINFEED_ARRAY(.name = "y", .dtype = PINFEED_INT32, .data = y,
                                                  .ndim = 1, .shape = {SAMPLES},
                                                  .strides = &stride)};
    pinfeed_source *source;
    OK(pinfeed_source_from_arrays(arrays, 2, &source, &error));
    return source;
}

static void names_and_errors(void) {
    CHECK(strncmp(pinfeed_version(), "1.", 2) == 0);
    CHECK(pinfeed_dtype_from_name("bfloat16") == PINFEED_BFLOAT16);
    CHECK(pinfeed_dtype_size(PINFEED_COMPLEX128) == 16);
    SAME_TEXT(pinfeed_stage_name(PINFEED_STAGE_DECODE), "decode");
    printf("statuses:");
    for (int status = PINFEED_ERROR_SYSTEM; status <= PINFEED_CANCELLED; status++)
        printf(" %s,", pinfeed_status_name(status));
    printf("\n");

    pinfeed_source *source;
    CHECK(pinfeed_source_open("absent.npy", NULL, &source, &error) == PINFEED_ERROR_IO);
    CHECK(!source && error.status == PINFEED_ERROR_IO && strstr(error.message, "absent.npy"));
    CHECK(pinfeed_source_open("structured.npy", NULL, &source, NULL) == PINFEED_ERROR_UNSUPPORTED);
}

static void transforms(void) {
    const pinfeed_transform both[] = {
        *PINFEED_TRANSFORM(.mean = (float[]){1, 2, 3}, .mean_count = 3, .std = (float[]){2},
                           .std_count = 1, .swap_rb = true, .layout = PINFEED_LAYOUT_CHW,
                           .pad_divisor = 2, .pad_value = 9),
        *PINFEED_TRANSFORM(.field = "y", .dtype = PINFEED_FLOAT16)};
    pinfeed_source *source = pixels();
    pinfeed_loader *loader = create(source, ON_HOST(.batch_size = 1, .transforms = both,
                                                    .transform_count = 2, .pack_fields = true));
    const pinfeed_tensor *largest = pinfeed_loader_field(loader, 0);
    CHECK(largest->dtype == PINFEED_FLOAT32 && largest->ndim == 4 && largest->shape[1] == 3);
    OK(pinfeed_loader_seek(loader, 7, 4, &error));
    pinfeed_batch *batch = next(loader);
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    CHECK(info->epoch == 7 && info->position == 4 && info->field_count == 3);
    EXPECT(batch, "x_size", int32_t, 1, 1);
    const pinfeed_tensor *y = pinfeed_batch_field(batch, 1);
    CHECK(*(const uint16_t *)((const char *)y->handle + y->offset) == 0x3c00);
    CHECK(!pinfeed_opencl_mem(batch, "x") && !pinfeed_opencl_context(info->device));
    OK(pinfeed_batch_detach(batch, &error));
    pinfeed_loader_destroy(loader);
    EXPECT(batch, "x", float, 5.5f, 9, 9, 9, 3, 9, 9, 9, 0.5f, 9, 9, 9);
    pinfeed_batch_release(batch);
    pinfeed_source_release(source);
}

static void sparse_and_combined(void) {
    const pinfeed_array matrix =
        PINFEED_ARRAY(.name = "X", .dtype = PINFEED_INT16, .data = (int16_t[]){1, 2, 1, 5},
                      .ndim = 2, .shape = {2, 3}, .row_pointers = (int64_t[]){0, 3, 4},
                      .columns = (int32_t[]){2, 0, 2, 1}, .stored_values = 4,
                      .row_pointer_dtype = PINFEED_INT64, .column_dtype = PINFEED_INT32);
    pinfeed_source *all = pixels(), *parts[2], *joined, *twice;
    OK(pinfeed_source_from_arrays(&matrix, 1, &parts[0], &error));
    OK(pinfeed_source_subset(all, (int64_t[]){8, 1}, 2, &parts[1], &error));
    OK(pinfeed_source_join(parts, 2, &joined, &error));
    OK(pinfeed_source_concat((pinfeed_source *[]){joined, joined}, 2, &twice, &error));
    const pinfeed_field *field = pinfeed_source_find_field(twice, "X");
    CHECK(field->kind == PINFEED_FIELD_CSR && field->max_stored_values == 3);

    pinfeed_loader *loader = create(
        twice, ON_HOST(.transforms = PINFEED_TRANSFORM(.field = "X", .normalize_total = 10)));
    pinfeed_batch *batch = next(loader);
    EXPECT(batch, "X", float, 5, 0, 5, 0, 10, 0, 5, 0, 5, 0, 10, 0);
    EXPECT(batch, "y", int32_t, 2, 1, 2, 1);
    OK(pinfeed_batch_release_after(batch, NULL, &error));
    pinfeed_loader_destroy(loader);
    print_job("combined", twice,
              ON_HOST(.transforms = PINFEED_TRANSFORM(.field = "X", .log1p = true)));
    pinfeed_source *rest[] = {all, parts[0], parts[1], joined};
    for (int i = 0; i < 4; i++)
        pinfeed_source_release(rest[i]);
}

static void orders(void) {
    GUARDED(pinfeed_ranks, ranks);
    OK(pinfeed_ranks_from_launcher(&ranks.value, &error));
    CHECK(ranks.value.rank == 1 && ranks.value.world_size == 2 && ranks.after == GUARD);

    pinfeed_source *source = pixels();
    const int64_t order[] = {9, 4, 4, 7, 0};
    pinfeed_loader *loader =
        create(source, ON_HOST(.batch_size = 3, .last_batch = PINFEED_LAST_BATCH_PAD,
                               .index_field = true, .ranks = &ranks.value,
                               .sampler = PINFEED_SAMPLER(.indices = order, .index_count = 5)));
    pinfeed_batch *batch = next(loader);
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    CHECK(info->rows == 3 && info->samples == 2 && info->indices[2] == 9 && info->padding[2]);
    EXPECT(batch, "index", int64_t, 4, 7, -1);
    pinfeed_batch_release(batch);
    pinfeed_loader_destroy(loader);

    loader = create(source, ON_HOST(.batch_size = 3));
    OK(pinfeed_loader_set_order(loader, order, 5, (uint32_t[]){2, 3}, 2, &error));
    pinfeed_batch_release(next(loader));
    pinfeed_loader_cancel(loader);
    CHECK(pinfeed_loader_next(loader, &batch, &error) == PINFEED_CANCELLED);
    OK(pinfeed_loader_next_within(loader, PINFEED_FOREVER, &batch, &error));
    EXPECT(batch, "y", int32_t, 1, 1, 0);
    pinfeed_batch_release(batch);
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);

    const double weights[SAMPLES] = {1, 0, 2, 0, 3, 0, 4, 0, 5, 0.5};
    print_job("weights", pixels(),
              ON_HOST(.seed = 5, .sampler = PINFEED_SAMPLER(.weights = weights,
                                                            .weight_count = SAMPLES, .draws = 33)));
    print_job("balance", pixels(), ON_HOST(.sampler = PINFEED_SAMPLER(.balance = "y")));
    print_job("split", open_input("many.npy", NULL),
              ON_HOST(.shuffle = true, .last_batch = PINFEED_LAST_BATCH_DROP,
                      .ranks = PINFEED_RANKS(.rank = 2, .world_size = 3), .batch_size = 7,
                      .sampler = PINFEED_SAMPLER(.split = PINFEED_SPLIT_VALIDATION,
                                                 .validation_fraction = 0.6, .split_seed = 8,
                                                 .block_size = 3)));
}

static void state_and_stats(void) {
    pinfeed_source *source = pixels();
    const pinfeed_loader_options *options =
        ON_HOST(.batch_size = 4, .shuffle = true, .seed = 11, .trace = true, .prefetch = 2,
                .memory_budget = 1 << 26, .bind = PINFEED_OFF);
    pinfeed_loader *first = create(source, options), *second = create(source, options);
    OK(pinfeed_loader_start(first, &error));
    pinfeed_batch_release(next(first));
    const pinfeed_loader_info *info = pinfeed_loader_get_info(first);
    CHECK(info->position == 4 && info->epoch_samples == SAMPLES && info->epoch_batches == 3);
    CHECK(info->batch_size == 4 && info->world_size == 1 && info->workers == 2 && !info->bound);
    CHECK(info->ring_batches == 3 && info->memory_budget == 1 << 26);

    GUARDED(pinfeed_state, saved);
    GUARDED(pinfeed_state, decoded);
    GUARDED(pinfeed_state, loaded);
    uint8_t bytes[PINFEED_STATE_MAX_BYTES];
    size_t size;
    OK(pinfeed_loader_get_state(first, &saved.value, &error));
    CHECK(saved.value.version == PINFEED_STATE_VERSION && saved.value.seed == 11);
    CHECK(saved.value.position == 4 && saved.value.source_length == SAMPLES);
    OK(pinfeed_state_encode(&saved.value, bytes, sizeof bytes, &size, &error));
    printf("state: ");
    for (size_t i = 0; i < size; i++)
        printf("%02x", bytes[i]);
    printf("\n");
    OK(pinfeed_state_decode(bytes, size, &decoded.value, &error));
    OK(pinfeed_state_save(&decoded.value, "program.state", &error));
    OK(pinfeed_state_load("program.state", &loaded.value, &error));
    CHECK(saved.after == GUARD && decoded.after == GUARD && loaded.after == GUARD);
    OK(pinfeed_loader_set_state(second, &loaded.value, &error));
    CHECK(digest_rest_of_epoch(first) == digest_rest_of_epoch(second));
    loaded.value.data_fingerprint++;
    CHECK(pinfeed_loader_set_state(second, &loaded.value, &error) == PINFEED_ERROR_DATA);

    GUARDED(pinfeed_stats, stats);
    OK(pinfeed_loader_get_stats(first, &stats.value, &error));
    CHECK(stats.value.batches == 3 && stats.value.samples == SAMPLES && stats.value.skipped == 0);
    CHECK(stats.value.advice[0] && stats.after == GUARD);
    OK(pinfeed_loader_write_trace(first, "program.json", &error));
    CHECK(remove("program.json") == 0 && remove("program.state") == 0);
    pinfeed_loader_destroy(first);
    pinfeed_loader_destroy(second);
    pinfeed_source_release(source);
}

typedef struct dataset {
    int64_t next, end;
    int destroyed;
} dataset;

static pinfeed_status read_sample(void *user, int64_t index, uint64_t random_key, pinfeed_row *rows,
                                  pinfeed_error *problem) {
    if (index >= ((dataset *)user)->end) {
        snprintf(problem->message, sizeof problem->message, "no such sample");
        return PINFEED_ERROR_DATA;
    }
    memcpy(rows[0].data, &random_key, sizeof random_key);
    rows[1].height = 1 + index % 2;
    rows[1].width = 1 + index % 3;
    memset(rows[1].data, (int)index + 1, (size_t)rows[1].height * rows[1].width);
    return PINFEED_OK;
}

static pinfeed_status next_sample(void *user, pinfeed_row *rows, pinfeed_error *problem) {
    (void)problem;
    dataset *stream = user;
    if (stream->next == stream->end)
        return PINFEED_END;
    *(int64_t *)rows[0].data = stream->next++;
    return PINFEED_OK;
}

static pinfeed_status restart(void *user, uint64_t epoch, pinfeed_error *problem) {
    (void)problem;
    *(dataset *)user = (dataset){.next = 10 * (int64_t)epoch, .end = 10 * (int64_t)epoch + 3};
    return PINFEED_OK;
}

static void destroy(void *user) {
    ((dataset *)user)->destroyed++;
}

static void callbacks(void) {
    const pinfeed_field fields[] = {PINFEED_FIELD(.name = "key", .dtype = PINFEED_INT64),
                                    PINFEED_FIELD(.name = "image", .kind = PINFEED_FIELD_RAGGED,
                                                  .dtype = PINFEED_UINT8, .ndim = 3,
                                                  .shape = {2, 3, 1})};
    dataset data = {.end = 2};
    pinfeed_source *source;
    OK(pinfeed_source_from_callbacks(
        PINFEED_CALLBACKS(.fields = fields, .field_count = 2, .length = 7, .fingerprint = 42,
                          .user = &data, .read = read_sample, .destroy = destroy),
        &source, &error));
    pinfeed_loader *loader = create(source, ON_HOST(.batch_size = 2));
    pinfeed_batch *batch = next(loader);
    EXPECT(batch, "image", uint8_t, 1, 0, 0, 0, 2, 2, 2, 2);
    pinfeed_batch_release(batch);
    CHECK(pinfeed_loader_next(loader, &batch, &error) == PINFEED_ERROR_DATA);
    CHECK(strstr(error.message, "no such sample"));
    pinfeed_loader_destroy(loader);
    data.end = 7;
    print_job("callbacks", pinfeed_source_retain(source),
              ON_HOST(.batch_size = 3, .shuffle = true, .seed = 2));
    CHECK(data.destroyed == 0);
    pinfeed_source_release(source);
    CHECK(data.destroyed == 1);

    OK(pinfeed_source_from_callbacks(PINFEED_CALLBACKS(.fields = fields, .field_count = 1,
                                                       .user = &data, .next = next_sample,
                                                       .restart = restart),
                                     &source, &error));
    CHECK(pinfeed_source_length(source) == PINFEED_LENGTH_UNKNOWN);
    loader = create(source, ON_HOST(.batch_size = 4));
    for (int64_t start = 0; start <= 10; start += 10) {
        batch = next(loader);
        EXPECT(batch, "key", int64_t, start, start + 1, start + 2);
        pinfeed_batch_release(batch);
        CHECK(!next(loader));
    }
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);
}

static void devices_and_outputs(void) {
    pinfeed_device_list *list;
    OK(pinfeed_device_list_create(&list, &error));
    const pinfeed_device_info *info;
    for (size_t i = 0; (info = pinfeed_device_list_get(list, i)); i++)
        if (info->type == PINFEED_DEVICE_HOST)
            break;
    CHECK(info);
    GUARDED(pinfeed_locality, locality);
    OK(pinfeed_device_locate(info, NULL, &locality.value, &error));
    CHECK(locality.value.cpu_count > 0 && locality.after == GUARD);
    pinfeed_device *device;
    OK(pinfeed_device_open(info->string, &device, &error));
    pinfeed_device_list_destroy(list);
    SAME_TEXT(pinfeed_device_get_info(device)->backend, "host");

    pinfeed_buffer *buffers[2];
    pinfeed_pinned *pinned;
    pinfeed_event *done;
    char text[4];
    for (int i = 0; i < 2; i++)
        OK(pinfeed_buffer_create(device, 64, &buffers[i], &error));
    OK(pinfeed_pinned_create(device, 4, &pinned, &error));
    memcpy(pinfeed_pinned_data(pinned), "abc", 4);
    OK(pinfeed_buffer_upload(buffers[0], 8, pinfeed_pinned_data(pinned), 4, &done, &error));
    OK(pinfeed_event_wait(done, PINFEED_FOREVER, &error));
    OK(pinfeed_buffer_read(buffers[0], 8, text, 4, &error));
    CHECK(strcmp(text, "abc") == 0 && pinfeed_buffer_size(buffers[0]) == 64);
    pinfeed_event_destroy(done);
    pinfeed_pinned_destroy(pinned);

    pinfeed_source *source = pixels();
    pinfeed_loader *loader = create(
        source, PINFEED_LOADER_OPTIONS(.batch_size = 2, .opened_device = device,
                                       .workers = PINFEED_WORKERS_NONE,
                                       .outputs = PINFEED_OUTPUT(.field = "x", .buffers = buffers,
                                                                 .buffer_count = 2)));
    pinfeed_batch *batch = next(loader);
    void *handle = pinfeed_batch_field(batch, 0)->handle;
    CHECK(handle == pinfeed_buffer_handle(buffers[0]) ||
          handle == pinfeed_buffer_handle(buffers[1]));
    EXPECT(batch, "x", uint8_t, 0, 0, 0, 1, 2, 3);
    pinfeed_batch_release(batch);
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);
    for (int i = 0; i < 2; i++)
        pinfeed_buffer_release(buffers[i]);
    pinfeed_device_release(device);
}

static bool mark_bad(void *user, int64_t index, const pinfeed_error *problem) {
    CHECK(problem->status == PINFEED_ERROR_DATA);
    *(unsigned *)user |= 1u << index;
    return true;
}

static void count_skipped(void *user, pinfeed_notice kind, const char *message) {
    *(int *)user += kind == PINFEED_NOTICE_SKIPPED && strstr(message, "damaged");
}

static void files(void) {
    const pinfeed_loader_options *shuffled = ON_HOST(.batch_size = 5, .shuffle = true, .seed = 3);
    print_job("centre crop", OPEN_IMAGES("photos", .resize = 20, .center_crop = 15), shuffled);
    print_job("random crop",
              OPEN_IMAGES("photos.tar", .random_resized_crop = 16, .crop_scale = {0.5f, 0.9f},
                          .crop_ratio = {0.5f, 2}, .flip = true, .cache = true),
              shuffled);
    print_job("exact size",
              OPEN_IMAGES("photos", .resize_height = 9, .resize_width = 14, .ignore_exif = true),
              shuffled);

    pinfeed_source *source = OPEN_IMAGES("damaged", .max_height = 70, .max_width = 100,
                                         .on_error = PINFEED_ON_ERROR_SKIP);
    unsigned bad = 0;
    int skipped = 0;
    OK(pinfeed_source_verify(source, mark_bad, &bad, &error));
    print_job("skip", source, ON_HOST(.on_notice = count_skipped, .notice_user = &skipped));
    CHECK(bad == 0xcc && skipped == 4);

    const pinfeed_cell_options *cells =
        PINFEED_CELL_OPTIONS(.join_vars = PINFEED_JOIN_VARS_INNER, .layer = "twice",
                             .obs = NAMES("kind", "depth"), .obs_count = 2, .obsm = NAMES("pca"),
                             .obsm_count = 1, .extra_layers = NAMES("dense"),
                             .extra_layer_count = 1, .file_field = "file");
    OK(pinfeed_source_open_many(
        NAMES("a.h5ad", "b.h5ad"), 2,
        PINFEED_SOURCE_OPTIONS(.cells = cells, .io = PINFEED_IO_READ, .memory_budget = 1 << 26),
        &source, &error));
    print_job("cells", source, shuffled);
    cells = PINFEED_CELL_OPTIONS(.genes = NAMES("f", "a"), .gene_count = 2);
    print_job("genes", open_input("a.h5ad", PINFEED_SOURCE_OPTIONS(.cells = cells)), shuffled);
}

int main(void) {
    names_and_errors();
    transforms();
    sparse_and_combined();
    orders();
    state_and_stats();
    callbacks();
    devices_and_outputs();
    files();
    return 0;
}
