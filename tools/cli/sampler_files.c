#include "sampler_files.h"

#include "elements.h"
#include "failure.h"

#include <inttypes.h>
#include <math.h>

/* A double holds every index that a dataset can have, so one reader serves both options. */
typedef struct vector {
    pinfeed_dtype dtype;
    double *values;
    size_t count;
} vector;

static pinfeed_status drain(pinfeed_source *source, vector *out, pinfeed_error *error) {
    pinfeed_loader *loader;
    pinfeed_status status = pinfeed_loader_create(
        source,
        PINFEED_LOADER_OPTIONS(.batch_size = 1 << 16, .device = "host", .bind = PINFEED_OFF,
                               .workers = PINFEED_WORKERS_NONE),
        &loader, error);
    pinfeed_batch *batch;
    while (status == PINFEED_OK &&
           (status = pinfeed_loader_next(loader, &batch, error)) == PINFEED_OK) {
        const pinfeed_tensor *tensor = pinfeed_batch_field(batch, 0);
        const char *data = (const char *)tensor->handle + tensor->offset;
        for (size_t row = 0; row < (size_t)tensor->shape[0]; row++)
            out->values[out->count++] = element_value(data, tensor->dtype, row);
        pinfeed_batch_release(batch);
    }
    pinfeed_loader_destroy(loader);
    return status == PINFEED_END ? PINFEED_OK : status;
}

static int read_source(const char *option, const char *input, pinfeed_source *source, vector *out) {
    const pinfeed_field *field = pinfeed_source_field(source, 0);
    int64_t length = pinfeed_source_length(source);
    if (pinfeed_source_field_count(source) != 1 || field->ndim != 0 || !dtype_is_real(field->dtype))
        return fail_run("%s: %s must hold one array of real numbers with one axis", option, input);
    if (length <= 0)
        return fail_run("%s: %s is empty", option, input);
    out->dtype = field->dtype;
    out->values = calloc((size_t)length, sizeof *out->values);
    if (!out->values)
        return fail_memory();
    pinfeed_error error;
    return drain(source, out, &error) == PINFEED_OK ? 0 : fail_run("%s: %s", option, error.message);
}

static int read_vector(const char *option, const char *input, vector *out) {
    pinfeed_error error;
    pinfeed_source *source;
    if (pinfeed_source_open(input, NULL, &source, &error) != PINFEED_OK)
        return fail_run("%s: %s", option, error.message);
    int status = read_source(option, input, source, out);
    pinfeed_source_release(source);
    return status;
}

/* Checks indices, or turns a mask into them. */
static int choose(const char *input, vector *from, int64_t samples) {
    bool is_mask = from->dtype == PINFEED_BOOL;
    if (!is_mask && !dtype_is_integer(from->dtype))
        return fail_run("--subset: %s holds %s; save integer indices or a boolean mask", input,
                        pinfeed_dtype_name(from->dtype));
    if (is_mask && from->count != (size_t)samples)
        return fail_run("--subset: the mask in %s has %zu entries, and the data %" PRId64
                        " samples; give one for each",
                        input, from->count, samples);
    size_t count = 0;
    for (size_t i = 0; i < from->count; i++) {
        double value = from->values[i];
        if (!is_mask && (value < 0 || value >= (double)samples))
            return fail_run("--subset: entry %zu of %s is %.0f, outside the data's %" PRId64
                            " samples, which count from 0",
                            i, input, value, samples);
        if (!is_mask || value != 0)
            from->values[count++] = is_mask ? (double)i : value;
    }
    from->count = count;
    return count ? 0 : fail_run("--subset: the mask in %s chooses no sample", input);
}

static int check_weights(const char *input, const vector *from, int64_t samples) {
    if (from->count != (size_t)samples)
        return fail_run("--weights: %s has %zu entries, and the data %" PRId64
                        " samples; give one for each",
                        input, from->count, samples);
    bool any = false;
    for (size_t i = 0; i < from->count; i++) {
        if (!isfinite(from->values[i]) || from->values[i] < 0)
            return fail_run("--weights: entry %zu of %s is %g; weights must be finite and not "
                            "negative",
                            i, input, from->values[i]);
        any |= from->values[i] > 0;
    }
    return any ? 0 : fail_run("--weights: every weight in %s is zero; nothing can be drawn", input);
}

static int store(pinfeed_settings *settings, const char *name, const vector *from) {
    pinfeed_error error;
    return checked(pinfeed_settings_set_numbers(settings, name, from->values, from->count, &error),
                   &error);
}

int read_subset(const char *input, int64_t samples, pinfeed_settings *settings) {
    vector from = {0};
    int status = read_vector("--subset", input, &from);
    if (status == 0)
        status = choose(input, &from, samples);
    if (status == 0)
        status = store(settings, "subset", &from);
    free(from.values);
    return status;
}

int read_weights(const char *input, int64_t samples, pinfeed_settings *settings) {
    vector from = {0};
    int status = read_vector("--weights", input, &from);
    if (status == 0)
        status = check_weights(input, &from, samples);
    if (status == 0)
        status = store(settings, "weights", &from);
    free(from.values);
    return status;
}
