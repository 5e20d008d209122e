/* Walking through JSON text without building it. Annotations run to hundreds of megabytes, nearly
 * all of it outlines that are passed over, and jansson has no way to leave a value out.
 *
 * The first mistake sets `problem` and moves to the end, so a caller need only look at last. */
#ifndef PF_BASE_JSON_WALK_H
#define PF_BASE_JSON_WALK_H

#include "base/bytes.h"

/* It starts zeroed, but for the range. End it with free(walk.text.data). */
typedef struct pf_json_walk {
    const char *at, *end;
    pf_bytes text;       /* the last key or string, with a NUL */
    const char *problem; /* static */
    const char *problem_at;
    bool has_entered; /* an array or an object, whose first item is yet to come */
    bool lacks_memory;
} pf_json_walk;

void pf_json_fail(pf_json_walk *walk, const char *problem);
/* The first character of the next value, or 0 at the end. */
char pf_json_peek(pf_json_walk *walk);

/* `bracket` is '[' or '{'. Then call one of the next two until it is false, and take a value for
 * each time that it is true. */
void pf_json_enter(pf_json_walk *walk, char bracket);
bool pf_json_next_item(pf_json_walk *walk);
bool pf_json_next_key(pf_json_walk *walk);
bool pf_json_text_is(const pf_json_walk *walk, const char *text);

/* Each of these takes a value. Skipping checks only that strings and brackets end. */
void pf_json_skip(pf_json_walk *walk);
const char *pf_json_string(pf_json_walk *walk);
double pf_json_number(pf_json_walk *walk);

/* Passes over a finite decimal number, in any locale. False, without moving, if there is none. */
bool pf_take_number(const char **at, const char *end, double *number);

#endif
