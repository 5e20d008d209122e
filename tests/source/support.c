#include "support.h"

#include "base/dtype.h"
#include "base/error.h"
#include "source/fields.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

typedef struct test_sink {
    pf_sink base;
    const pinfeed_field *field;
    char *rows;
} test_sink;

static void *test_open(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)height, (void)width;
    test_sink *self = (test_sink *)sink;
    return self->rows + row * pf_field_bytes(self->field);
}

static void test_close(pf_sink *sink, uint32_t row) {
    (void)sink, (void)row;
}

static void test_put(pf_sink *sink, uint32_t row, const void *bytes) {
    memcpy(test_open(sink, row, 0, 0), bytes, pf_field_bytes(((test_sink *)sink)->field));
}

static pinfeed_status test_put_sparse(pf_sink *sink, uint32_t row, const pf_sparse_row *sparse,
                                      pinfeed_error *problem) {
    (void)problem;
    require((int64_t)sparse->count <= ((test_sink *)sink)->field->max_stored_values);
    float *dense = test_open(sink, row, 0, 0);
    for (size_t i = 0; i < sparse->count; i++)
        dense[pf_load_integer(sparse->columns, sparse->column_dtype, i)] +=
            (float)pf_load_integer(sparse->values, sparse->value_dtype, i);
    return PINFEED_OK;
}

static pinfeed_error last_problem;

pinfeed_status read_samples(pinfeed_source *source, const char *name, const int64_t *indices,
                            size_t count, void *rows, pinfeed_error *problem) {
    enum { MOST_FIELDS = 8, MOST_SAMPLES = 4096 };
    size_t position = pf_field_position(source, name);
    require(position < source->field_count && source->field_count <= MOST_FIELDS);
    require(count <= MOST_SAMPLES);
    test_sink sink = {
        {test_put, pf_gather_by_putting, test_open, test_close, .put_sparse = test_put_sparse},
        &source->fields[position],
        rows};
    pf_sink *sinks[MOST_FIELDS] = {0};
    sinks[position] = &sink.base;
    static pf_sample samples[MOST_SAMPLES];
    for (size_t i = 0; i < count; i++)
        samples[i] = (pf_sample){.index = indices[i], .random_key = 100 + i, .row = (uint32_t)i};

    void *reader;
    PF_TRY(pf_source_create_reader(source, &reader, problem));
    pf_source_hint(source, reader, samples, count);
    memset(rows, 0, count * pf_field_bytes(sink.field));
    atomic_bool stop = false;
    pf_request request = {samples, count, sinks, &(pf_read_context){.stop = &stop}};
    pinfeed_status status = pf_source_read(source, reader, &request, problem);
    pf_source_destroy_reader(source, reader);
    return status;
}

int64_t read_number(pinfeed_source *source, const char *name, int64_t index) {
    int64_t number = 0;
    assert_ok(read_field(source, name, &index, 1, &number));
    return number;
}

uint64_t fingerprint_of(pinfeed_source *source) {
    uint64_t hash = 0;
    assert_ok(source->ops->fingerprint(source, &hash, &error));
    return hash;
}

static bool keep_first(void *user, int64_t index, const pinfeed_error *problem) {
    *(int64_t *)user = index;
    last_problem = *problem;
    return false;
}

int64_t first_bad_sample(pinfeed_source *source, pinfeed_error *problem) {
    int64_t index = -1;
    assert_ok(pinfeed_source_verify(source, keep_first, &index, &error));
    *problem = last_problem;
    return index;
}

int enter_folder(void **state) {
    char *folder = strdup("/tmp/pinfeed-source-XXXXXX");
    *state = folder;
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

int leave_folder(void **state) {
    int failed = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

void write_npy(const char *path, const char *descr, const char *fortran_order, const char *shape,
               const void *data, size_t size) {
    char dictionary[118];
    snprintf(dictionary, sizeof dictionary, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }",
             descr, fortran_order, shape);
    FILE *file = fopen(path, "wb");
    require(file && fprintf(file, "\x93NUMPY\1%c%c%c%-117s\n", 0, 118, 0, dictionary) == 128);
    require(fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

void write_number(const char *path, int64_t number) {
    write_npy(path, "<i8", "False", "(1,)", &number, sizeof number);
}
