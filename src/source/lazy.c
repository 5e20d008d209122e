/* An array that a program's functions read on demand. To saved state, it is the same as that array
 * in memory. */
#include "base/dtype.h"
#include "base/random.h"
#include "base/sized.h"
#include "base/util.h"
#include "source/combine.h"
#include "source/fields.h"
#include "source/stored.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ROWS_AT_ONCE = 1024, MOST_BYTES_AT_ONCE = 1 << 20 };
/* Each hashed element may cost a chunk. So an array that is unlikely ever to be in memory has few.
 * Saved state depends on both. */
#define LARGEST_FULLY_HASHED ((uint64_t)64 << 30)
enum { FEW_ELEMENTS = 16 };

typedef struct lazy_source {
    pf_combined combined; /* its one part, if any, is read in place of the program's function */
    pinfeed_lazy_array array;
    pinfeed_field field;
    char name[];
} lazy_source;

static pinfeed_status call_read(const lazy_source *self, const pf_sample *samples, size_t count,
                                const pf_section *section, void *out, pinfeed_error *error) {
    int64_t rows[MOST_ROWS_AT_ONCE];
    rows[0] = samples->index;
    for (size_t i = 1; i < count; i++)
        rows[i] = samples[i].index;
    pinfeed_status status = self->array.read(self->array.user, rows, count, section->start,
                                             section->size, out, pf_cleared(error));
    if ((status = pf_callback_status(status, error)) != PINFEED_OK)
        pf_error_prefix(error, "array '%s': %s %" PRId64, self->name,
                        count > 1 ? "the samples read with" : "sample", samples->index);
    return status;
}

static pinfeed_status read_by_calling(pinfeed_source *source, void *reader,
                                      const pf_request *request, pinfeed_error *error) {
    const lazy_source *self = (const lazy_source *)source;
    pf_sink *sink = request->sinks[0];
    size_t row_bytes = pf_field_bytes(&self->field);
    size_t most = pf_clamp(MOST_BYTES_AT_ONCE / row_bytes, 1, MOST_ROWS_AT_ONCE);
    pf_section section = pf_whole_section(self->field.shape, self->field.ndim);
    for (size_t done = 0, count; sink && done < request->count; done += count) {
        PF_TRY(pf_check_stop(request->context, error));
        const pf_sample *samples = request->samples + done;
        count = sink->open_section ? 1 : PF_MIN(request->count - done, most);
        if (count == 1) {
            void *to = sink->open_section ? sink->open_section(sink, samples->row, &section)
                                          : sink->open(sink, samples->row, 0, 0);
            PF_TRY(call_read(self, samples, 1, &section, to, error));
            sink->close(sink, samples->row);
            continue;
        }
        uint8_t *rows = pf_combined_scratch(reader, most * row_bytes);
        if (!rows)
            return PF_NO_MEMORY(error);
        PF_TRY(call_read(self, samples, count, &section, rows, error));
        for (size_t i = 0; i < count; i++)
            sink->put(sink, samples[i].row, rows + i * row_bytes);
    }
    return PINFEED_OK;
}

static pinfeed_status read_rows(pinfeed_source *source, void *reader, const pf_request *request,
                                pinfeed_error *error) {
    const pf_combined *self = (const pf_combined *)source;
    return self->part_count ? pf_combined_read(self, reader, 0, request, error)
                            : read_by_calling(source, reader, request, error);
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    const pf_combined *self = (const pf_combined *)source;
    if (self->part_count)
        pf_combined_hint(self, reader, 0, samples, count);
}

