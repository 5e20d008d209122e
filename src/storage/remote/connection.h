/* A connection that carries one request at a time. Only this module calls libcurl. */
#ifndef PF_STORAGE_REMOTE_CONNECTION_H
#define PF_STORAGE_REMOTE_CONNECTION_H

#include "base/bytes.h"
#include "storage/remote/response.h"

typedef struct pf_http_request {
    const char *method; /* NULL for GET */
    pf_string url;
    pf_string headers; /* each ends with a newline */
    pf_string user;    /* "NAME:PASSWORD", as in a URL */
    bool uses_netrc;
    bool avoids_proxies;
    const char *certificates; /* a file; NULL for the environment's or the system's */
    uint64_t round_trip;      /* about how long connecting may take, in nanoseconds */
    /* Called now and then while a new connection gets no answer. */
    void (*make_way)(void);
    /* Takes up to `most` bytes of a success. With that much capacity, it is never reallocated. */
    pf_bytes *body;
    size_t most;
} pf_http_request;

typedef enum pf_outcome {
    PF_ANSWERED,
    PF_UNREACHED, /* there was no connection */
    PF_BROKEN,    /* it stalled or ended early; the headers and some of the body may have come */
    PF_GIVEN_UP   /* another try would not help */
} pf_outcome;

typedef struct pf_connection pf_connection;

/* The first one loads libcurl, so that a program with only local files never pays for that. */
pinfeed_status pf_connection_create(pf_connection **out, pinfeed_error *error);
void pf_connection_destroy(pf_connection *connection);

/* Waits for `patience` nanoseconds of silence at most, and only while pf_wait_check() allows. Any
 * outcome but PF_ANSWERED sets `error`, which never quotes the request. */
pf_outcome pf_connection_exchange(pf_connection *connection, const pf_http_request *request,
                                  uint64_t patience, pf_response *response, pinfeed_error *error);
/* The whole URL to which the last response redirects, or NULL. The next exchange ends it. */
const char *pf_connection_location(pf_connection *connection);

#endif
