/* What a server's answer says, read from its headers. */
#ifndef PF_STORAGE_REMOTE_RESPONSE_H
#define PF_STORAGE_REMOTE_RESPONSE_H

#include "storage/remote/url.h"

#define PF_UNTOLD UINT64_MAX

#define PF_NOT_IN_REGION " ,./\\@:?#%"

enum { PF_MOST_ETAG = 200 };

typedef struct pf_response {
    int code;         /* 0 until the headers have ended */
    int pending_code; /* of the headers that are being read */
    uint64_t length;  /* of the body. Each of these numbers may be PF_UNTOLD */
    uint64_t first;   /* Content-Range */
    uint64_t last;
    uint64_t total;
    uint64_t modified; /* in seconds, like the next two */
    uint64_t date;
    uint64_t retry_after;
    bool is_encoded; /* the body was compressed for the journey */
    bool is_cut;     /* the body went on past what was kept */
    char etag[PF_MOST_ETAG];
    char region[64];    /* of an S3 bucket */
    char excerpt[1024]; /* the start of a failure's body */
} pf_response;

void pf_response_clear(pf_response *response);
/* Takes each line in turn, from the status line to the empty one. */
void pf_response_read_header(pf_response *response, pf_span line);

static inline bool pf_response_succeeded(const pf_response *response) {
    return response->code == 200 || response->code == 206;
}

static inline bool pf_response_redirects(const pf_response *response) {
    int code = response->code;
    return code == 301 || code == 302 || code == 303 || code == 307 || code == 308;
}

/* Seconds since 1970 for "Sun, 06 Nov 1994 08:49:37 GMT" or "1994-11-06T08:49:37Z"; or PF_UNTOLD.
 */
uint64_t pf_read_date(pf_span text);

#endif
