/* AWS Signature Version 4, for a request to S3 that has no body. */
#ifndef PF_STORAGE_S3_SIGNATURE_H
#define PF_STORAGE_S3_SIGNATURE_H

#include "storage/remote/connection.h"

#include <time.h>

typedef struct pf_aws_keys {
    char id[256]; /* empty for anonymous access */
    char secret[256];
    char token[8192];
    uint64_t expires; /* seconds since 1970, or PF_UNTOLD */
} pf_aws_keys;

/* Adds headers. The URL must be canonical: wholly escaped, and with its query in order. */
void pf_sign_request(pf_http_request *request, const pf_aws_keys *keys, const char *region,
                     time_t now);

#endif
