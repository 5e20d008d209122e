/* Taking URLs apart, and putting them together. Nothing here allocates. */
#ifndef PF_STORAGE_REMOTE_URL_H
#define PF_STORAGE_REMOTE_URL_H

#include "base/error.h"

#include <string.h>

/* Borrowed text, which need not end with a NUL. */
typedef struct pf_span {
    const char *text;
    size_t length;
} pf_span;

/* The arguments for "%.*s". */
#define PF_SPAN(span) (int)(span).length, (span).text

static inline pf_span pf_span_of(const char *text) {
    return (pf_span){text, strlen(text)};
}

/* Case does not matter. */
bool pf_span_is(pf_span span, const char *text);
bool pf_span_contains(pf_span span, const char *text);
pf_span pf_span_trim(pf_span span);
/* Takes what comes before the first `separator` off `rest`, with the separator. */
pf_span pf_span_cut(pf_span *rest, char separator);
/* False unless it is all digits, and below 2^63. */
bool pf_span_number(pf_span span, uint64_t *number);

/* Copies text that will go into a request, unless it is too long, not plain ASCII, or has one of
 * the `forbidden` characters. */
void pf_keep_word(char *word, size_t capacity, pf_span value, const char *forbidden);

/* A string being built. Start it with pf_string_clear(). What does not fit sets `overflowed`. */
typedef struct pf_string {
    size_t length;
    bool overflowed;
    char text[16384];
} pf_string;

pf_string *pf_string_clear(pf_string *string);
void pf_string_add(pf_string *string, const char *format, ...) PF_PRINTF(2, 3);

/* SCHEME://USER@HOST/PATH?QUERY#FRAGMENT. Only the path keeps its delimiter. */
typedef struct pf_url {
    pf_span scheme;
    pf_span user; /* with the password */
    pf_span host; /* with the port */
    pf_span path;
    pf_span query;
} pf_url;

pf_url pf_url_split(const char *text);
bool pf_url_has_valid_host(const pf_url *url);
bool pf_url_same_origin(const pf_url *a, const pf_url *b);

typedef enum pf_escaping {
    PF_ESCAPE_VALUE,       /* all but letters, digits and -._~ */
    PF_ESCAPE_PATH,        /* slashes stay too */
    PF_ESCAPE_PATH_BUT_2F, /* and so does "%2F" */
    PF_ESCAPE_TYPED        /* part of a URL already: only what no URL may hold */
} pf_escaping;

void pf_url_escape(pf_string *out, pf_span text, pf_escaping escaping);
/* Leaves "%00" as it is, and "%2F" too if `keeps_2f`. */
void pf_url_unescape(pf_string *out, pf_span text, bool keeps_2f);
/* The byte that an escape at `at` stands for, or -1. */
int pf_url_escape_at(pf_span text, size_t at);
/* Escapes a path that begins with a slash, and resolves its "." and "..". */
void pf_url_add_path(pf_string *out, pf_span path, pf_escaping escaping);

#endif
