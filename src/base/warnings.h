/* What a user should hear of, although the call succeeds: data that is left out, or that cannot
 * mean what was intended. A zeroed list is empty. All but clearing is safe on any thread. */
#ifndef PF_BASE_WARNINGS_H
#define PF_BASE_WARNINGS_H

#include "base/error.h"

#include <stdatomic.h>

typedef struct pf_warnings {
    struct pf_warning *_Atomic first;
} pf_warnings;

/* Adds a warning, unless the list has had one of the same `format`, which is a literal. So count
 * first and warn once, with the count, an example and the remedy. A repeat costs only a look at the
 * list. `warnings` may be NULL. It fails only when out of memory. */
pinfeed_status pf_warn(pf_warnings *warnings, pinfeed_error *error, const char *format, ...)
    PF_PRINTF(3, 4);
/* Copies those that are yet to be taken. False when out of memory. */
bool pf_warnings_inherit(pf_warnings *warnings, const pf_warnings *from);
/* Gives each message once, oldest first, and then NULL. The list still owns it. */
const char *pf_warnings_take(pf_warnings *warnings);
void pf_warnings_clear(pf_warnings *warnings);

#endif
