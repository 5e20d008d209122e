/* Giving class codes one meaning across the sources of a concatenation. */
#ifndef PF_SOURCE_CLASSES_H
#define PF_SOURCE_CLASSES_H

#include "base/names.h"
#include "source/source.h"

/* What each of one source's codes becomes. */
typedef struct pf_recoding {
    const int64_t *codes; /* NULL if they stay as they are */
    size_t count;
} pf_recoding;

/* The union of several lists of names, in order of first appearance. */
typedef struct pf_classes {
    pf_names set;
    const char **names;
    pf_recoding *recodings; /* one for each list */
    int64_t *codes;
} pf_classes;

/* Every field is an int64 scalar with class names. End `classes` even after a failure. */
pinfeed_status pf_classes_merge(pf_classes *classes, const pinfeed_field *const *fields,
                                size_t count, pinfeed_error *error);
void pf_classes_end(pf_classes *classes);

/* Recodes int64 scalars on their way to another sink. A negative code means missing, and stays. */
typedef struct pf_recoding_sink {
    pf_sink base;
    pf_sink *next;
    pf_recoding recoding;
    int64_t open_row;
    bool met_unnamed_code;
} pf_recoding_sink;

void pf_recoding_sink_init(pf_recoding_sink *sink, pf_sink *next, pf_recoding recoding);

#endif
