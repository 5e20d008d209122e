#include "fixture.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_SAMPLES = 4096, SPARSE_STEP = 5 };

static const float mean[] = {120.5f, 100.25f, 90};
static const float std[] = {58.4f, 57.1f, 3};
const pinfeed_transform normalising = {.struct_size = sizeof normalising,
                                       .mean = mean,
                                       .mean_count = CHANNELS,
                                       .std = std,
                                       .std_count = CHANNELS,
                                       .layout = PINFEED_LAYOUT_CHW,
                                       .pad_value = 0};

uint8_t pixel(int64_t sample, size_t at) {
    return (uint8_t)(((uint64_t)sample * 2654435761u + at * 40503u) >> 7);
}

static void fill(int64_t sample, uint8_t *x, size_t bytes) {
    for (size_t at = 0; at < bytes; at++)
        x[at] = pixel(sample, at);
}

static pinfeed_source *with_labels(pinfeed_array x) {
    static int64_t y[MOST_SAMPLES];
    require(x.shape[0] <= MOST_SAMPLES);
    for (int64_t i = 0; !y[MOST_SAMPLES - 1]; i++)
        y[i] = i;
    pinfeed_array arrays[] = {x, PINFEED_ARRAY(.name = "y", .dtype = PINFEED_INT64, .data = y,
                                               .ndim = 1, .shape = {x.shape[0]})};
    pinfeed_source *source;
    assert_ok(pinfeed_source_from_arrays(arrays, 2, &source, &error));
    return source;
}

pinfeed_source *array_source(int64_t length) {
    static uint8_t x[MOST_SAMPLES][ROW_BYTES];
    static int64_t filled;
    for (; filled < MOST_SAMPLES; filled++)
        fill(filled, x[filled], ROW_BYTES);
    return with_labels(PINFEED_ARRAY(.name = "x", .dtype = PINFEED_UINT8, .data = x, .ndim = 4,
                                     .shape = {length, HEIGHT, WIDTH, CHANNELS}));
}

pinfeed_source *sparse_source(int64_t length) {
    static uint8_t values[MOST_SAMPLES * ROW_BYTES / SPARSE_STEP];
    static int32_t columns[MOST_SAMPLES * ROW_BYTES / SPARSE_STEP];
    static int32_t pointers[MOST_SAMPLES + 1];
    for (int32_t i = 0, stored = 0; !pointers[MOST_SAMPLES]; pointers[++i] = stored)
        for (int32_t column = 0; column < ROW_BYTES; column++)
            if ((i + column) % SPARSE_STEP == 0) {
                values[stored] = pixel(i, (size_t)column);
                columns[stored++] = column;
            }
    return with_labels(PINFEED_ARRAY(.name = "x", .dtype = PINFEED_UINT8, .data = values, .ndim = 2,
                                     .shape = {length, ROW_BYTES}, .row_pointers = pointers,
                                     .columns = columns, .stored_values = pointers[length],
                                     .row_pointer_dtype = PINFEED_INT32,
                                     .column_dtype = PINFEED_INT32));
}

static pinfeed_status read_sample(void *user, int64_t index, uint64_t key, pinfeed_row *rows,
                                  pinfeed_error *failure) {
    (void)key;
    behaviour *how = user;
    while (how->blocked)
        sleep_ms(1);
    how->reads++;
    if (how->sleep_us)
        usleep((useconds_t)how->sleep_us);
    if (index + 1 == how->bad_sample) {
        snprintf(failure->message, sizeof failure->message, "the disk is on fire");
        return PINFEED_ERROR_IO;
    }
    fill(index, rows[0].data, ROW_BYTES);
    memcpy(rows[1].data, &index, sizeof index);
    return PINFEED_OK;
}

static pinfeed_status read_ragged(void *user, int64_t index, uint64_t key, pinfeed_row *rows,
                                  pinfeed_error *failure) {
    (void)user, (void)key, (void)failure;
    rows[0].height = 1 + index % HEIGHT;
    rows[0].width = 1 + index % WIDTH;
    fill(index, rows[0].data, (size_t)rows[0].height * rows[0].width * CHANNELS);
    memcpy(rows[1].data, &index, sizeof index);
    return PINFEED_OK;
}

static pinfeed_status next_sample(void *user, pinfeed_row *rows, pinfeed_error *failure) {
    behaviour *how = user;
    return how->streamed == how->stream_length
               ? PINFEED_END
               : read_sample(how, how->streamed++, 0, rows, failure);
}

static pinfeed_status restart(void *user, uint64_t epoch, pinfeed_error *failure) {
    (void)epoch, (void)failure;
    ((behaviour *)user)->streamed = 0;
    return PINFEED_OK;
}

static pinfeed_source *from_callbacks(const pinfeed_callbacks *given, pinfeed_field_kind kind) {
    pinfeed_field fields[] = {PINFEED_FIELD(.name = "x", .kind = kind, .dtype = PINFEED_UINT8,
                                            .ndim = 3, .shape = {HEIGHT, WIDTH, CHANNELS}),
                              PINFEED_FIELD(.name = "y", .dtype = PINFEED_INT64)};
    pinfeed_callbacks callbacks = *given;
    callbacks.fields = fields;
    callbacks.field_count = 2;
    pinfeed_source *source;
    assert_ok(pinfeed_source_from_callbacks(&callbacks, &source, &error));
    return source;
}

pinfeed_source *callback_source(int64_t length, behaviour *how) {
    return from_callbacks(PINFEED_CALLBACKS(.length = length, .user = how, .read = read_sample),
                          PINFEED_FIELD_DENSE);
}

pinfeed_source *stream_source(int64_t length, behaviour *how) {
    how->stream_length = length;
    return from_callbacks(PINFEED_CALLBACKS(.user = how, .next = next_sample, .restart = restart),
                          PINFEED_FIELD_DENSE);
}

