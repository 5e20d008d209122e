#include "source/stored.h"

#include "base/dtype.h"
#include "base/util.h"

#include <string.h>

bool pf_stored_pack(pf_stored *array, bool fortran_order, size_t *bytes) {
    if (!pf_shape_bytes(array->dtype, array->shape, array->ndim, bytes))
        return false;
    int64_t stride = (int64_t)pinfeed_dtype_size(array->dtype);
    for (uint32_t i = 0; i < array->ndim; i++) {
        uint32_t axis = fortran_order ? i : array->ndim - 1 - i;
        array->strides[axis] = stride;
        stride *= PF_MAX(array->shape[axis], 1);
    }
    return true;
}

#define SWAP_EACH(bits)                                                                            \
    for (size_t at = 0; at < bytes; at += (bits) / 8) {                                            \
        uint##bits##_t number;                                                                     \
        memcpy(&number, (const char *)from + at, sizeof number);                                   \
        number = __builtin_bswap##bits(number);                                                    \
        memcpy((char *)to + at, &number, sizeof number);                                           \
    }

void pf_swap_bytes(void *to, const void *from, pinfeed_dtype dtype, size_t bytes) {
    switch (pinfeed_dtype_size(dtype) / (pf_dtype_is_complex(dtype) ? 2 : 1)) {
    case 2: SWAP_EACH(16) break;
    case 4: SWAP_EACH(32) break;
    case 8: SWAP_EACH(64) break;
    default: memmove(to, from, bytes);
    }
}
