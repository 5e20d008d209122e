/* The frame of a public call that opens inputs, and whose settings may be NULL. */
#ifndef PF_API_OPTIONS_H
#define PF_API_OPTIONS_H

#include "base/settings.h"

typedef struct pf_opening {
    const pinfeed_settings *settings; /* the program's, or else the defaults */
    pinfeed_settings *defaults;
    pf_watch watch;
} pf_opening;

/* Checks the settings, and starts to report progress. After success, end it on the same thread. */
pinfeed_status pf_opening_begin(pf_opening *opening, const pinfeed_settings *settings,
                                pinfeed_error *error);
/* Gives `status`, or PINFEED_CANCELLED for a failure that the progress callback has caused. */
pinfeed_status pf_opening_end(pf_opening *opening, pinfeed_status status, pinfeed_error *error);

#endif
