/* SHA-256 and its HMAC, for signatures. libcurl offers neither, and signs S3's requests in a
 * different way in almost every version. */
#ifndef PF_STORAGE_S3_SHA256_H
#define PF_STORAGE_S3_SHA256_H

#include <stddef.h>
#include <stdint.h>

typedef struct pf_sha256 {
    uint8_t bytes[32];
} pf_sha256;

pf_sha256 pf_sha256_of(const void *bytes, size_t size);
pf_sha256 pf_sha256_hmac(const void *key, size_t key_size, const char *text);

#endif
