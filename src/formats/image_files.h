/* A source whose samples are an image, a sound or an .npy file each, perhaps with a label and a
 * text. A folder, a list or a pattern fills it. */
#ifndef PF_FORMATS_IMAGE_FILES_H
#define PF_FORMATS_IMAGE_FILES_H

#include "formats/class_names.h"
#include "formats/format.h"

typedef struct pf_image_files pf_image_files;

/* Adds one input's files. */
typedef pinfeed_status pf_file_lister(pf_image_files *files, const pf_input *input,
                                      pf_open_context *context, pinfeed_error *error);

/* A format's open(): lists every input, and numbers the classes of them all in sorted order.
 * `has_own_order` says that the user chose the order, so that files are never paired by name. */
pinfeed_status pf_image_files_open(pf_file_lister *list, bool has_own_order, const pf_input *inputs,
                                   size_t count, pf_open_context *context, pinfeed_source **out,
                                   pinfeed_error *error);

typedef enum pf_label_kind {
    PF_LABEL_NONE,
    PF_LABEL_NUMBER,
    PF_LABEL_CLASS,
    PF_LABEL_VECTOR
} pf_label_kind;

typedef struct pf_label {
    pf_label_kind kind;
    int64_t value; /* of a vector, its length */
    const double *vector;
} pf_label;

/* Declares a class, which keeps its number even with no images. */
pinfeed_status pf_image_files_class(pf_image_files *files, const char *name, pf_label *label,
                                    pinfeed_error *error);
/* Says whether the files that this input adds from now on are sound. At first they are not. */
void pf_image_files_take_sound(pf_image_files *files, bool is_sound);
/* The path is `folder`, which is empty or ends in a slash, and then `name`. It is in the storage of
 * the input that is being listed. */
pinfeed_status pf_image_files_add(pf_image_files *files, const char *folder, const char *name,
                                  pf_label label, pinfeed_error *error);
/* For the file that was added last. If any has a text, all need one, and they are the field "text".
 */
pinfeed_status pf_image_files_add_text(pf_image_files *files, const char *text,
                                       pinfeed_error *error);
int64_t pf_image_files_length(const pf_image_files *files);
/* NULL when out of memory. */
const char *pf_image_files_path(const pf_image_files *files, int64_t index, pf_bytes *room);

/* Labels are undoubted until a lister says where they came from. */
void pf_image_files_set_origin(pf_image_files *files, pf_label_origin origin);
/* Names the entries of a vector, and empties `names`. Every list must give the same ones. */
pinfeed_status pf_image_files_name_columns(pf_image_files *files, pf_names *names,
                                           pinfeed_error *error);

#endif
