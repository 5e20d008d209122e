/* One HDF5 dataset of any type and layout. The input is an HDF5 file and then the address of a
 * dataset, in two bytes. */
#include "harness.h"

#include "base/util.h"
#include "container/chunked/reader.h"
#include "container/hdf5/superblock.h"
#include "container/hdf5/vector.h"

#include <stdlib.h>

enum { MOST_BYTES = 1 << 20, MOST_ROWS = 32, BUDGET = 4096 };

static void read_rows(const pf_chunked_array *array, pinfeed_error *error) {
    pf_budget budget = {.left = BUDGET};
    pf_read_context context = {.budget = &budget};
    pf_chunk_cache *cache;
    pf_chunk_reader *reader;
    if (pf_chunk_cache_create(&cache, error) != PINFEED_OK ||
        pf_chunk_reader_create(1, &reader, error) != PINFEED_OK)
        abort();
    if (pf_chunk_cache_expect(cache, array, 0, error) != PINFEED_OK)
        abort();
    pf_chunk_reader_attach(reader, cache, &context);
    uint64_t rows = array->shape[0], hash = 0;
    for (uint64_t i = 0; i < PF_MIN(rows, MOST_ROWS); i++) {
        uint64_t row = i % 2 ? rows - i : i;
        size_t count = array->rank == 1 ? PF_MIN(rows - row, 5) : 1;
        size_t bytes = count * array->row_count * array->element_size;
        const void *view;
        pf_chunked_hint(array, row, count);
        if (pf_chunked_view(reader, 0, array, row, count, &view, error) == PINFEED_OK && bytes)
            (void)((const volatile uint8_t *)view)[bytes - 1];
    }
    pf_chunked_fingerprint(array, &hash, error);
    pf_chunk_reader_destroy(reader);
    pf_chunk_cache_destroy(cache);
}

static void use_dataset(const pf_h5_file *file, const pf_h5_dataset *dataset,
                        pinfeed_error *error) {
    size_t members = dataset->members.names.count;
    if (dataset->array.row_count * dataset->type.size <= MOST_BYTES &&
        dataset->array.chunk_count <= MOST_BYTES)
        read_rows(&dataset->array, error);
    for (size_t i = 0; i <= members && dataset->array.count <= MOST_BYTES / dataset->type.size;
         i++) {
        pf_vector vector;
        pf_h5_vector_load(file, dataset, i < members ? &dataset->members.types[i] : NULL,
                          MOST_BYTES, &vector, error);
        pf_vector_free(&vector);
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
        if (pf_h5_attribute_open(&file, address, "a", &dataset, &error) == PINFEED_OK &&
            dataset.array.count)
            use_dataset(&file, &dataset, &error);
        pf_h5_dataset_close(&dataset);
    }
    pf_file_release(bytes);
    return 0;
}
