/* Files that are read together may store one field in different types. */
#ifndef PF_ARRAY_TREE_NUMBERS_H
#define PF_ARRAY_TREE_NUMBERS_H

#include <pinfeed/core.h>

/* The type that holds both, as in NumPy but never a 16-bit float. AUTO if either is complex. */
pinfeed_dtype pf_common_dtype(pinfeed_dtype a, pinfeed_dtype b);

/* Converts to a common type of `from_dtype`. */
void pf_widen_numbers(const void *from, pinfeed_dtype from_dtype, size_t count, void *to,
                      pinfeed_dtype to_dtype);

#endif
