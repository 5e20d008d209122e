/* Checking and copying the descriptions of fields. */
#ifndef PF_SOURCE_FIELDS_H
#define PF_SOURCE_FIELDS_H

#include "source/source.h"

pinfeed_status pf_check_field_name(const char *name, pinfeed_error *error);

/* A copy of `count` strings in one allocation, to end with free(). NULL when out of memory. */
const char **pf_copy_names(const char *const *names, size_t count);

/* How many of the first axes differ from row to row. */
static inline uint32_t pf_varying_axes(const pinfeed_field *field) {
    return field->kind == PINFEED_FIELD_RAGGED ? 2 : field->kind == PINFEED_FIELD_SEQUENCE;
}

/* The bytes of a dense row, or of the largest of those that vary. */
size_t pf_field_bytes(const pinfeed_field *field);
/* The bytes of a row whose size is as a sink's open() takes it. */
size_t pf_row_bytes(const pinfeed_field *field, uint32_t height, uint32_t width);
/* Gives a sink such a row, of any kind but CSR. */
void pf_put_row(pf_sink *sink, const pinfeed_field *field, uint32_t row, uint32_t height,
                uint32_t width, const void *bytes);
/* Gives it zeros: one pixel of a ragged field, and nothing of a sequence. */
void pf_put_zeros(pf_sink *sink, const pinfeed_field *field, uint32_t row);

/* Folds a field's type and shape into a hash. Its name is not part of the data. */
uint64_t pf_hash_field(uint64_t hash, const pinfeed_field *field);

/* The position of a field, or field_count if there is none of that name. */
size_t pf_field_position(const pinfeed_source *source, const char *name);
/* The same, but an unknown name is an error that lists the fields. */
pinfeed_status pf_find_field(const pinfeed_source *source, const char *name, size_t *index,
                             pinfeed_error *error);
/* The name from before there were views. */
static inline const char *pf_stored_name(const pinfeed_field *field) {
    return field->view_of ? field->view_of : field->name;
}

/* As pf_find_field(), but a stored name finds its first view too. */
pinfeed_status pf_find_stored_field(const pinfeed_source *source, const char *name, size_t *index,
                                    pinfeed_error *error);
/* How many fields from this one on are views of the same; 1 if it is no view. */
size_t pf_count_views(const pinfeed_source *source, size_t field);
/* The role that the options `masks` and `boxes` give a field. `settings` may be NULL. */
pinfeed_role pf_role_of(const pinfeed_settings *settings, const char *name);

/* The field that an option means when it names none: image, X, x or the sequence input_ids, or else
 * the first that is no mask or boxes. */
size_t pf_main_field(const pinfeed_source *source);

/* A copy of the field. An integer sequence called labels, unless it labels boxes, gets the pad
 * value -100, which torch's losses ignore, and a batch type that can hold it. */
pinfeed_field pf_with_default_padding(const pinfeed_source *source, size_t index);

bool pf_same_field_names(const pinfeed_source *a, const pinfeed_source *b);

/* Appends "x, y" to the message. */
void pf_append_field_names(pinfeed_error *error, const pinfeed_source *source);

#endif
