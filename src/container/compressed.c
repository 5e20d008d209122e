#include "container/compressed.h"

#include "base/error.h"
#include "base/progress.h"
#include "base/util.h"

#include <stdlib.h>

/* How much may follow the content that a header describes; and come before it, as gzip's own. */
enum { TRAILING_ALLOWANCE = 1 << 20, LEADING_ALLOWANCE = 256 << 10 };
/* Inflating this much takes a tenth of a second or so. */
enum { SLOW_BYTES = 64 << 20 };

static pinfeed_status explain(pinfeed_status status, const char *name, pinfeed_error *error) {
    if (status == PINFEED_ERROR_MEMORY)
        return PF_NO_MEMORY(error);
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is damaged or truncated: its compressed data is invalid or fails its "
                   "checksum; copy or write it again",
                   name);
}

static pinfeed_status over_budget(const char *name, uint64_t size, uint64_t left,
                                  pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                   "%s takes at least %s once inflated, but the memory budget has %s left; store "
                   "it uncompressed, so that it is read in place, or raise `memory_budget`",
                   name, pf_size_text(size).text, pf_size_text(left).text);
}

pinfeed_status pf_file_peek(pf_file *file, pf_wrapper wrapper, uint8_t *head, size_t *size,
                            pinfeed_error *error) {
    pf_deflated data = {wrapper, .size = PF_MIN(pf_file_size(file), 4 * *size + LEADING_ALLOWANCE)};
    void *copy;
    PF_TRY(pf_file_view(file, 0, data.size, &data.bytes, &copy, error));
    pinfeed_status status = pf_inflate_start(data, head, size);
    free(copy);
    return status < 0 ? explain(status, pf_file_path(file), error) : PINFEED_OK;
}

static pinfeed_status inflate_data(pf_deflated data, const char *name, uint64_t expected,
                                   uint64_t budget, pf_bytes *out, pinfeed_error *error) {
    uint64_t claim = expected || data.wrapper != PF_GZIP ? expected : pf_gzip_claim(data);
    uint64_t limit = expected ? PF_MIN(expected + TRAILING_ALLOWANCE, budget) : budget;
    if (claim > budget)
        return over_budget(name, claim, budget, error);
    pf_inflater *inflater = NULL;
    pinfeed_status status = pf_inflate_unsized(&inflater, data, claim, limit, out);
    pf_inflater_destroy(inflater);
    if (status != PINFEED_END)
        return status == PINFEED_OK ? status : explain(status, name, error);
    if (!expected)
        return over_budget(name, budget + 1, budget, error);
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is damaged: it inflates to more than the %s that its header describes; "
                   "write it again",
                   name, pf_size_text(expected).text);
}

pinfeed_status pf_file_inflate(pf_file *file, pf_wrapper wrapper, uint64_t expected,
                               uint64_t *budget_left, pf_file **out, pinfeed_error *error) {
    *out = NULL;
    const char *name = pf_file_path(file);
    pf_deflated data = {wrapper, .size = pf_file_size(file)};
    if (expected / PF_DEFLATE_BEST_RATIO > data.size)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is damaged or truncated: it is too short to hold the %s that its header "
                       "claims; copy or write it again",
                       name, pf_size_text(expected).text);
    /* Data that deflate cannot shrink grows a little, and may still fit. */
    if (data.size - data.size / 64 > PF_MAX(*budget_left, PF_MIB))
        return over_budget(name, PF_MAX(expected, data.size), *budget_left, error);
    PF_TRY(PF_MAX(data.size, expected) >= SLOW_BYTES ? pf_progress_announce("inflating", error)
                                                     : pf_progress_check(error));
    void *copy;
    PF_TRY(pf_file_view(file, 0, data.size, &data.bytes, &copy, error));
    pf_bytes bytes = {0};
    pinfeed_status status = inflate_data(data, name, expected, *budget_left, &bytes, error);
    free(copy);
    if (status != PINFEED_OK) {
        free(bytes.data);
        return status;
    }
    void *fitted = realloc(bytes.data, PF_MAX(bytes.size, 1));
    PF_TRY(pf_file_from_memory(name, fitted ? fitted : bytes.data, bytes.size, out, error));
    *budget_left -= bytes.size;
    return PINFEED_OK;
}
