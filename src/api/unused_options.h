/* An option that no input takes would change nothing, without a word. So it is refused. */
#ifndef PF_API_UNUSED_OPTIONS_H
#define PF_API_UNUSED_OPTIONS_H

#include "formats/format.h"

/* Looks only at the inputs' paths and formats. */
pinfeed_status pf_check_options_are_taken(const pf_input *inputs, size_t count,
                                          const pinfeed_settings *settings, pinfeed_error *error);

#endif
