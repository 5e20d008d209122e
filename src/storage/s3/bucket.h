/* Where a bucket is, and what a page of its listing says. */
#ifndef PF_STORAGE_S3_BUCKET_H
#define PF_STORAGE_S3_BUCKET_H

#include "storage/remote/remote.h"

/* Amazon's own domain for a region. */
const char *pf_aws_domain(const char *region);

typedef enum pf_addressing {
    PF_ADDRESS_AUTO,
    PF_ADDRESS_BY_PATH,
    PF_ADDRESS_BY_HOST
} pf_addressing;

/* The canonical URL of "s3://BUCKET/KEY". An empty `endpoint` is Amazon's. */
void pf_bucket_url(pf_string *url, const char *path, const char *endpoint, const char *region,
                   pf_addressing addressing);

/* `name` has no slash. It is empty for the key that some tools write to mark the folder itself. */
typedef pinfeed_status pf_visit_key(void *user, const char *name, pf_remote_facts *facts,
                                    pinfeed_error *error);

/* Reads an answer to ListObjectsV2, with a slash as the delimiter. `token` is the next page's, or
 * empty after the last. A file whose ETag is not told has none in its facts. */
pinfeed_status pf_read_bucket_page(pf_span page, const char *prefix, pf_visit_key *visit,
                                   void *user, pf_string *token, pinfeed_error *error);

#endif
