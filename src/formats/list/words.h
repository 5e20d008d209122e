/* Tells whether the spaces in a list part columns, or lie within names. */
#ifndef PF_FORMATS_LIST_WORDS_H
#define PF_FORMATS_LIST_WORDS_H

#include "formats/list/csv.h"

/* What follows the path on the rows of a list with spaces. */
typedef struct pf_word_counts {
    size_t least, most;
    bool all_numbers;
    bool all_have_numbers;
    bool all_name_splits;
    bool names_files;
    bool counts_rows; /* the first column does */
} pf_word_counts;

bool pf_is_number(const char *text);
/* It stops at a row that it cannot read, which reading the list will name. `row` is scratch. */
pinfeed_status pf_count_words(pf_csv csv, pf_csv_row *row, pf_word_counts *counts,
                              pinfeed_error *error);
/* The header has two cells as yet: the second, `rest`, is all that follows its first word. */
bool pf_words_are_columns(const pf_csv_row *header, size_t rest, pf_word_counts counts);

#endif
