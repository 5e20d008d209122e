/* Integers and bools to int32 or int64, with no float in between. Input may have any alignment. */
#ifndef PF_BASE_INTEGERS_H
#define PF_BASE_INTEGERS_H

#include <pinfeed/core.h>

/* Whether `to` holds every value of `from`. Both are integers or bool. */
bool pf_integers_fit(pinfeed_dtype to, pinfeed_dtype from);

/* Whether an integer type holds this value, which is not negative. */
bool pf_integer_fits(pinfeed_dtype dtype, int64_t value);

/* The first of the values that `to` cannot hold, or `count`. */
size_t pf_find_misfit(pinfeed_dtype to, const void *values, pinfeed_dtype from, size_t count);

/* A value that does not fit wraps. It fetches as many bytes from `next` meanwhile, unless that is
 * 0. `streaming` lets whole cache lines be stored around the cache. */
void pf_cast_integers(void *to, pinfeed_dtype output, const void *from, pinfeed_dtype input,
                      size_t count, uintptr_t next, bool streaming);

#endif
