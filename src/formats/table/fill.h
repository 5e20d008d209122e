/* What stands for a null in each column of a table. */
#ifndef PF_FORMATS_TABLE_FILL_H
#define PF_FORMATS_TABLE_FILL_H

#include "formats/table/columns.h"

/* Each text is "[COLUMN=]VALUE". Call it once the columns know their classes. */
pinfeed_status pf_columns_set_fills(pf_table_columns *columns, const char *const *texts,
                                    size_t count, pinfeed_error *error);

/* The error for a null in a column that has no fill. */
pinfeed_status pf_refuse_null(const pf_table_column *column, pinfeed_error *error);

#endif
