/* What only a table's values can tell: which binary columns hold images or sound, the longest row
 * of each sequence, the lengths of inner lists, and the names of categories. It loads only the
 * columns that it needs, one group at a time. */
#ifndef PF_FORMATS_TABLE_SURVEY_H
#define PF_FORMATS_TABLE_SURVEY_H

#include "formats/table/parts.h"

/* `longest` is the user's bound on sequences, or 0. The lengths of lists are kept where groups are
 * costly to load, as far as *room lasts, from which they are taken. */
pinfeed_status pf_survey_table(pf_table_parts *parts, pf_table_columns *columns, int64_t longest,
                               uint64_t *room, pinfeed_error *error);

#endif
