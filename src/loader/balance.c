#include "loader/balance.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/util.h"
#include "source/fields.h"

#include <stdlib.h>

enum { RUN = 256 };

typedef struct label_sink {
    pf_sink sink;
    pinfeed_dtype dtype;
    int64_t labels[RUN]; /* of the run that is being read */
    int64_t open_row;
} label_sink;

static void put(pf_sink *sink, uint32_t row, const void *bytes) {
    label_sink *self = (label_sink *)sink;
    self->labels[row] = pf_load_integer(bytes, self->dtype, 0);
}

static void gather(pf_sink *sink, const void *base, size_t stride, const pf_sample *samples,
                   size_t count) {
    for (size_t i = 0; i < count; i++)
        put(sink, samples[i].row, (const char *)base + (size_t)samples[i].index * stride);
}

static void *open_row(pf_sink *sink, uint32_t row, uint32_t height, uint32_t width) {
    (void)row, (void)height, (void)width;
    return &((label_sink *)sink)->open_row;
}

static void close_row(pf_sink *sink, uint32_t row) {
    put(sink, row, &((label_sink *)sink)->open_row);
}

static void ignore_skip(pf_read_context *context, uint32_t row, const pinfeed_error *reason) {
    (void)context, (void)row, (void)reason;
}

static pinfeed_status read_labels(const pf_order *order, pinfeed_source *source, size_t field,
                                  pinfeed_error *error) {
    pf_sink **sinks = calloc(source->field_count, sizeof *sinks);
    if (!sinks)
        return PF_NO_MEMORY(error);
    label_sink sink = {{put, gather, open_row, .close = close_row},
                       .dtype = source->fields[field].dtype};
    sinks[field] = &sink.sink;
    atomic_bool never = false;
    pf_budget nothing = {0};
    pf_read_context context = {.stop = &never, .budget = &nothing, .skip = ignore_skip};
    void *reader;
    pinfeed_status status = pf_source_create_reader(source, &reader, error);
    for (uint64_t first = 0; status == PINFEED_OK && first < order->members; first += RUN) {
        pf_sample samples[RUN];
        size_t count = PF_MIN(order->members - first, RUN);
        for (uint32_t row = 0; row < count; row++)
            samples[row] = (pf_sample){pf_order_member(order, first + row), .row = row};
        status =
            pf_source_read(source, reader, &(pf_request){samples, count, sinks, &context}, error);
        for (size_t row = 0; status == PINFEED_OK && row < count; row++)
            status = pf_weights_add_label(order->weights, sink.labels[row], error);
    }
    pf_source_destroy_reader(source, reader);
    free(sinks);
    return status;
}

pinfeed_status pf_balance_weights(const pf_order *order, pinfeed_source *source, const char *name,
                                  pinfeed_error *error) {
    size_t index;
    PF_TRY(pf_find_field(source, name, &index, error));
    const pinfeed_field *field = &source->fields[index];
    size_t row_bytes;
    if (field->kind != PINFEED_FIELD_DENSE ||
        !(pf_dtype_is_integer(field->dtype) || field->dtype == PINFEED_BOOL) ||
        !pf_shape_bytes(field->dtype, field->shape, field->ndim, &row_bytes) ||
        row_bytes != pinfeed_dtype_size(field->dtype))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "cannot balance \"%s\", whose rows are %s %s; name a field with one integer "
                       "for each sample",
                       name, pinfeed_dtype_name(field->dtype),
                       pf_shape_text(field->shape, field->ndim).text);
    PF_TRY(read_labels(order, source, index, error));
    pf_weights_balance(order->weights, field->class_count > 0);
    return PINFEED_OK;
}
