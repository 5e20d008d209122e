/* The public calls through which a program adds a storage or a format, and what a format needs. */
#include "api/registry.h"
#include "base/dtype.h"
#include "base/sized.h"
#include "source/combine.h"
#include "source/stored.h"

#include <stdlib.h>

/* A program's format, behind the library's own interface. */
typedef struct added_format {
    pf_format format;
    pinfeed_format calls;
} added_format;

/* A mistake in a schema would otherwise fail every later open. */
static pinfeed_status check_schema(const pinfeed_option *options, size_t count,
                                   pinfeed_error *error) {
    pinfeed_settings *own, *all = NULL;
    PF_TRY(pinfeed_settings_create_for(options, count, &own, error));
    pinfeed_status status = pinfeed_settings_create(&all, error);
    for (size_t i = 0; i < count && status == PINFEED_OK; i++) {
        const pinfeed_option *option = pinfeed_settings_option(own, i);
        const pinfeed_option *namesake = pinfeed_settings_find(all, option->name);
        if (namesake && namesake->type != option->type)
            status = PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                             "there is an option '%s' already, of another type; rename yours",
                             option->name);
        else if (option->required)
            status = PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                             "the option '%s' cannot be required of every input; check for it "
                             "when yours is opened",
                             option->name);
    }
    pinfeed_settings_destroy(own);
    pinfeed_settings_destroy(all);
    return status;
}

pinfeed_status pinfeed_storage_register(const pinfeed_storage *storage, pinfeed_error *error) {
    pinfeed_storage calls;
    PF_TRY(pf_sized_import(&calls, sizeof calls, storage, "pinfeed_storage", error));
    if (!calls.scheme || !*calls.scheme || strpbrk(calls.scheme, ":/=") || !calls.stat ||
        !calls.open)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "a storage needs stat(), open() and a scheme such as \"s3\"");
    PF_TRY(check_schema(calls.options, calls.option_count, error));
    pinfeed_storage *kept = pf_duplicate(&calls, 1, sizeof calls);
    pinfeed_status status = kept ? pf_add_storage(kept, error) : PF_NO_MEMORY(error);
    if (status != PINFEED_OK)
        free(kept);
    return status;
}

static pinfeed_input public_input(const pf_input *input) {
    return (pinfeed_input){input->field, input->path, input->member,
                           input->file,  input->head, input->head_size};
}

static bool recognises(const pf_input *input) {
    const pinfeed_format *calls = &((const added_format *)input->format)->calls;
    pinfeed_input given = public_input(input);
    return calls->recognises(calls->user, &given);
}

static pinfeed_status open_input(const pf_input *input, size_t count, pf_open_context *context,
                                 pinfeed_source **out, pinfeed_error *error) {
    (void)count;
    const pinfeed_format *calls = &((const added_format *)input->format)->calls;
    pinfeed_input given = public_input(input);
    pinfeed_source *source = NULL;
    pinfeed_status status = pf_callback_status(
        calls->open(calls->user, &given, context->settings, &source, pf_cleared(error)), error);
    if (status == PINFEED_OK &&
        (!source || source->length == PINFEED_LENGTH_UNKNOWN || source->references != 1)) {
        pinfeed_source_release(source);
        status = PF_FAIL(error, PINFEED_ERROR_USAGE,
                         "the format %s must give a new source that has a length", calls->name);
    }
    if (status != PINFEED_OK) {
        pf_error_prefix(error, "%s", input->path);
        return status;
    }
    source->format = calls->name;
    *out = source;
    return PINFEED_OK;
}

pinfeed_status pinfeed_format_register(const pinfeed_format *format, pinfeed_error *error) {
    added_format added;
    const pinfeed_format *calls = &added.calls;
    PF_TRY(pf_sized_import(&added.calls, sizeof added.calls, format, "pinfeed_format", error));
    if (!calls->name || !*calls->name || !calls->recognises || !calls->open)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "a format needs a name, recognises() and open()");
    PF_TRY(check_schema(calls->options, calls->option_count, error));
    added.format = (pf_format){.name = calls->name,
                               .options = calls->options,
                               .option_count = calls->option_count,
                               .recognises = recognises,
                               .open = open_input};
    added_format *kept = pf_duplicate(&added, 1, sizeof added);
    pinfeed_status status = kept ? pf_add_format(&kept->format, error) : PF_NO_MEMORY(error);
    if (status != PINFEED_OK)
        free(kept);
    return status;
}

pinfeed_file *pinfeed_file_retain(pinfeed_file *file) {
    return pf_file_retain(file);
}

void pinfeed_file_release(pinfeed_file *file) {
    pf_file_release(file);
}

uint64_t pinfeed_file_size(const pinfeed_file *file) {
    return file ? pf_file_size(file) : 0;
}

pinfeed_status pinfeed_file_read(pinfeed_file *file, uint64_t offset, void *bytes, size_t size,
                                 pinfeed_error *error) {
    if (!file || (size && !bytes))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the file or the room for its bytes is NULL");
    PF_TRY(pf_file_read(file, offset, bytes, size, error));
    return pf_file_check_whole(file, error);
}

pinfeed_status pinfeed_source_from_file(pinfeed_file *file, const pinfeed_file_array *array,
                                        pinfeed_source **out, pinfeed_error *error) {
    PF_TRY(pf_clear_source_output(out, error));
    pinfeed_file_array given;
    PF_TRY(pf_sized_import(&given, sizeof given, array, "pinfeed_file_array", error));
    if (!file || !pinfeed_dtype_size(given.dtype) || given.ndim < 1 ||
        given.ndim > PINFEED_MAX_DIMS)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "an array needs a file, a dtype and from 1 to %d axes", PINFEED_MAX_DIMS);
    pf_stored stored = {file, given.offset, given.dtype, given.big_endian, .ndim = given.ndim};
    memcpy(stored.shape, given.shape, sizeof stored.shape);
    size_t bytes, row_bytes, span = 0;
    bool fits = pf_stored_pack(&stored, false, &bytes) && given.row_stride <= INT64_MAX;
    row_bytes = (size_t)stored.strides[0];
    if (given.row_stride)
        stored.strides[0] = (int64_t)given.row_stride;
    if (fits && bytes)
        fits = pf_multiply((size_t)stored.strides[0], (size_t)stored.shape[0] - 1, &span) &&
               pf_add(span, row_bytes, &span);
    if (!fits)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "no file can hold an array of the shape %s",
                       pf_shape_text(stored.shape, stored.ndim).text);
    PF_TRY(pf_file_check_range(file, given.offset, span, error));
    return pf_dense_create(&stored, &(pf_dense_options){.name = given.name, .format = "array"}, out,
                           error);
}
