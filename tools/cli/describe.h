/* Words and JSON members that several commands share. */
#ifndef CLI_DESCRIBE_H
#define CLI_DESCRIBE_H

#include "json.h"

#include <pinfeed/pinfeed.h>

const char *transfer_name(pinfeed_transfer transfer);

/* These add members to the object that is open. */
void write_locality(json *out, const pinfeed_locality *locality);
void write_option(json *out, const pinfeed_option *option);
void write_array(json *out, const char *name, pinfeed_dtype dtype, const int64_t *shape,
                 size_t ndim);

#endif
