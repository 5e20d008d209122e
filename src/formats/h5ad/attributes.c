/* The three kinds of attribute that AnnData uses: strings, a shape and a reference. */
#include "base/dtype.h"
#include "base/util.h"
#include "formats/h5ad/anndata.h"
#include "formats/h5ad/numbers.h"

#include <math.h>

typedef struct attribute {
    pf_h5_vector values;
    uint64_t reference;
} attribute;

/* Free the values after a failure too. */
static pinfeed_status load(pf_anndata *file, const char *path, const char *name, attribute *out,
                           pinfeed_error *error) {
    *out = (attribute){.reference = PF_H5_UNDEFINED};
    pf_h5_object object;
    PF_TRY(pf_h5_find(file->tree, path, &object, error));
    pf_h5_dataset found;
    pinfeed_status status = pf_h5_attribute_open(&file->file, object.address, name, &found, error);
    pf_h5_kind kind = status == PINFEED_OK ? found.type.kind : PF_H5_OTHER;
    if (kind == PF_H5_REFERENCE && found.array.count == 1)
        out->reference =
            pf_h5_address(&(pf_h5_cursor){.at = found.array.memory, .left = found.type.size},
                          file->file.address_size);
    if (kind == PF_H5_NUMBER || kind == PF_H5_FIXED_STRING || kind == PF_H5_HEAP_STRING)
        status = pf_h5_vector_load(&file->file, &found, NULL, 16 * PF_MIB, &out->values, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "attribute %s", name);
    pf_h5_dataset_close(&found);
    return status;
}

pinfeed_status pf_anndata_attribute_strings(pf_anndata *file, const char *path, const char *name,
                                            pf_names *strings, pinfeed_error *error) {
    attribute found;
    pinfeed_status status = load(file, path, name, &found, error);
    for (size_t i = 0; status == PINFEED_OK && i < found.values.strings.count; i++)
        status = pf_names_add(strings, pf_names_at(&found.values.strings, i), SIZE_MAX, error);
    pf_h5_vector_free(&found.values);
    return status;
}

pinfeed_status pf_anndata_attribute_pair(pf_anndata *file, const char *path, const char *name,
                                         int64_t pair[2], pinfeed_error *error) {
    attribute found;
    pinfeed_status status = load(file, path, name, &found, error);
    const pf_h5_vector *values = &found.values;
    pinfeed_dtype dtype = values->type.dtype;
    bool is_pair =
        values->numbers && values->count == 2 && !values->type.rank && !pf_dtype_is_complex(dtype);
    for (size_t i = 0; status == PINFEED_OK && is_pair && i < 2; i++) {
        /* R writes whole numbers as reals. */
        double real = pf_load_real(values->numbers, dtype, i);
        pair[i] = pf_dtype_is_integer(dtype) ? pf_load_integer(values->numbers, dtype, i)
                  : fabs(real) < 0x1p53      ? (int64_t)real
                                             : -1;
    }
    pf_h5_vector_free(&found.values);
    return status;
}

pinfeed_status pf_anndata_attribute_reference(pf_anndata *file, const char *path, const char *name,
                                              uint64_t *address, pinfeed_error *error) {
    attribute found;
    pinfeed_status status = load(file, path, name, &found, error);
    if (found.reference != PF_H5_UNDEFINED)
        *address = found.reference;
    pf_h5_vector_free(&found.values);
    return status;
}
