/* Values in zarr's metadata, as ranges of its text. Python writes a bare NaN there, and integers
 * past int64, and jansson refuses both. */
#ifndef PF_CONTAINER_ZARR_JSON_H
#define PF_CONTAINER_ZARR_JSON_H

#include "base/error.h"
#include "base/names.h"

/* Borrowed text. A missing value is zeroed, and every function accepts one. */
typedef struct pf_json {
    const char *at, *end;
} pf_json;

/* Checks the structure of a document, which must be an object. All else relies on that. */
pinfeed_status pf_json_parse(const char *text, size_t size, pf_json *object, pinfeed_error *error);

/* Steps through a list or an object. Start with *item zeroed. `key` may be NULL. */
bool pf_json_step(pf_json parent, pf_json *key, pf_json *item);
/* The last value of a key that needs no escapes. */
pf_json pf_json_get(pf_json object, const char *key);

/* '{', '[', '"', the first character of any other value, or 0 for a missing one. */
static inline char pf_json_kind(pf_json value) {
    return value.at ? *value.at : '\0';
}

/* Whether it is that string, or that bare word. */
bool pf_json_is(pf_json value, const char *text);
/* Missing or null. */
bool pf_json_is_nothing(pf_json value);

/* Each is false for a value of another kind. A real may be NaN or infinite, quoted or bare. */
bool pf_json_integer(pf_json value, __int128_t *number);
bool pf_json_real(pf_json value, double *number);
/* A list of at most `most` integers from 0 to INT64_MAX. */
bool pf_json_sizes(pf_json list, uint64_t *sizes, size_t most, size_t *count);

/* Adds a string, without its escapes. */
pinfeed_status pf_json_add_string(pf_json string, pf_names *names, pinfeed_error *error);

/* A value for a message: on one line, without a string's quotes, and perhaps cut short. */
typedef struct pf_json_excerpt {
    char text[80];
} pf_json_excerpt;
pf_json_excerpt pf_json_text(pf_json value);

#endif
