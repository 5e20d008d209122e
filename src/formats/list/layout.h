/* Working out a list's header and columns. */
#ifndef PF_FORMATS_LIST_LAYOUT_H
#define PF_FORMATS_LIST_LAYOUT_H

#include "formats/format.h"
#include "formats/list/csv.h"
#include "formats/list/lookup.h"

#define PF_NO_COLUMN SIZE_MAX

/* It starts zeroed. At most one of the three kinds of label is set. */
typedef struct pf_list_layout {
    pf_lookup lookup;
    pf_csv_row header; /* blank if there is none */
    size_t column_count;
    size_t path_column;
    size_t text_column; /* or PF_NO_COLUMN */
    bool found_first_image;
    /* Where spaces part several columns, a row with another count has a space in one. Else 0. */
    size_t words_in_row;

    size_t label_column;     /* or PF_NO_COLUMN */
    pf_bytes vector_columns; /* size_t */
    bool label_is_folder;
} pf_list_layout;

/* Leaves `csv` at the first image, with its delimiter set. The list's MEMBER, if any, chooses the
 * label. `row` is scratch. The error does not begin with the list's name. */
pinfeed_status pf_list_find_layout(const pf_input *list, pf_open_context *context, pf_csv *csv,
                                   pf_csv_row *row, pf_list_layout *layout, pinfeed_error *error);
void pf_list_layout_clear(pf_list_layout *layout);

/* "image" or "audio": the MEMBER that takes its files alone. */
static inline const char *pf_list_medium(const pf_list_layout *layout) {
    return layout->lookup.takes_sound ? "audio" : "image";
}

bool pf_list_header_names_path(const pf_list_layout *layout);
/* Whether the label's column says that a row may have several. */
bool pf_list_header_names_tags(const pf_list_layout *layout);
/* For a row that was taken for the header, but looks like a sample. */
pinfeed_status pf_list_fail_header(size_t line, pinfeed_error *error);

#endif
