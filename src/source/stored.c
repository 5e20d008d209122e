#include "source/stored.h"

#include "base/dtype.h"
#include "base/util.h"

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
