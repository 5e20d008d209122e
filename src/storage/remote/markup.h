/* The little of HTML and XML that listings are made of. */
#ifndef PF_STORAGE_REMOTE_MARKUP_H
#define PF_STORAGE_REMOTE_MARKUP_H

#include "storage/remote/url.h"

#include <pinfeed/storage.h>

/* Finds the next <name>...</name>, and takes all up to its end off `rest`. */
bool pf_markup_next(pf_span *rest, const char *name, pf_span *content);
/* The content of the first such element, or nothing. */
pf_span pf_markup_find(pf_span text, const char *name);
/* Resolves references such as &amp; and &#34;. */
void pf_markup_unescape(pf_string *out, pf_span text);

/* Visits each file and folder of a server's own index page, once. Any other page is
 * PINFEED_ERROR_UNSUPPORTED, since its links need not be all that the folder holds. */
pinfeed_status pf_read_index_page(pf_span page, pinfeed_visit_entry *visit, void *listing,
                                  pinfeed_error *error);

#endif
