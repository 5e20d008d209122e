/* The source whose fields are the columns of tables. */
#ifndef PF_FORMATS_TABLE_TABLE_SOURCE_H
#define PF_FORMATS_TABLE_TABLE_SOURCE_H

#include "formats/format.h"
#include "formats/table/parts.h"

/* Takes over the parts, of which there is at least one, even on failure. `column` is the only one
 * to read, and `field_name` what to call the only one; either may be NULL. */
pinfeed_status pf_table_source_create(pf_table_parts *parts, const char *format, const char *column,
                                      const char *field_name, pf_open_context *context,
                                      pinfeed_source **out, pinfeed_error *error);

#endif
