/* Types and rounding are xarray's. Like it, this heeds no valid_range. */
#include "formats/array_tree/cf.h"

#include "base/dtype.h"
#include "base/util.h"
#include "formats/array_tree/numbers.h"

#include <math.h>
#include <string.h>

/* What netCDF reads where a real was never written, unless _FillValue is set. */
#define DEFAULT_FILL 9.9692099683868690e+36
#define BARE_DIMENSION "This is a netCDF dimension but not a netCDF variable"

enum { NAME, UNSIGNED, XARRAY_AXES, SCALE, OFFSET, FILL, MISSING, ATTRIBUTES };
static const char *const names[ATTRIBUTES] = {"NAME",         "_Unsigned",  "_ARRAY_DIMENSIONS",
                                              "scale_factor", "add_offset", "_FillValue",
                                              "missing_value"};

static const char *text_of(const pf_vector *attribute) {
    return attribute->strings.count ? pf_names_at(&attribute->strings, 0) : "";
}

static size_t count_reals(const pf_vector *attribute) {
    return attribute->numbers && !attribute->type.rank &&
                   !pf_dtype_is_complex(attribute->type.dtype)
               ? attribute->count
               : 0;
}

static double real_of(const pf_vector *attribute, size_t at, double otherwise) {
    return at < count_reals(attribute) ? pf_load_real(attribute->numbers, attribute->type.dtype, at)
                                       : otherwise;
}

/* In zarr 3, xarray writes a real _FillValue as a float64 in Base64. NaN for any other text. */
static double real_in_base64(const char *text) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (strspn(text, digits) != 11 || strcmp(text + 11, "=") != 0)
        return NAN;
    __uint128_t all = 0;
    for (size_t i = 0; i < 11; i++)
        all = all << 6 | (unsigned)(strchr(digits, text[i]) - digits);
    uint64_t bits = __builtin_bswap64((uint64_t)(all >> 2));
    return pf_load_real(&bits, PINFEED_FLOAT64, 0);
}

static double fill_of(const pf_chunked_array *array) {
    uint64_t value;
    if (!array->fill)
        return NAN;
    memcpy(&value, array->fill, array->element_size);
    if (array->big_endian)
        pf_swap_bytes(&value, &value, array->dtype, array->element_size);
    return pf_load_real(&value, array->dtype, 0);
}

/* The same as DEFAULT_FILL, for the integers that values are packed into. Bytes have none. */
static double default_packed_fill(pinfeed_dtype dtype) {
    switch (dtype) {
    case PINFEED_INT16: return -INT16_MAX;
    case PINFEED_INT32: return -INT32_MAX;
    case PINFEED_UINT16: return UINT16_MAX;
    case PINFEED_UINT32: return UINT32_MAX;
    default: return NAN;
    }
}

/* False if there is no room for it. */
static bool add_mark(pf_cf_coding *coding, pinfeed_dtype declared, double mark) {
    if (isnan(mark))
        return true;
    if (coding->mark_count == PF_COUNT(coding->marks))
        return false;
    if (coding->stored != declared && mark < 0)
        mark += ldexp(1, 8 * (int)pinfeed_dtype_size(declared));
    coding->marks[coding->mark_count++] = declared == PINFEED_FLOAT32 ? (float)mark : mark;
    return true;
}

static pinfeed_dtype unpacked_dtype(const pf_vector *found, pinfeed_dtype stored) {
    bool is_narrow = pinfeed_dtype_size(stored) <= 2 || stored == PINFEED_FLOAT32;
    pinfeed_dtype scale = found[SCALE].type.dtype, offset = found[OFFSET].type.dtype;
    if (offset)
        is_narrow &= offset == PINFEED_FLOAT32 && scale == offset;
    else if (scale)
        is_narrow = scale == PINFEED_FLOAT32;
    return is_narrow ? PINFEED_FLOAT32 : PINFEED_FLOAT64;
}

