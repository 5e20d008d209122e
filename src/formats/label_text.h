/* Labels as people write them. No locale changes these. */
#ifndef PF_FORMATS_LABEL_TEXT_H
#define PF_FORMATS_LABEL_TEXT_H

#include "base/bytes.h"
#include "base/error.h"

/* Accepts blanks around it, and a float's spelling ("3.0", "3e+00"). "3.000" is refused: it may
 * be three thousand. */
bool pf_parse_integer(const char *text, size_t length, int64_t *value);

/* The numbers in "0.5", "1 0 1" or "[1, 0]" are appended as doubles. PINFEED_END for other text. */
pinfeed_status pf_parse_numbers(const char *text, pf_bytes *numbers, pinfeed_error *error);

/* Also true for "0.5" and "1,000". */
bool pf_looks_like_number(const char *text);
/* As "masks/1.png" does. */
bool pf_looks_like_file(const char *text);
/* What a text that is no integer is instead of a class's name, such as "holds several values"; or
 * NULL if it can be one. */
const char *pf_why_no_class(const char *text);
/* What spreadsheets, databases and data frames write where they have no value. */
bool pf_marks_missing_value(const char *text);

/* Gives the same text for names that differ only in case, a final full stop, full-width letters
 * or how a Latin-1 accent is encoded. False when out of memory. */
bool pf_fold_name(const char *name, pf_bytes *folded);

#endif
