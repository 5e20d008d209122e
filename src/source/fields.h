/* Checking and copying the descriptions of fields. */
#ifndef PF_SOURCE_FIELDS_H
#define PF_SOURCE_FIELDS_H

#include "source/source.h"

pinfeed_status pf_check_field_name(const char *name, pinfeed_error *error);

/* A copy of `count` strings in one allocation, to end with free(). NULL when out of memory. */
const char **pf_copy_names(const char *const *names, size_t count);

/* The bytes of a dense row, or of the largest ragged one. */
size_t pf_field_bytes(const pinfeed_field *field);

/* Folds a field's type and shape into a hash. Its name is not part of the data. */
uint64_t pf_hash_field(uint64_t hash, const pinfeed_field *field);

/* The position of a field, or field_count if there is none of that name. */
size_t pf_field_position(const pinfeed_source *source, const char *name);
/* The same, but an unknown name is an error that lists the fields. */
pinfeed_status pf_find_field(const pinfeed_source *source, const char *name, size_t *index,
                             pinfeed_error *error);
/* The field that an option means when it names none: image, X or x, or else the first. */
size_t pf_main_field(const pinfeed_source *source);

bool pf_same_field_names(const pinfeed_source *a, const pinfeed_source *b);

/* Appends "x, y" to the message. */
void pf_append_field_names(pinfeed_error *error, const pinfeed_source *source);

#endif
