/* Numbers that are stored in another type, as differences, or scaled: numcodecs' astype, delta,
 * quantize and fixedscaleoffset. The arithmetic is NumPy's. */
#include "base/dtype.h"
#include "base/util.h"
#include "codec/array_steps.h"
#include "codec/byte_codec.h"

#include <math.h>
#include <string.h>

PF_INLINE void sum_integers(const uint8_t *in, uint8_t *out, size_t count, size_t size) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t difference = 0;
        memcpy(&difference, in + i * size, size);
        sum += difference;
        memcpy(out + i * size, &sum, size);
    }
}

/* The usual delta filter, which needs no conversion. */
static bool try_plain_sums(const pf_conversion *c, const uint8_t *in, uint8_t *out, size_t count) {
    if (!c->sums || c->from != c->to || !pf_dtype_is_integer(c->to) || c->from_big_endian)
        return false;
    switch (pinfeed_dtype_size(c->to)) {
    case 1: sum_integers(in, out, count, 1); break;
    case 2: sum_integers(in, out, count, 2); break;
    case 4: sum_integers(in, out, count, 4); break;
    default: sum_integers(in, out, count, 8);
    }
    return true;
}

static double unscaled(const pf_conversion *c, double stored) {
    return !c->scales                   ? stored
           : c->from == PINFEED_FLOAT32 ? (float)stored / (float)c->scale + (float)c->offset
                                        : stored / c->scale + c->offset;
}

static void convert(const pf_conversion *c, const uint8_t *in, uint8_t *out, size_t count) {
    size_t in_size = pinfeed_dtype_size(c->from), out_size = pinfeed_dtype_size(c->to);
    bool is_exact = pf_dtype_is_integer(c->from) && pf_dtype_is_integer(c->to) && !c->scales;
    union {
        uint64_t integer;
        float single;
        double wide;
    } value = {0};
    for (size_t i = 0; i < count; i++) {
        uint8_t stored[sizeof value];
        memcpy(stored, in + i * in_size, in_size);
        if (c->from_big_endian)
            pf_swap_bytes(stored, stored, c->from, in_size);
        double real = unscaled(c, pf_load_real(stored, c->from, 0));
        bool adds = c->sums && i;
        if (is_exact)
            value.integer =
                (adds ? value.integer : 0) + (uint64_t)pf_load_integer(stored, c->from, 0);
        else if (c->to == PINFEED_FLOAT32)
            value.single = adds ? value.single + (float)real : (float)real;
        else if (c->to == PINFEED_FLOAT64)
            value.wide = adds ? value.wide + real : real;
        else
            value.integer = fabs(real) < 0x1p64 ? (uint64_t)(__int128_t)real : 0;
        memcpy(out + i * out_size, &value, out_size);
    }
}

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    const pf_conversion *c = job->details;
    size_t count = job->in_size / pinfeed_dtype_size(c->from);
    *size = count * pinfeed_dtype_size(c->to);
    if (job->in_size % pinfeed_dtype_size(c->from) || *size > job->capacity)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it has the wrong size");
    if (!try_plain_sums(c, job->in, job->out, count))
        convert(c, job->in, job->out, count);
    if (c->to_big_endian)
        pf_swap_bytes(job->out, job->out, c->to, *size);
    return PINFEED_OK;
}

const pf_byte_codec pf_convert_codec = {
    .name = "astype", .zarr_name = "astype", .best_ratio = 8, .decode = decode};
