/* Numbering the classes of a folder, a list or a tar, and doubting those that look like none. */
#ifndef PF_FORMATS_CLASS_NAMES_H
#define PF_FORMATS_CLASS_NAMES_H

#include "base/names.h"
#include "base/warnings.h"

#include <pinfeed/source.h>

/* Where labels came from, which decides what may be wrong with them. */
typedef enum pf_label_origin {
    PF_LABELS_UNDOUBTED,
    PF_LABELS_FROM_FOLDERS,
    PF_LABELS_FROM_TEXT,
    PF_LABELS_FROM_TAGS /* text in which each word may be a label */
} pf_label_origin;

/* `labels` are places in `names`, and become places in sorted order. The field's class names then
 * point into `names`; free their array, after a failure too. */
pinfeed_status pf_sort_classes(pf_names *names, int64_t *labels, size_t count, pinfeed_field *field,
                               pinfeed_error *error);

/* Gives at most one warning about the labels of the input at `path`. They are codes if the field
 * has class names, and else plain numbers. */
pinfeed_status pf_doubt_labels(const pinfeed_field *field, const int64_t *labels, size_t count,
                               pf_label_origin origin, const char *path, pf_warnings *warnings,
                               pinfeed_error *error);

#endif
