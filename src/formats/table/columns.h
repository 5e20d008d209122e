/* The columns that were chosen from a table, and the fields that they become. */
#ifndef PF_FORMATS_TABLE_COLUMNS_H
#define PF_FORMATS_TABLE_COLUMNS_H

#include "base/warnings.h"
#include "formats/table/schema.h"

#include <pinfeed/source.h>

typedef struct pf_table_column {
    char *name;
    char *field_name;      /* NULL if it is the same */
    pf_column_type stored; /* as the schema has it, which every file must share */
    pf_column_type type;   /* with what the metadata and the values add to that */
    uint32_t axes;         /* of a fixed list that the metadata gives a shape; else 0 */
    int64_t shape[PF_MOST_LEVELS];
    int64_t longest; /* of a sequence */
    pf_names classes;
    const char **class_names;
    uint32_t sample_rate; /* that the metadata asks of its sound; or 0 */
    bool is_mono;         /* likewise */
    char unmet[64];       /* what else it asks, which no stage does; or empty */
    bool is_unfit;
    /* What stands for a null: a text, which a column of numbers also has as one of its own. */
    char *fill_text; /* or NULL */
    bool has_fill;   /* it is of use to this column */
    uint8_t fill[8];
    uint32_t *lengths; /* of every row, or NULL; PF_NULL_LENGTH for a null */
} pf_table_column;

#define PF_NULL_LENGTH UINT32_MAX

/* It starts zeroed. End it after a failure too. */
typedef struct pf_table_columns {
    pf_table_column *at;
    size_t count;
    bool are_named;   /* by the user, so that none may be left out */
    pf_names refused; /* "NAME (WHY)" for each that is left out */
} pf_table_columns;

static inline bool pf_holds_media(const pf_table_column *column) {
    return column->type.content >= PF_CONTENT_FILES;
}

static inline bool pf_is_sequence(const pf_table_column *column) {
    const pf_column_type *type = &column->type;
    return type->content == PF_CONTENT_TEXT || type->content == PF_CONTENT_BYTES ||
           (type->levels && type->lengths[0] == PF_VARIES);
}

/* Takes the columns of these names, or a struct's members for its name. With no names, it takes all
 * that can be fields. */
pinfeed_status pf_columns_choose(pf_table_columns *columns, const pf_schema *schema,
                                 const char *const *names, size_t count, pinfeed_error *error);
/* Fails if the user named the column, and else marks it to be left out. */
pinfeed_status pf_columns_refuse(pf_table_columns *columns, pf_table_column *column,
                                 const char *why, pinfeed_error *error);
/* Drops the marked columns, and fills a field for each of the rest. The columns own what those
 * point to. `field_name`, or NULL, is for the only one. */
pinfeed_status pf_columns_describe(pf_table_columns *columns, const char *field_name,
                                   pinfeed_field *fields, const char *table, pf_warnings *warnings,
                                   pinfeed_error *error);
void pf_columns_end(pf_table_columns *columns);

#endif
