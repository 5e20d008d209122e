/* Labels as people write them. No locale changes these. */
#ifndef PF_FORMATS_LABEL_TEXT_H
#define PF_FORMATS_LABEL_TEXT_H

#include "base/bytes.h"

/* Accepts blanks around it, and a float's spelling ("3.0", "3e+00"). "3.000" is refused: it may
 * be three thousand. */
bool pf_parse_integer(const char *text, size_t length, int64_t *value);

/* Also true for "0.5" and "1,000". */
bool pf_looks_like_number(const char *text);
/* What spreadsheets, databases and data frames write where they have no value. */
bool pf_marks_missing_value(const char *text);

/* Gives the same text for names that differ only in case, a final full stop, full-width letters
 * or how a Latin-1 accent is encoded. False when out of memory. */
bool pf_fold_name(const char *name, pf_bytes *folded);

#endif
