/* Working out a list's delimiter, header and columns from its first rows. */
#ifndef PF_FORMATS_LIST_LAYOUT_H
#define PF_FORMATS_LIST_LAYOUT_H

#include "formats/format.h"
#include "formats/list/csv.h"

#include <limits.h>

#define PF_NO_COLUMN SIZE_MAX

/* It starts zeroed; end it with free(layout.header.text.data). */
typedef struct pf_list_layout {
    const pf_storage *storage;
    char folder[PATH_MAX]; /* where relative paths start: empty, or with a slash at its end */
    pf_csv_row header;     /* blank if there is none */
    size_t column_count;
    size_t path_column;
    size_t label_column; /* or PF_NO_COLUMN */
} pf_list_layout;

/* Leaves `csv` at the first image, with its delimiter set. The list's MEMBER, if any, is the
 * label's column, by name or number. `row` is scratch. The error does not name the list. */
pinfeed_status pf_list_find_layout(const pf_input *list, pf_csv *csv, pf_csv_row *row,
                                   pf_list_layout *layout, pinfeed_error *error);

bool pf_list_header_names_path(const pf_list_layout *layout);
/* For a row that was taken for the header, but looks like a sample. */
pinfeed_status pf_list_fail_header(size_t line, pinfeed_error *error);

/* Turns a Windows path's backslashes into slashes, unless a file has that very name. */
void pf_list_mend_path(const pf_list_layout *layout, char *path);

static inline bool pf_list_is_comment(const pf_csv_row *row) {
    return pf_csv_cell(row, 0)[0] == '#';
}

#endif