pinfeed_source *ragged_source(int64_t length) {
    return from_callbacks(PINFEED_CALLBACKS(.length = length, .read = read_ragged),
                          PINFEED_FIELD_RAGGED);
}

pinfeed_loader *make_loader(pinfeed_source *source, const pinfeed_loader_options *options) {
    pinfeed_loader *loader;
    assert_ok(pinfeed_loader_create(source, options, &loader, &error));
    pinfeed_source_release(source);
    return loader;
}

pinfeed_batch *next_batch(pinfeed_loader *loader) {
    pinfeed_batch *batch;
    assert_ok(pinfeed_loader_next(loader, &batch, &error));
    return batch;
}

void expect_end(pinfeed_loader *loader) {
    pinfeed_batch *batch;
    assert_fails(pinfeed_loader_next(loader, &batch, &error), PINFEED_END, "over");
    assert_null(batch);
}

void *read_field(const pinfeed_batch *batch, const char *name) {
    const pinfeed_tensor *tensor = pinfeed_batch_find_field(batch, name);
    require(tensor);
    void *data = malloc(tensor->bytes + 1);
    require(data);
    assert_ok(pinfeed_batch_read(batch, name, data, tensor->bytes, &error));
    return data;
}

static void check_image(const pinfeed_tensor *x, const void *data, uint32_t row, int64_t sample,
                        size_t own_height, size_t own_width) {
    bool normalised = x->dtype == PINFEED_FLOAT32;
    size_t height = (size_t)x->shape[normalised ? 2 : 1];
    size_t width = (size_t)x->shape[normalised ? 3 : 2];
    size_t start = row * height * width * CHANNELS;
    require(own_height <= height && own_width <= width);
    for (size_t at = 0; at < height * width * CHANNELS; at++) {
        size_t c = at % CHANNELS;
        size_t column = at / CHANNELS % width;
        size_t line = at / CHANNELS / width;
        /* A stream's padding row has the number -1, and is all zeros. */
        bool inside = sample >= 0 && line < own_height && column < own_width;
        uint8_t value = inside ? pixel(sample, (line * own_width + column) * CHANNELS + c) : 0;
        float wanted = inside ? ((float)value - mean[c]) * (1 / std[c]) : 0;
        if (normalised
                ? ((const float *)data)[start + (c * height + line) * width + column] != wanted
                : ((const uint8_t *)data)[start + at] != value)
            fail_now("row %u, sample %lld: element %zu is wrong", row, (long long)sample, at);
    }
}

static void check_expanded(const float *values, int64_t sample) {
    for (size_t at = 0; at < ROW_BYTES; at++)
        require(values[at] == (float)(((size_t)sample + at) % SPARSE_STEP ? 0 : pixel(sample, at)));
}

void check_batch(const pinfeed_batch *batch) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    const pinfeed_tensor *x = pinfeed_batch_find_field(batch, "x");
    require(x && x->shape[0] == info->rows);
    void *data = read_field(batch, "x");
    int64_t *y = read_field(batch, "y");
    int32_t *sizes = pinfeed_batch_find_field(batch, "x_size") ? read_field(batch, "x_size") : NULL;
    int64_t *index = pinfeed_batch_find_field(batch, "index") ? read_field(batch, "index") : NULL;
    uint32_t samples = 0;
    for (size_t row = 0; row < info->rows; row++) {
        int64_t sample = info->indices[row];
        size_t height = sizes ? 1 + (size_t)sample % HEIGHT : HEIGHT;
        size_t width = sizes ? 1 + (size_t)sample % WIDTH : WIDTH;
        require(y[row] == (sample < 0 ? 0 : sample));
        require(!sizes ||
                (sizes[2 * row] == (int32_t)height && sizes[2 * row + 1] == (int32_t)width));
        require(!index || index[row] == (info->padding[row] ? -1 : sample));
        if (x->ndim == 2)
            check_expanded((const float *)data + row * ROW_BYTES, sample);
        else
            check_image(x, data, (uint32_t)row, sample, height, width);
        samples += !info->padding[row];
    }
    require(samples == info->samples);
    free(data);
    free(y);
    free(sizes);
    free(index);
}

size_t run_epoch(pinfeed_loader *loader, int64_t *indices, size_t capacity) {
    size_t count = 0;
    pinfeed_batch *batch;
    pinfeed_status status;
    while ((status = pinfeed_loader_next(loader, &batch, &error)) == PINFEED_OK) {
        const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
        check_batch(batch);
        for (uint32_t row = 0; row < info->rows; row++, count++)
            if (count < capacity)
                indices[count] = info->padding[row] ? -1 : info->indices[row];
        pinfeed_batch_release(batch);
    }
    if (status != PINFEED_END)
        fail_now("%s", error.message);
    return count;
}

size_t count_entries(const char *folder) {
    DIR *entries = opendir(folder);
    require(entries);
    size_t count = 0;
    while (readdir(entries))
        count++;
    closedir(entries);
    return count;
}

void sleep_ms(int milliseconds) {
    usleep((useconds_t)milliseconds * 1000);
}

pinfeed_device *open_test_device(void) {
    pinfeed_device *device;
    if (pinfeed_device_open(NULL, &device, &error) != PINFEED_OK) {
        printf("skipped: %s\n", error.message);
        exit(EXIT_SKIPPED);
    }
    const char *layers = getenv("OPENCL_LAYERS");
    if (layers && strstr(layers, "simdevice") &&
        !strstr(pinfeed_device_get_info(device)->name, "simdevice")) {
        printf("the simdevice layer did not load\n");
        exit(EXIT_FAILURE);
    }
    return device;
}
