/* Settings own a copy of each row of their schema, and one value for each: the one given, or else
 * the default. Names are unique. <pinfeed/options.h> has the rest of their functions. */
#ifndef PF_BASE_SETTINGS_H
#define PF_BASE_SETTINGS_H

#include <pinfeed/options.h>

/* Adds a row to the schema. Fails if it is malformed, or its name is taken. */
pinfeed_status pf_settings_add_option(pinfeed_settings *settings, const pinfeed_option *option,
                                      pinfeed_error *error);

#endif
