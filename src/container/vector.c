#include "container/vector.h"

#include "base/util.h"
#include "container/chunked/reader.h"

#include <stdlib.h>

void pf_vector_free(pf_vector *vector) {
    free(vector->numbers);
    pf_names_free(&vector->strings);
    *vector = (pf_vector){0};
}

pinfeed_status pf_vector_check_rank(const pf_chunked_array *array, pinfeed_error *error) {
    return array->rank == 1
               ? PINFEED_OK
               : PF_FAIL(error, PINFEED_ERROR_DATA, "it has %zu axes, not one", array->rank);
}

pinfeed_status pf_vector_is_too_large(uint64_t limit, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                   "it must be held in memory, and needs more than the %s that the memory budget "
                   "leaves; raise `memory_budget`",
                   pf_size_text(limit).text);
}

pinfeed_status pf_vector_load_numbers(const pf_chunked_array *array, uint64_t limit,
                                      pf_vector *vector, pinfeed_error *error) {
    size_t size = array->element_size, step = 256 * PF_KIB / size;
    *vector =
        (pf_vector){.type = {.dtype = array->dtype, .size = (uint32_t)size}, .count = array->count};
    PF_TRY(pf_vector_check_rank(array, error));
    if (array->count > limit / size)
        return pf_vector_is_too_large(limit, error);
    if (!(vector->numbers = malloc(array->count * size + 1)))
        return PF_NO_MEMORY(error);
    if (pf_chunked_hint_use(array) == PF_HINTS_ALWAYS)
        pf_chunked_hint(array, 0, array->count);
    pf_chunk_reader *reader;
    pinfeed_status status = pf_chunk_reader_create(1, &reader, error);
    for (size_t first = 0; status == PINFEED_OK && first < array->count; first += step) {
        size_t count = PF_MIN(step, array->count - first);
        const void *view;
        status = pf_chunked_view(reader, 0, array, first, count, &view, error);
        if (status == PINFEED_OK)
            memcpy(vector->numbers + first * size, view, count * size);
    }
    pf_chunk_reader_destroy(reader);
    return status;
}
