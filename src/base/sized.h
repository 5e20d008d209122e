/* Structs that begin with their size, from callers built against any release. */
#ifndef PF_BASE_SIZED_H
#define PF_BASE_SIZED_H

#include <pinfeed/core.h>

/* Copies the caller's struct, or NULL for the defaults, over `local`. What the caller does not
 * know becomes zero; setting what we do not know is an error. `what` names the type. */
pinfeed_status pf_sized_import(void *local, size_t local_size, const void *given, const char *what,
                               pinfeed_error *error);

/* Fills the caller's struct as far as both sides know it, and zeroes the rest. */
pinfeed_status pf_sized_export(void *given, const void *local, size_t local_size, const char *what,
                               pinfeed_error *error);

/* Element `index` of the caller's array, whose stride is the first element's size. */
const void *pf_sized_at(const void *array, size_t index);

#endif
