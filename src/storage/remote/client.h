/* Getting an answer from a server: retries and redirects. A client is safe on any
 * thread, and after fork(). Credentials go only to the origin that they were given for. */
#ifndef PF_STORAGE_REMOTE_CLIENT_H
#define PF_STORAGE_REMOTE_CLIENT_H

#include "storage/remote/connection.h"

#include <pinfeed/options.h>

#define PF_CLIENT_OPTIONS                                                                          \
    PINFEED_OPTION(REAL, "remote_timeout", .topic = "remote", .default_value = "15",               \
                   .positive = true, .max = 86400, .placeholder = "SECONDS",                       \
                   .help = "send a request again once its server has been silent for so long"),    \
        PINFEED_OPTION(WHOLE, "remote_retries", .topic = "remote", .default_value = "8",           \
                       .help = "how often a request is sent again, with growing pauses")

typedef struct pf_client pf_client;
typedef struct pf_call pf_call;

/* How one kind of server is spoken to. Each function gets the call's `user`. */
typedef struct pf_service {
    /* Before each try: sets the request's URL and credentials, and may add headers. */
    pinfeed_status (*address)(void *user, pf_call *call, pinfeed_error *error);
    /* Optional. After an answer other than success: true to try again at once, having changed
     * something. It is not asked about another origin's answer. */
    bool (*recover)(void *user, pf_call *call);
    /* Optional. Appends to the message for a failure, and may change its status. */
    void (*explain)(void *user, const pf_call *call, pinfeed_error *error);
} pf_service;

struct pf_call {
    /* What to ask for. */
    const char *path;
    const char *query; /* for the service; or NULL */
    const char *method;
    pf_bytes *body;
    size_t most;
    bool is_ranged; /* `most` bytes from `offset`. Fewer may come, but at least one */
    uint64_t offset;
    const char *etag;     /* that the object must have, or NULL */
    bool stops_at_folder; /* a redirect that only adds a slash then fails, and sets the next */
    bool found_folder;
    /* Where an earlier call was redirected, or empty. This one tries it first, and replaces it. */
    pf_string link;

    /* The service's own. */
    const pf_service *service;
    void *user;
    unsigned recoveries; /* flags for what it has tried */
    uint64_t salt;       /* what names the object, beyond its path */

    pf_http_request request;
    pf_response response;
    pf_string location; /* the response's */
};

/* A lock to hold through a call. Waiting for it can be cancelled, and fork() frees it. */
typedef _Atomic uint32_t pf_turn;
pinfeed_status pf_take_turn(pf_turn *turn, pinfeed_error *error);
void pf_end_turn(pf_turn *turn);
/* Sleeps for so many nanoseconds, unless it is cancelled. */
pinfeed_status pf_pause(uint64_t duration, pinfeed_error *error);

/* A call is large, and most of it is unused room, which this leaves alone. */
void pf_call_start(pf_call *call, const pf_service *service, void *user, const char *path);

pinfeed_status pf_client_create(const pinfeed_settings *settings, pf_client **out,
                                pinfeed_error *error);
void pf_client_destroy(pf_client *client);

/* PINFEED_OK for 200 or 206. PINFEED_ERROR_DATA only where the server says that nothing is there.
 * The response is the last one, with a code of 0 if none came. */
pinfeed_status pf_client_call(pf_client *client, pf_call *call, pinfeed_error *error);

#endif
