#include "container/zarr/element.h"

#include "base/dtype.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_STRING_BYTES PF_MIB

/* Version 3's name, and NumPy's after its byte order, which version 2 uses. */
static const struct {
    const char *name, *code;
    pinfeed_dtype dtype;
} numbers[] = {{"bool", "b1", PINFEED_BOOL},
               {"int8", "i1", PINFEED_INT8},
               {"uint8", "u1", PINFEED_UINT8},
               {"int16", "i2", PINFEED_INT16},
               {"uint16", "u2", PINFEED_UINT16},
               {"int32", "i4", PINFEED_INT32},
               {"uint32", "u4", PINFEED_UINT32},
               {"int64", "i8", PINFEED_INT64},
               {"uint64", "u8", PINFEED_UINT64},
               {"float16", "f2", PINFEED_FLOAT16},
               {"bfloat16", "bfloat16", PINFEED_BFLOAT16},
               {"float32", "f4", PINFEED_FLOAT32},
               {"float64", "f8", PINFEED_FLOAT64},
               {"complex64", "c8", PINFEED_COMPLEX64},
               {"complex128", "c16", PINFEED_COMPLEX128}};

static bool set_string(pf_zarr_element *element, pf_zarr_kind kind, __int128_t size) {
    element->kind = kind;
    element->size = (uint32_t)size;
    return size > 0 && size <= MOST_STRING_BYTES && (kind != PF_ZARR_UTF32 || size % 4 == 0);
}

static bool parse_name(const char *name, pf_json settings, pf_zarr_element *element) {
    const char *code = name + (*name && strchr("<>|", *name));
    element->big_endian = *name == '>';
    for (size_t i = 0; i < PF_COUNT(numbers); i++)
        if (!strcmp(name, numbers[i].name) || !strcmp(code, numbers[i].code)) {
            element->dtype = numbers[i].dtype;
            element->size = (uint32_t)pinfeed_dtype_size(element->dtype);
            element->big_endian &= element->size > 1;
            return true;
        }
    if (!strcmp(name, "string") || !strcmp(name, "bytes") ||
        !strcmp(name, "variable_length_bytes") || !strcmp(code, "O"))
        return set_string(element, PF_ZARR_VARYING, sizeof(uint32_t));
    __int128_t size = 0;
    if (code > name && (*code == 'S' || *code == 'U'))
        return pf_json_integer((pf_json){code + 1, code + strlen(code)}, &size) &&
               (*code == 'S' ? set_string(element, PF_ZARR_BYTES, size)
                             : set_string(element, PF_ZARR_UTF32, size * 4));
    if (!pf_json_integer(pf_json_get(settings, "length_bytes"), &size))
        return false;
    return !strcmp(name, "null_terminated_bytes")
               ? set_string(element, PF_ZARR_BYTES, size)
               : !strcmp(name, "fixed_length_utf32") && set_string(element, PF_ZARR_UTF32, size);
}

pinfeed_status pf_zarr_parse_element(pf_json type, pf_zarr_element *element, pinfeed_error *error) {
    *element = (pf_zarr_element){0};
    pf_json name = pf_json_kind(type) == '{' ? pf_json_get(type, "name") : type;
    if (parse_name(pf_json_text(name).text, pf_json_get(type, "configuration"), element))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "its data type is %s, and pinfeed reads only numbers and strings",
                   pf_json_text(name).text);
}

static bool parse_integer(pf_json value, pinfeed_dtype dtype, size_t size, uint8_t *fill) {
    __int128_t number = pf_json_is(value, "true");
    double real;
    if (!number && !pf_json_is(value, "false") && !pf_json_integer(value, &number)) {
        if (!pf_json_real(value, &real) || !(fabs(real) < 0x1p64) || real != floor(real))
            return false;
        number = (__int128_t)real;
    }
    __int128_t span = dtype == PINFEED_BOOL ? 2 : (__int128_t)1 << 8 * size;
    __int128_t least = pf_dtype_is_signed(dtype) ? -span / 2 : 0;
    memcpy(fill, &number, size);
    return number >= least && number < least + span;
}

static bool parse_real(pf_json value, pinfeed_dtype dtype, uint8_t *fill) {
    size_t size = pinfeed_dtype_size(dtype);
    pf_json_excerpt text = pf_json_text(value);
    if (!strncmp(text.text, "0x", 2)) {
        uint64_t bits = strtoull(text.text, NULL, 16);
        memcpy(fill, &bits, size);
        return strlen(text.text) == 2 + 2 * size &&
               strspn(text.text + 2, "0123456789abcdefABCDEF") == 2 * size;
    }
    double real;
    if (!pf_json_real(value, &real))
        return false;
    if (dtype == PINFEED_FLOAT64)
        memcpy(fill, &real, size);
    else
        pf_encode_real(real, dtype, fill); /* too large a value is infinite, as in NumPy */
    return true;
}

static bool parse_complex(pf_json value, size_t half, uint8_t *fill) {
    pinfeed_dtype part = half == sizeof(float) ? PINFEED_FLOAT32 : PINFEED_FLOAT64;
    pf_json item = {0};
    if (pf_json_kind(value) != '[')
        return parse_real(value, part, fill);
    return pf_json_step(value, NULL, &item) && parse_real(item, part, fill) &&
           pf_json_step(value, NULL, &item) && parse_real(item, part, fill + half);
}

pinfeed_status pf_zarr_parse_fill(pf_json value, const pf_zarr_element *element, uint8_t *fill,
                                  pinfeed_error *error) {
    pinfeed_dtype dtype = element->dtype;
    memset(fill, 0, element->size);
    bool is_valid = pf_json_is_nothing(value) ||
                    (pf_dtype_is_complex(dtype) ? parse_complex(value, element->size / 2, fill)
                     : dtype == PINFEED_BOOL || pf_dtype_is_integer(dtype)
                         ? parse_integer(value, dtype, element->size, fill)
                         : parse_real(value, dtype, fill));
    if (!is_valid)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its fill_value, %s, is no value of %s",
                       pf_json_text(value).text, pinfeed_dtype_name(dtype));
    if (element->big_endian)
        pf_swap_bytes(fill, fill, dtype, element->size);
    return PINFEED_OK;
}
