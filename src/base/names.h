/* A growing list of names, with look-up. A zeroed one is empty. */
#ifndef PF_BASE_NAMES_H
#define PF_BASE_NAMES_H

#include <pinfeed/core.h>

typedef struct pf_names {
    char *text; /* every name, each with its NUL */
    size_t text_size, text_capacity;
    size_t *starts;
    size_t count, capacity;
    size_t *table; /* open addressing: a name's number plus one */
    size_t table_size, indexed;
} pf_names;

static inline const char *pf_names_at(const pf_names *names, size_t at) {
    return names->text + names->starts[at];
}

void pf_names_free(pf_names *names);
uint64_t pf_names_bytes(const pf_names *names);
bool pf_names_equal(const pf_names *a, const pf_names *b);

/* The name ends at a NUL or after `most` bytes. */
pinfeed_status pf_names_add(pf_names *names, const char *name, size_t most, pinfeed_error *error);
/* Sets *at to the first place of the name, or to -1. */
pinfeed_status pf_names_find(pf_names *names, const char *name, int64_t *at, pinfeed_error *error);
/* The place of the first `length` bytes of a name, or -1. It sees only the names that were there at
 * the last pf_names_find(), and changes nothing, so threads may share the list. */
int64_t pf_names_look_up(const pf_names *names, const char *name, size_t length);
/* Finds the name, or adds it. */
pinfeed_status pf_names_intern(pf_names *names, const char *name, int64_t *at,
                               pinfeed_error *error);
/* The same for the first `length` bytes of a name. */
pinfeed_status pf_names_intern_part(pf_names *names, const char *name, size_t length, int64_t *at,
                                    pinfeed_error *error);

/* An array to end with free(), valid until the list changes. NULL when out of memory. */
const char **pf_names_pointers(const pf_names *names);
/* Appends "a, b, c" or "none" to the message, as far as there is room. */
void pf_names_append_to_error(const pf_names *names, pinfeed_error *error);

/* For qsort() on `char *`. UTF-8 then sorts as Python sorts strings, in any locale. */
int pf_compare_strings(const void *a, const void *b);

/* Of the first `length` bytes of a name. `extensions` is as in ".jpg.png". Case does not matter. */
bool pf_ends_in_one_of(const char *extensions, const char *name, size_t length);

#endif