static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    const lazy_source *self = (const lazy_source *)source;
    size_t size = pinfeed_dtype_size(self->field.dtype);
    uint64_t bytes = (uint64_t)source->length * pf_field_bytes(&self->field), content = 0;
    size_t count = bytes > LARGEST_FULLY_HASHED ? FEW_ELEMENTS : pf_hashed_count(bytes / size);
    int64_t *places = malloc(count * (sizeof *places + size) + 1);
    if (!places)
        return PF_NO_MEMORY(error);
    uint8_t *values = (uint8_t *)(places + count);
    for (size_t i = 0; i < count; i++)
        places[i] = (int64_t)pf_hashed_element(bytes / size, i);
    pinfeed_status status =
        count ? self->array.pick(self->array.user, places, count, values, pf_cleared(error))
              : PINFEED_OK;
    status = pf_callback_status(status, error);
    for (size_t i = 0; status == PINFEED_OK && i < count; i++)
        content = pf_hash_bytes(content, values + i * size, size);
    free(places);
    *hash = pf_hash_dense(*hash, content, source);
    return status;
}

static const pf_source_ops lazy_ops = {.destroy = pf_combined_destroy,
                                       .clear_reader = pf_combined_clear_reader,
                                       .read = read_rows,
                                       .hint = hint,
                                       .fingerprint = fingerprint,
                                       .held_bytes = pf_combined_held_bytes,
                                       .reads_sections = true};

static const char *problem_of(const pinfeed_lazy_array *array) {
    size_t bytes;
    if (array->reserved)
        return "must leave `reserved` zero";
    if (!array->pick || !(array->read || array->source))
        return "needs `pick`, and `read` or `source`";
    if (!pinfeed_dtype_size(array->dtype))
        return "has no valid dtype; set one";
    if (array->ndim < 1 || array->ndim > PINFEED_MAX_DIMS)
        return "needs from 1 to 16 axes, the first for the samples";
    if (!pf_shape_bytes(array->dtype, array->shape, array->ndim, &bytes) ||
        !pf_shape_bytes(array->dtype, array->shape + 1, array->ndim - 1, &bytes) || !bytes)
        return "has an impossible shape, or empty samples; give each at least one value";
    const pinfeed_source *source = array->source;
    if (source &&
        (source->field_count != 1 || source->length != array->shape[0] ||
         source->fields->kind != PINFEED_FIELD_DENSE || source->fields->dtype != array->dtype ||
         source->fields->ndim != array->ndim - 1 ||
         memcmp(source->fields->shape, array->shape + 1,
                source->fields->ndim * sizeof *array->shape) != 0))
        return "has a `source` that is not one dense field of its type and shape";
    return NULL;
}

static lazy_source *create(const pinfeed_lazy_array *array) {
    size_t size = sizeof(lazy_source) + strlen(array->name) + 1;
    if (array->source)
        return pf_combined_create(size, &lazy_ops, &array->source, 1);
    lazy_source *self = calloc(1, size);
    if (self) {
        pf_source_init(&self->combined.base, &lazy_ops, "callback");
        self->combined.base.reader_bytes = sizeof(pf_combined_reader);
        self->combined.base.traits.side_effects = true;
    }
    return self;
}

pinfeed_status pinfeed_source_from_lazy_array(const pinfeed_lazy_array *sized, pinfeed_source **out,
                                              pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    pinfeed_lazy_array array;
    PF_TRY(pf_sized_import(&array, sizeof array, sized, "pinfeed_lazy_array", error));
    PF_TRY(pf_check_field_name(array.name, error));
    const char *problem = problem_of(&array);
    if (problem)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "array '%s' %s", array.name, problem);
    if (array.source)
        PF_TRY(pf_combined_check(&array.source, 1, "read as an array", error));
    lazy_source *self = create(&array);
    if (!self)
        return PF_NO_MEMORY(error);
    self->array = array;
    memcpy(self->name, array.name, strlen(array.name));
    self->field = PINFEED_FIELD(.name = self->name, .dtype = array.dtype, .ndim = array.ndim - 1);
    memcpy(self->field.shape, array.shape + 1, self->field.ndim * sizeof *array.shape);
    *out = &self->combined.base;
    (*out)->length = array.shape[0];
    (*out)->fields = &self->field;
    (*out)->field_count = 1;
    return PINFEED_OK;
}
