/* A mixture: its sources end to end, joined with the field that says which each sample is from.
 * It only carries the weights. The loader's order draws by them, since that has the seed. */
#include "source/combine.h"

#include "base/random.h"
#include "order/mixture.h"
#include "source/fields.h"

#include <math.h>
#include <stdlib.h>

typedef struct source_numbers {
    pinfeed_source base;
    pinfeed_field field;
    pf_mix_parts parts;
} source_numbers;

static pinfeed_status read_numbers(pinfeed_source *source, void *reader, const pf_request *request,
                                   pinfeed_error *error) {
    (void)reader, (void)error;
    const pf_mix_parts *parts = &((const source_numbers *)source)->parts;
    pf_sink *sink = request->sinks[0];
    for (size_t i = 0; sink && i < request->count; i++) {
        int64_t part = 0;
        while (parts->starts[part + 1] <= request->samples[i].index)
            part++;
        sink->put(sink, request->samples[i].row, &part);
    }
    return PINFEED_OK;
}

/* The weights stay out, since a resume may change them. */
static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    (void)error;
    const pf_mix_parts *parts = &((const source_numbers *)source)->parts;
    *hash = pf_hash_bytes(*hash, parts->starts, (parts->count + 1) * sizeof *parts->starts);
    return PINFEED_OK;
}

static void destroy(pinfeed_source *source) {
    free(source);
}

static const pf_source_ops numbers_ops = {
    .destroy = destroy, .read = read_numbers, .fingerprint = fingerprint};

pinfeed_status pf_check_mix_weights(const double *weights, size_t count, pinfeed_error *error) {
    if (count > PINFEED_MIX_MAX_SOURCES)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "a mixture has at most %d sources, not %zu; give files that belong together "
                       "as one pattern",
                       PINFEED_MIX_MAX_SOURCES, count);
    double sum = 0;
    for (size_t i = 0; weights && i < count; i++) {
        if (!isfinite(sum += weights[i]) || weights[i] < 0)
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "the weight of source %zu is %g; it must be finite and not negative", i,
                           weights[i]);
    }
    return sum > 0 ? PINFEED_OK
                   : PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "a mixture needs a weight above zero");
}

static pinfeed_status add_numbers(pinfeed_source *whole, pinfeed_source *const *sources,
                                  const double *weights, size_t count, pinfeed_source **out,
                                  pinfeed_error *error) {
    if (pf_field_position(whole, "source") < whole->field_count)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the data has a field \"source\", which a mixture adds; rename yours, or "
                       "leave it out");
    source_numbers *self = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pf_source_init(&self->base, &numbers_ops, whole->format);
    self->field = PINFEED_FIELD(.name = "source", .dtype = PINFEED_INT64);
    self->base.fields = &self->field;
    self->base.field_count = 1;
    self->base.length = whole->length;
    self->parts.count = count;
    for (size_t i = 0; i < count; i++) {
        self->parts.weights[i] = weights[i];
        self->parts.starts[i + 1] = self->parts.starts[i] + sources[i]->length;
    }
    pinfeed_status status =
        pf_source_join((pinfeed_source *[]){whole, &self->base}, NULL, 2, out, error);
    if (status == PINFEED_OK)
        (*out)->traits.mixture = &self->parts;
    pinfeed_source_release(&self->base);
    return status;
}

pinfeed_status pf_source_mix(pinfeed_source *const *sources, const char *const *labels,
                             const double *weights, size_t count, pinfeed_source **out,
                             pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    PF_TRY(pf_combined_check(sources, count, "mixed", error));
    PF_TRY(pf_check_mix_weights(weights, count, error));
    for (size_t i = 0; i < count; i++)
        if (!sources[i]->length)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "source %zu of the mixture has no samples; leave it out", i);
    pinfeed_source *whole;
    pinfeed_status status = pf_source_concat(sources, labels, count, &whole, error);
    if (status != PINFEED_OK) {
        pf_error_prefix(error, "a mixture needs like fields");
        return status;
    }
    status = add_numbers(whole, sources, weights, count, out, error);
    pinfeed_source_release(whole);
    return status;
}

pinfeed_status pinfeed_source_mix(pinfeed_source *const *sources, const double *weights,
                                  size_t count, pinfeed_source **out, pinfeed_error *error) {
    return pf_source_mix(sources, NULL, weights, count, out, error);
}

size_t pinfeed_source_mixed_count(const pinfeed_source *source) {
    return source && source->traits.mixture ? source->traits.mixture->count : 0;
}
