/* A growing list of names, with look-up. A zeroed one is empty. */
#ifndef PF_H5AD_LABELS_H
#define PF_H5AD_LABELS_H

#include <pinfeed/core.h>

typedef struct pf_labels {
    char *text; /* every name, each with its NUL */
    size_t text_size, text_capacity;
    size_t *starts;
    size_t count, capacity;
    size_t *table; /* open addressing: a name's number plus one */
    size_t table_size, indexed;
} pf_labels;

static inline const char *pf_labels_at(const pf_labels *names, size_t at) {
    return names->text + names->starts[at];
}

void pf_labels_free(pf_labels *names);
uint64_t pf_labels_bytes(const pf_labels *names);
bool pf_labels_equal(const pf_labels *a, const pf_labels *b);

/* The name ends at a NUL or after `most` bytes. */
pinfeed_status pf_labels_add(pf_labels *names, const char *name, size_t most, pinfeed_error *error);
/* Sets *at to the first place of the name, or to -1. */
pinfeed_status pf_labels_find(pf_labels *names, const char *name, int64_t *at,
                              pinfeed_error *error);
/* Finds the name, or adds it. */
pinfeed_status pf_labels_intern(pf_labels *names, const char *name, int64_t *at,
                                pinfeed_error *error);

/* An array to end with free(), valid until the list changes. NULL when out of memory. */
const char **pf_labels_pointers(const pf_labels *names);
/* Appends "a, b, c" or "none" to the message, as far as there is room. */
void pf_labels_append_to_error(const pf_labels *names, pinfeed_error *error);

#endif