/* Sets *cause to an attribute that changes what the values mean, if there is one. */
static pinfeed_status understand(const pf_vector *found, const pf_chunked_array *array,
                                 pf_cf_coding *coding, const char **cause, pinfeed_error *error) {
    pinfeed_dtype dtype = array->dtype;
    bool is_unsigned = pf_dtype_is_signed(dtype) && !strcmp(text_of(&found[UNSIGNED]), "true");
    *coding = (pf_cf_coding){.dtype = unpacked_dtype(found, dtype),
                             .stored = (pinfeed_dtype)(dtype + is_unsigned),
                             .scale = real_of(&found[SCALE], 0, 1),
                             .offset = real_of(&found[OFFSET], 0, 0)};
    /* In zarr 2, xarray keeps _FillValue as the array's own fill value. */
    double fill = fill_of(array);
    bool is_packed = found[SCALE].type.size || found[OFFSET].type.size;
    bool is_default = fill == DEFAULT_FILL || (is_packed && fill == default_packed_fill(dtype));
    if (!found[XARRAY_AXES].type.size && !is_default)
        fill = real_in_base64(text_of(&found[FILL]));
    bool fits = add_mark(coding, dtype, real_of(&found[FILL], 0, fill));
    /* Every real variable of netCDF has the default, and most have no value that was left out. */
    bool is_filled = coding->mark_count && (found[FILL].type.size || fill != DEFAULT_FILL);
    size_t fill_marks = coding->mark_count;
    for (size_t i = 0; fits && i < count_reals(&found[MISSING]); i++)
        fits = add_mark(coding, dtype, real_of(&found[MISSING], i, NAN));
    *cause = coding->scale != 1                ? names[SCALE]
             : coding->offset != 0             ? names[OFFSET]
             : is_unsigned                     ? names[UNSIGNED]
             : is_filled                       ? names[FILL]
             : coding->mark_count > fill_marks ? names[MISSING]
                                               : NULL;
    if (fits && count_reals(&found[SCALE]) <= 1 && count_reals(&found[OFFSET]) <= 1)
        return PINFEED_OK;
    *cause = *cause ? *cause : names[SCALE];
    return PF_FAIL(
        error, PINFEED_ERROR_UNSUPPORTED,
        "it cannot be unpacked: it has several scales or offsets, or more than %zu marks "
        "for missing values",
        PF_COUNT(coding->marks));
}

static pinfeed_status follow(const pf_anndata *file, const char *path, const pf_vector *found,
                             const pf_chunked_array *array, pf_packed_values wish,
                             pf_warnings *warnings, pf_cf_coding *out, pinfeed_error *error) {
    if (!strncmp(text_of(&found[NAME]), BARE_DIMENSION, strlen(BARE_DIMENSION)))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it is a netCDF dimension, which has no values; choose a variable. netCDF "
                       "stores one that has this dimension's name as _nc4_non_coord_%s",
                       strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    pf_cf_coding coding;
    const char *cause;
    pinfeed_status status = understand(found, array, &coding, &cause, error);
    if (wish == PF_PACKED_UNPACK) {
        if (cause || coding.mark_count)
            *out = coding;
        return status;
    }
    bool is_root = !strcmp(path, PF_TREE_ROOT);
    return cause ? pf_warn(warnings, error,
                           "%s%s%s has a %s, which is not applied; `packed_values=unpack` gives "
                           "real values, with NaN for missing ones, and `packed_values=keep` the "
                           "stored numbers without this warning",
                           file->name, is_root ? "" : ":", is_root ? "" : path, cause)
                 : PINFEED_OK;
}

pinfeed_status pf_cf_open(pf_anndata *file, const char *path, const pf_chunked_array *array,
                          pf_packed_values wish, pf_warnings *warnings, pf_cf_coding *coding,
                          pinfeed_error *error) {
    if (wish == PF_PACKED_KEEP || array->dtype == PINFEED_BOOL || pf_dtype_is_complex(array->dtype))
        return PINFEED_OK;
    pf_vector found[ATTRIBUTES] = {0};
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; status == PINFEED_OK && i < ATTRIBUTES; i++)
        status = pf_anndata_attribute(file, path, names[i], &found[i], error);
    if (status == PINFEED_OK)
        status = follow(file, path, found, array, wish, warnings, coding, error);
    else if (status == PINFEED_ERROR_DATA || status == PINFEED_ERROR_UNSUPPORTED)
        pf_error_append(error, "; `packed_values=keep` reads no attributes");
    for (size_t i = 0; i < ATTRIBUTES; i++)
        pf_vector_free(&found[i]);
    return status;
}

void pf_cf_unpack(const pf_cf_coding *coding, const void *from, size_t count, void *to,
                  pinfeed_dtype to_dtype) {
    double values[256];
    float narrow[PF_COUNT(values)], scale = (float)coding->scale, offset = (float)coding->offset;
    size_t from_size = pinfeed_dtype_size(coding->stored), to_size = pinfeed_dtype_size(to_dtype);
    for (size_t first = 0; first < count; first += PF_COUNT(values)) {
        size_t length = PF_MIN(count - first, PF_COUNT(values));
        pf_widen_numbers((const uint8_t *)from + first * from_size, coding->stored, length, values,
                         PINFEED_FLOAT64);
        for (size_t mark = 0; mark < coding->mark_count; mark++)
            for (size_t i = 0; i < length; i++)
                values[i] = values[i] == coding->marks[mark] ? NAN : values[i];
        for (size_t i = 0; i < length; i++) {
            /* Apart, so that no compiler fuses the two roundings. */
            float scaled = (float)values[i] * scale;
            double exact = values[i] * coding->scale;
            narrow[i] = scaled + offset;
            values[i] = coding->dtype == PINFEED_FLOAT32 ? narrow[i] : exact + coding->offset;
        }
        memcpy((uint8_t *)to + first * to_size,
               to_dtype == PINFEED_FLOAT32 ? (void *)narrow : values, length * to_size);
    }
}
