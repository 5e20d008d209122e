#include "formats/list/words.h"

#include "base/error.h"
#include "base/progress.h"
#include "base/util.h"
#include "formats/label_text.h"
#include "formats/list/titles.h"

#include <string.h>
#include <strings.h>

bool pf_is_number(const char *text) {
    return pf_parse_integer(text, strlen(text), &(int64_t){0}) || pf_looks_like_number(text);
}

/* Names end in one, as "Acura TL Sedan 2012" does. */
static bool is_year(const char *text) {
    return strlen(text) == 4 && (!strncmp(text, "19", 2) || !strncmp(text, "20", 2));
}

static bool is_split(const char *text) {
    static const char *const splits[] = {"train",      "training", "trainval", "val",    "valid",
                                         "validation", "dev",      "test",     "testing"};
    for (size_t i = 0; i < PF_COUNT(splits); i++)
        if (!strcasecmp(text, splits[i]))
            return true;
    return false;
}

static bool stands_for_a_number(const char *word) {
    return pf_marks_missing_value(word) || !strcmp(word, "NA") || !strcmp(word, "None") ||
           !strcmp(word, "?");
}

static void count_row(const pf_csv_row *row, size_t first, pf_word_counts *counts) {
    size_t count = row->count > first ? row->count - first : 0, numbers = 0;
    bool has_number = false, has_split = false;
    for (size_t column = first; column < row->count; column++) {
        const char *word = pf_csv_cell(row, column);
        bool number = pf_is_number(word);
        numbers += number;
        has_number |= number ? !is_year(word) : stands_for_a_number(word);
        has_split |= is_split(word);
        counts->names_files |= !number && pf_looks_like_file(word);
    }
    counts->least = PF_MIN(counts->least, count);
    counts->most = PF_MAX(counts->most, count);
    counts->all_numbers &= numbers == count;
    counts->all_have_numbers &= has_number || numbers == count;
    counts->all_name_splits &= has_split;
}

pinfeed_status pf_count_words(pf_csv csv, pf_csv_row *row, pf_word_counts *counts,
                              pinfeed_error *error) {
    *counts = (pf_word_counts){
        .least = SIZE_MAX, .all_numbers = true, .all_have_numbers = true, .all_name_splits = true};
    csv.last_cell = SIZE_MAX;
    pinfeed_error cause;
    pinfeed_status status;
    int64_t first = 0, number, rows = 0;
    counts->counts_rows = csv.path_word == 1;
    while ((status = pf_csv_next(&csv, row, &cause)) == PINFEED_OK) {
        const char *start = pf_csv_cell(row, 0);
        if (!row->count || pf_csv_is_comment(row))
            continue;
        if (rows % 1024 == 0)
            PF_TRY(pf_progress_check(error));
        count_row(row, csv.path_word + 1, counts);
        counts->counts_rows = counts->counts_rows &&
                              pf_parse_integer(start, strlen(start), rows ? &number : &first) &&
                              (!rows || (number >= rows && number - rows == first));
        rows++;
    }
    counts->counts_rows &= rows > 1 && !counts->most;
    return status == PINFEED_ERROR_MEMORY ? pf_error_copy(error, &cause) : PINFEED_OK;
}

bool pf_words_are_columns(const pf_csv_row *header, size_t rest, pf_word_counts counts) {
    const char *title = pf_csv_cell(header, rest);
    bool has_titles = *title && !pf_csv_is_comment(header);
    bool names_path = pf_has_title(header, rest - 1, PF_TITLE_PATH) ||
                      pf_has_title(header, rest - 1, PF_TITLE_ID);
    if (counts.names_files || counts.all_numbers)
        return true;
    bool names_label = pf_has_title(header, rest, PF_TITLE_SURE_LABEL) ||
                       pf_has_title(header, rest, PF_TITLE_LIKELY_LABEL);
    if (has_titles && (names_path || names_label) && !strchr(title, ' '))
        return false;
    if (counts.all_have_numbers || counts.all_name_splits)
        return true;
    if (names_label) /* as "class name" is */
        return false;
    size_t titles = 1;
    for (const char *at = title; *at; at++)
        titles += at[0] == ' ' && at[1] != ' ';
    if (has_titles && names_path)
        return true;
    /* The path's column may lack a title, and a comment has its # besides. */
    return *title && counts.least == counts.most &&
           (has_titles ? titles == counts.most || titles + 1 == counts.most
                       : titles == counts.most + 1);
}
