/* The format of Parquet and Arrow files, which a registered reader parses. */
#ifndef PF_FORMATS_TABLE_TABLE_H
#define PF_FORMATS_TABLE_TABLE_H

#include "formats/format.h"

extern const pf_format pf_table_format;

#endif
