#include "formats/array.h"

#include "base/error.h"

pinfeed_status pf_array_open(const pf_stored *array, size_t bytes, const char *name,
                             const char *format, pf_open_context *context, pinfeed_source **out,
                             pinfeed_error *error) {
    PF_TRY(pf_file_check_range(array->file, array->offset, bytes, error));
    /* Reordering is a luxury, so it leaves half of the budget for the loader's ring. */
    uint64_t reserve = context->budget / 2;
    pf_dense_options options = {
        .name = name,
        .format = format,
        .reorder_limit = context->budget_left > reserve ? context->budget_left - reserve : 0};
    PF_TRY(pf_dense_create(array, &options, out, error));
    /* An inflated file has been paid for, and a reordered copy takes its place. */
    if (!pf_file_held_bytes(array->file))
        context->budget_left -= pf_source_held_bytes(*out);
    return PINFEED_OK;
}

pinfeed_status pf_array_open_file(const pf_input *input, pf_stored *array, size_t bytes,
                                  const char *format, pf_open_context *context,
                                  pinfeed_source **out, pinfeed_error *error) {
    if (input->member)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is a single array and has no members; leave out ':%s'", input->path,
                       input->member);
    array->file = input->file;
    return pf_array_open(array, bytes, input->field ? input->field : "x", format, context, out,
                         error);
}
