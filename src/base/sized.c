#include "base/sized.h"

#include "base/error.h"
#include "base/util.h"

#include <string.h>

enum { LARGEST_STRUCT = 65536 };

static pinfeed_status read_size(const void *given, const char *what, size_t *size,
                                pinfeed_error *error) {
    *size = *(const uint32_t *)given;
    if (*size < 2 * sizeof(uint32_t) || *size > LARGEST_STRUCT)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s.struct_size is %zu; set it to sizeof(%s)",
                       what, *size, what);
    return PINFEED_OK;
}

pinfeed_status pf_sized_import(void *local, size_t local_size, const void *given, const char *what,
                               pinfeed_error *error) {
    memset(local, 0, local_size);
    if (given) {
        size_t size;
        PF_TRY(read_size(given, what, &size, error));
        for (size_t at = local_size; at < size; at++)
            if (((const uint8_t *)given)[at])
                return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                               "%s sets an option that pinfeed %s does not have; upgrade pinfeed",
                               what, pinfeed_version());
        memcpy(local, given, PF_MIN(size, local_size));
    }
    *(uint32_t *)local = (uint32_t)local_size;
    return PINFEED_OK;
}

pinfeed_status pf_sized_export(void *given, const void *local, size_t local_size, const char *what,
                               pinfeed_error *error) {
    if (!given)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the %s to fill is NULL", what);
    size_t size;
    PF_TRY(read_size(given, what, &size, error));
    memset(given, 0, size);
    memcpy(given, local, PF_MIN(size, local_size));
    *(uint32_t *)given = (uint32_t)size;
    return PINFEED_OK;
}

const void *pf_sized_at(const void *array, size_t index) {
    return (const char *)array + index * *(const uint32_t *)array;
}
