/* A spare label is a field "label" that nobody asked for and that release 1.0 did not read, such as
 * a tar's folders give. It is no part of the fingerprint, and gives way where it would keep sources
 * from being combined. */
#ifndef PF_SOURCE_SPARE_LABEL_H
#define PF_SOURCE_SPARE_LABEL_H

#include "source/source.h"

/* Whether `source` has a spare label, and but for that the fields of `other`. */
bool pf_differs_by_spare_label(const pinfeed_source *source, const pinfeed_source *other);

/* Replaces *source, which has a spare label, by the same without it. A failure leaves it alone. */
pinfeed_status pf_drop_spare_label(pinfeed_source **source, pinfeed_error *error);
/* The same with a warning, since no other label takes its place. */
pinfeed_status pf_lose_spare_label(pinfeed_source **source, pinfeed_error *error);

#endif
