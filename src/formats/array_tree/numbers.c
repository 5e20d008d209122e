#include "formats/array_tree/numbers.h"

#include "base/dtype.h"
#include "base/util.h"

#include <string.h>

static bool is_signed(pinfeed_dtype integer) {
    return (integer - PINFEED_INT8) % 2 == 0;
}

static bool fits_float32(pinfeed_dtype dtype) {
    return dtype == PINFEED_FLOAT32 || pinfeed_dtype_size(dtype) <= 2;
}

pinfeed_dtype pf_common_dtype(pinfeed_dtype a, pinfeed_dtype b) {
    if (a == b)
        return a;
    if (pf_dtype_is_complex(a) || pf_dtype_is_complex(b))
        return PINFEED_DTYPE_AUTO;
    /* Integers are numbered by size, each signed one just before the unsigned one. */
    pinfeed_dtype low = PF_MIN(a, b), high = PF_MAX(a, b);
    if (!pf_dtype_is_integer(high))
        return fits_float32(a) && fits_float32(b) ? PINFEED_FLOAT32 : PINFEED_FLOAT64;
    if (low == PINFEED_BOOL || is_signed(high) || !is_signed(low))
        return high;
    return high == PINFEED_UINT64 ? PINFEED_FLOAT64 : (pinfeed_dtype)(high + 1);
}

void pf_widen_numbers(const void *from, pinfeed_dtype from_dtype, size_t count, void *to,
                      pinfeed_dtype to_dtype) {
    size_t size = pinfeed_dtype_size(to_dtype);
    if (from_dtype == to_dtype) {
        memcpy(to, from, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        union {
            int64_t integer;
            float single;
            double wide;
        } value;
        if (to_dtype == PINFEED_FLOAT32)
            value.single = (float)pf_load_real(from, from_dtype, i);
        else if (to_dtype == PINFEED_FLOAT64)
            value.wide = pf_load_real(from, from_dtype, i);
        else
            value.integer = pf_load_integer(from, from_dtype, i);
        memcpy((char *)to + i * size, &value, size);
    }
}
