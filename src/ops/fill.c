#include "ops/fill.h"

#include "base/dtype.h"
#include "base/util.h"

#include <math.h>
#include <string.h>

pf_fill pf_fill_argument(const pinfeed_settings *arguments, const char *name) {
    size_t count;
    const double *given = pinfeed_settings_numbers(arguments, name, &count);
    pf_fill fill = {0};
    for (size_t i = 0; count && i < PF_COUNT(fill.values); i++)
        fill.values[i] = (float)given[PF_MIN(i, count - 1)];
    return fill;
}

void pf_fill_pixel(const pf_fill *fill, pf_pixel_type type, void *pixel) {
    for (size_t channel = 0; channel < type.channels; channel++)
        pf_store_real(pixel, type.dtype, channel,
                      fill->values[PF_MIN(channel, PF_COUNT(fill->values) - 1)]);
}

typedef union element {
    float single;
    double real;
    int64_t whole; /* its first bytes are those of any narrower integer */
} element;

void pf_store_real(void *array, pinfeed_dtype dtype, size_t at, double value) {
    size_t bytes = pinfeed_dtype_size(dtype);
    element stored[2] = {{.whole = 0}, {.whole = 0}};
    if (dtype == PINFEED_FLOAT32) {
        stored->single = (float)value;
    } else if (dtype == PINFEED_FLOAT64) {
        stored->real = value;
    } else if (pf_dtype_is_integer(dtype)) {
        bool is_signed = pinfeed_dtype_name(dtype)[0] == 'i';
        double limit = ldexp(1, PF_MIN(8 * (int)bytes - is_signed, 53));
        stored->whole = llround(fmin(fmax(value, is_signed ? -limit : 0), limit - 1));
    }
    memcpy((char *)array + at * bytes, stored, bytes);
}
