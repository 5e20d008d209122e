/* Finding AWS keys, in the order of AWS's own tools. No message quotes one. */
#ifndef PF_STORAGE_S3_KEYS_H
#define PF_STORAGE_S3_KEYS_H

#include "storage/remote/client.h"
#include "storage/s3/signature.h"

typedef struct pf_key_search {
    const char *profile; /* or NULL. One that is named comes before the environment's keys */
    bool asks_metadata;
    const char *token_service; /* STS's URL, for a web identity */
    pf_client *client;
} pf_key_search;

/* The keys stay anonymous if there are none. */
pinfeed_status pf_find_aws_keys(const pf_key_search *search, pf_aws_keys *keys,
                                pinfeed_error *error);
/* From the JSON of a credential_process or a metadata service. */
pinfeed_status pf_read_aws_keys(pf_span json, pf_aws_keys *keys, pinfeed_error *error);

#endif
