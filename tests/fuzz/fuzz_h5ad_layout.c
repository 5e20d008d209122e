/* The HDF5 structures that pinfeed parses itself, without libhdf5. The input is an HDF5 file and
 * then the address of a dataset, in two bytes. */
#include "harness.h"

#include "base/util.h"
#include "container/hdf5/reader.h"
#include "container/hdf5/vector.h"

#include <stdlib.h>

enum { MOST_BYTES = 1 << 20, MOST_ROWS = 32, BUDGET = 4096 };

static void read_rows(const pf_h5_dataset *dataset, pinfeed_error *error) {
    pf_budget budget = {.left = BUDGET};
    pf_read_context context = {.budget = &budget};
    pf_h5_reader reader = {.context = &context};
    if (pf_h5_cache_create(&reader.cache, error) != PINFEED_OK)
        return;
    pf_h5_cache_expect(reader.cache, dataset);
    pf_h5_lane lane = {.reader = &reader};
    uint64_t rows = dataset->shape[0], hash = 0;
    for (uint64_t i = 0; i < PF_MIN(rows, MOST_ROWS); i++) {
        uint64_t row = i % 2 ? rows - i : i;
        size_t count = dataset->rank == 1 ? PF_MIN(rows - row, 5) : 1;
        size_t bytes = count * dataset->row_count * dataset->type.size;
        const void *view;
        pf_h5_read_ahead(dataset, row, count);
        if (pf_h5_view(&lane, dataset, row, count, &view, error) == PINFEED_OK && bytes)
            (void)((const volatile uint8_t *)view)[bytes - 1];
    }
    pf_h5_dataset_fingerprint(dataset, &hash, error);
    pf_h5_lane_free(&lane);
    pf_h5_reader_free(&reader);
    pf_h5_cache_destroy(reader.cache);
}

static void use_dataset(const pf_h5_file *file, const pf_h5_dataset *dataset,
                        pinfeed_error *error) {
    size_t members = dataset->members.names.count;
    if (dataset->row_count * dataset->type.size <= MOST_BYTES && dataset->chunk_count <= MOST_BYTES)
        read_rows(dataset, error);
    for (size_t i = 0; i <= members && dataset->count <= MOST_BYTES / dataset->type.size; i++) {
        pf_h5_vector vector;
        pf_h5_vector_load(file, dataset, i < members ? &dataset->members.types[i] : NULL,
                          MOST_BYTES, &vector, error);
        pf_h5_vector_free(&vector);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pf_file *bytes;
    pf_h5_file file;
    pinfeed_error error;
    if (size < 2 || pf_file_borrow("fuzz", data, size, &bytes, &error) != PINFEED_OK)
        return 0;
    if (pf_h5_find_superblock(bytes, &file, &error) == PINFEED_OK) {
        pf_h5_dataset dataset;
        uint64_t address = data[size - 2] | (uint64_t)data[size - 1] << 8;
        if (pf_h5_dataset_open(&file, address, &dataset, &error) == PINFEED_OK)
            use_dataset(&file, &dataset, &error);
        pf_h5_dataset_close(&dataset);
        bool elsewhere;
        if (pf_h5_dataset_from_attribute(&file, address, "a", &dataset, &elsewhere, &error) ==
                PINFEED_OK &&
            dataset.count)
            use_dataset(&file, &dataset, &error);
        pf_h5_dataset_close(&dataset);
    }
    pf_file_release(bytes);
    return 0;
}
