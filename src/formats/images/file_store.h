/* A store of image files, which a folder or a list fills. */
#ifndef PF_IMAGES_FILE_STORE_H
#define PF_IMAGES_FILE_STORE_H

#include "formats/format.h"

typedef struct pf_file_store pf_file_store;

/* Adds one input's files. */
typedef pinfeed_status pf_file_lister(pf_file_store *store, const pf_input *input,
                                      pinfeed_error *error);

/* A format's open(): lists every input, and numbers the classes of them all in sorted order. */
pinfeed_status pf_file_store_open(const char *format, pf_file_lister *list, const pf_input *inputs,
                                  size_t count, const pf_open_context *context,
                                  pinfeed_source **out, pinfeed_error *error);

typedef enum pf_label_kind { PF_LABEL_NONE, PF_LABEL_NUMBER, PF_LABEL_CLASS } pf_label_kind;

typedef struct pf_label {
    pf_label_kind kind;
    int64_t value;
} pf_label;

/* Declares a class, which keeps its number even with no images. */
pinfeed_status pf_file_store_class(pf_file_store *store, const char *name, pf_label *label,
                                   pinfeed_error *error);
/* The path is `folder`, which is empty or ends in a slash, and then `name`. */
pinfeed_status pf_file_store_add(pf_file_store *store, const char *folder, const char *name,
                                 pf_label label, pinfeed_error *error);
int64_t pf_file_store_length(const pf_file_store *store);

#endif
