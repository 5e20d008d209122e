/* Delimited text, as spreadsheets and scripts write it.
 *
 * libcsv 3.0 cannot do this. Strict, it refuses a quote inside a plain cell, and a byte order mark
 * or no-break space beside a quoted one. Lax, it splits such cells or joins their rows, silently.
 * It also cuts a path with spaces apart, and took 1.2 times as long on 1.3 million rows. */
#ifndef PF_FORMATS_LIST_CSV_H
#define PF_FORMATS_LIST_CSV_H

#include "base/bytes.h"

#include <pinfeed/core.h>

enum { PF_CSV_MAX_CELLS = 1024, PF_CSV_MAX_ROW_BYTES = 1 << 20 };

/* A place in UTF-8 text. Copy it to come back. */
typedef struct pf_csv {
    const char *at;
    const char *end;
    size_t line;
    char delimiter; /* '\0' for one cell a line */
    /* Where that is a space, two cells may still hold spaces: the path, which ends at its
     * extension, and the last, which takes the rest of the line. */
    size_t path_word;
    size_t last_cell;
    bool lists_sound; /* so that extension is a sound's */
    bool is_json;     /* once: it has a header on line 0, commas and no comments */
} pf_csv;

/* It starts zeroed; end it with free(row.text.data). */
typedef struct pf_csv_row {
    size_t line;
    size_t count; /* without empty cells at its end, so 0 for a blank row */
    bool is_json;
    pf_bytes text;
    uint32_t starts[PF_CSV_MAX_CELLS];
} pf_csv_row;

/* Passes over a byte order mark. UTF-16 and JSON are converted into `converted`, which the caller
 * frees. */
pinfeed_status pf_csv_begin(const uint8_t *bytes, size_t size, pf_bytes *converted, pf_csv *csv,
                            pinfeed_error *error);

/* Unquotes and trims the cells. PINFEED_END after the last row. The error does not give the line.
 */
pinfeed_status pf_csv_next(pf_csv *csv, pf_csv_row *row, pinfeed_error *error);

/* Empty past the row's end. */
static inline char *pf_csv_cell(const pf_csv_row *row, size_t column) {
    return column < row->count ? (char *)row->text.data + row->starts[column] : "";
}

static inline bool pf_csv_is_comment(const pf_csv_row *row) {
    return !row->is_json && pf_csv_cell(row, 0)[0] == '#';
}

#endif
