/* A set of strings, numbered in the order that they came. It starts zeroed. */
#ifndef PF_IMAGES_NAMES_H
#define PF_IMAGES_NAMES_H

#include "base/bytes.h"

typedef struct pf_old_names {
    pf_bytes text;
    pf_bytes offsets; /* size_t, into `text` */
    size_t count;
    size_t *table; /* a number plus one, or 0 */
    size_t table_size;
} pf_old_names;

/* `text` holds no NUL. Finding is false for an absent name, and adding when out of memory. */
bool pf_old_names_find(const pf_old_names *names, const char *text, size_t length, size_t *number);
bool pf_old_names_add(pf_old_names *names, const char *text, size_t length, size_t *number);
/* It moves when a name is added. */
const char *pf_old_names_at(const pf_old_names *names, size_t number);
void pf_old_names_free(pf_old_names *names);

/* For qsort() on `char *`. UTF-8 then sorts as Python sorts strings. */
int pf_compare_strings(const void *a, const void *b);

#endif
