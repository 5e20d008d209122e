/* JSON as the text that lists and labels are read from. Without jansson, these say that it is
 * missing. An error does not name the file. */
#ifndef PF_FORMATS_JSON_TEXT_H
#define PF_FORMATS_JSON_TEXT_H

#include "base/bytes.h"

#include <pinfeed/core.h>

bool pf_looks_like_json(const char *at, const char *end);

/* Turns JSON Lines, or one array of such rows, into comma-separated text. Its first line has the
 * objects' keys, and each row is one line further down than it was, where there is room. */
pinfeed_status pf_json_to_csv(const char *at, const char *end, pf_bytes *csv, pinfeed_error *error);

/* Sets `text` to the value that an object has for a key, with a NUL. */
pinfeed_status pf_json_find(const pf_encoded *object, const char *key, pf_bytes *text,
                            pinfeed_error *error);

#endif
