#include "storage/remote/client.h"

#include "base/progress.h"
#include "base/random.h"
#include "base/thread.h"
#include "base/util.h"
#include "storage/remote/pool.h"
#include "storage/remote/throttle.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#define FIRST_PAUSE (100 * PF_MILLISECOND)
#define LONGEST_PAUSE (10 * PF_SECOND)
#define ASSUMED_ROUND_TRIP (150 * PF_MILLISECOND)

enum { MOST_REDIRECTS = 10, MOST_ASKED_PAUSE_SECONDS = 60, NAP_MS = 50 };
/* Until a server has answered once, a failure to connect is more likely a typing error. */
enum { RETRIES_FOR_STRANGERS = 2 };

struct pf_client {
    uint64_t patience;
    uint64_t retries;
    _Atomic uint64_t quickest; /* of its answers, in nanoseconds; 0 before the first */
    pf_throttle throttle;
};

void pf_call_start(pf_call *call, const pf_service *service, void *user, const char *path) {
    memset(call, 0, offsetof(pf_call, link.text) + 1);
    call->path = path;
    call->service = service;
    call->user = user;
    call->recoveries = 0;
    call->salt = 0;
    pf_response_clear(&call->response);
}

pinfeed_status pf_take_turn(pf_turn *turn, pinfeed_error *error) {
    uint32_t generation = pf_process_generation();
    while (atomic_exchange(turn, generation) == generation) {
        PF_TRY(pf_wait_check(error));
        poll(NULL, 0, 5);
    }
    return PINFEED_OK;
}

void pf_end_turn(pf_turn *turn) {
    *turn = 0;
}

pinfeed_status pf_pause(uint64_t duration, pinfeed_error *error) {
    for (uint64_t now = pf_now(), end = now + duration; now < end; now = pf_now()) {
        poll(NULL, 0, (int)PF_MIN(pf_divide_up(end - now, PF_MILLISECOND), NAP_MS));
        PF_TRY(pf_wait_check(error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_client_create(const pinfeed_settings *settings, pf_client **out,
                                pinfeed_error *error) {
    pf_client *client = *out = calloc(1, sizeof *client);
    if (!client)
        return PF_NO_MEMORY(error);
    client->patience = (uint64_t)(pinfeed_settings_real(settings, "remote_timeout") * PF_SECOND);
    client->retries = pinfeed_settings_whole(settings, "remote_retries");
    pf_connections_join();
    return PINFEED_OK;
}

void pf_client_destroy(pf_client *client) {
    if (client)
        pf_connections_leave();
    free(client);
}

/* Forgets the credentials too. */
static void start_request(pf_call *call) {
    pf_http_request *request = &call->request;
    request->method = call->method;
    request->body = call->body;
    request->most = call->most;
    pf_string_clear(&request->user);
    request->uses_netrc = request->avoids_proxies = false;
    pf_string_clear(&request->url);
    pf_string *headers = pf_string_clear(&request->headers);
    pf_string_add(headers, "Accept-Encoding: identity\n");
    if (call->is_ranged)
        pf_string_add(headers, "Range: bytes=%" PRIu64 "-%" PRIu64 "\n", call->offset,
                      call->offset + call->most - 1);
    if (call->etag)
        pf_string_add(headers, "If-Match: %s\n", call->etag);
}

/* Addresses the object's own URL, or the link. Says whether that is on the object's origin. */
static pinfeed_status address(pf_call *call, bool *is_home, pinfeed_error *error) {
    pf_http_request *request = &call->request;
    start_request(call);
    request->certificates = NULL;
    PF_TRY(call->service->address(call->user, call, error));
    pf_url home = pf_url_split(request->url.text), link = pf_url_split(call->link.text);
    *is_home = !call->link.length || pf_url_same_origin(&home, &link);
    if (!*is_home)
        start_request(call);
    if (call->link.length)
        pf_string_add(pf_string_clear(&request->url), "%s", call->link.text);
    if (request->url.overflowed || request->headers.overflowed || call->link.overflowed)
        return PF_FAIL(error, PINFEED_ERROR_IO, "the URL or its credentials are longer than %s",
                       pf_size_text(sizeof request->url.text).text);
    return PINFEED_OK;
}

static bool only_adds_slash(const pf_url *from, const pf_url *to) {
    pf_string before, after;
    pf_url_unescape(pf_string_clear(&before), from->path, false);
    pf_url_unescape(pf_string_clear(&after), to->path, false);
    pf_string_add(&before, "/");
    return !strcmp(before.text, after.text);
}

/* PINFEED_END if the redirect is the answer. */
static pinfeed_status follow(pf_call *call, const char *location, pinfeed_error *error) {
    pf_url from = pf_url_split(call->request.url.text), to = pf_url_split(location);
    if ((call->found_folder = call->stops_at_folder && only_adds_slash(&from, &to)))
        return PINFEED_END;
    if (!pf_span_is(to.scheme, "https") &&
        !(pf_span_is(to.scheme, "http") && pf_span_is(from.scheme, "http")))
        return PF_FAIL(error, PINFEED_ERROR_IO,
                       "the server redirects from %.*s to %.*s, which is not safe to follow",
                       PF_SPAN(from.scheme), (int)PF_MIN(to.scheme.length, 16), to.scheme.text);
    /* libcurl copies our user and password into a relative redirect. */
    pf_string_add(pf_string_clear(&call->link), "%.*s://%s", PF_SPAN(to.scheme), to.host.text);
    call->link.overflowed |= call->location.overflowed;
    return PINFEED_OK;
}

static const char *meaning_of(int code) {
    switch (code) {
    case 401: return "the server asks for credentials";
    case 403: return "the server denies access";
    case 404: return "No such file on the server";
    case 412:
    case 416: return "the file has changed on the server; leave files unchanged during a run";
    case 429: return "the server asks for fewer requests";
    default: return code >= 500 ? "the server has failed" : "the server does not give the file";
    }
}

static pinfeed_status refuse(const pf_call *call, bool is_home, pinfeed_error *error) {
    int code = call->response.code;
    pf_error_set(error, code == 404 ? PINFEED_ERROR_DATA : PINFEED_ERROR_IO, "%s (HTTP %d%s)",
                 meaning_of(code), code, is_home ? "" : ", after a redirect");
    if (is_home && call->service->explain)
        call->service->explain(call->user, call, error);
    return error->status;
}

static bool may_pass(int code) {
    return code == 408 || code == 429 || (code >= 500 && code != 501 && code != 505);
}

/* Jitter keeps the threads and ranks that failed together from coming back together. */
static pinfeed_status pause_after(uint64_t failures, uint64_t asked, pinfeed_error *error) {
    uint64_t pause = PF_MIN(FIRST_PAUSE << PF_MIN(failures, 16), LONGEST_PAUSE);
    pf_random random = {pf_now() ^ (uintptr_t)error};
    pause = pause / 2 + pf_random_below(&random, pause / 2);
    if (asked != PF_UNTOLD)
        pause += PF_MIN(asked, MOST_ASKED_PAUSE_SECONDS) * PF_SECOND;
    return pf_pause(pause, error);
}

/* The start of a range is worth having: its caller asks for the rest. */
static pf_outcome exchange(pf_client *client, pf_call *call, pinfeed_error *error) {
    pf_connection *connection;
    if (pf_connections_take(&connection, error) != PINFEED_OK)
        return PF_GIVEN_UP;
    uint64_t began = pf_now();
    call->request.round_trip = client->quickest ? client->quickest : ASSUMED_ROUND_TRIP;
    call->request.make_way = pf_connections_close_idle;
    pf_outcome outcome = pf_connection_exchange(connection, &call->request, client->patience,
                                                &call->response, error);
    const char *location =
        pf_response_redirects(&call->response) ? pf_connection_location(connection) : NULL;
    pf_string_add(pf_string_clear(&call->location), "%s", location ? location : "");
    pf_connections_give_back(connection);
    uint64_t took = PF_MAX(pf_now() - began, 1);
    if (call->response.code && (!client->quickest || took < client->quickest))
        client->quickest = took;
    if (call->response.code != 206 || !call->is_ranged || outcome == PF_GIVEN_UP)
        return outcome;
    if (call->body->size)
        return PF_ANSWERED;
    if (outcome == PF_ANSWERED)
        pf_error_set(error, PINFEED_ERROR_IO, "the server sent an empty range");
    return PF_BROKEN;
}

/* Follows redirects up to an answer. A failure is worth up to `most_retries` more tries. */
static pinfeed_status try_once(pf_client *client, pf_call *call, uint64_t *most_retries,
                               pinfeed_error *error) {
    const pf_response *response = &call->response;
    *most_retries = 0;
    for (unsigned hops = 0; hops <= MOST_REDIRECTS; hops++) {
        bool is_home, is_old_link = call->link.length && !hops;
        PF_TRY(address(call, &is_home, error));
        pf_outcome outcome = exchange(client, call, error);
        if (outcome != PF_ANSWERED) {
            bool is_stranger = outcome == PF_UNREACHED && !client->quickest;
            *most_retries = outcome == PF_GIVEN_UP ? 0
                            : is_stranger          ? RETRIES_FOR_STRANGERS
                                                   : UINT64_MAX;
            call->response.code = 0;
            return error->status;
        }
        if (pf_response_succeeded(response))
            return PINFEED_OK;
        const char *location = call->location.length ? call->location.text : NULL;
        bool has_expired = is_old_link && !location && !may_pass(response->code);
        if (has_expired ||
            (is_home && call->service->recover && call->service->recover(call->user, call))) {
            pf_string_clear(&call->link);
            continue;
        }
        pinfeed_status status = location ? follow(call, location, error) : PINFEED_END;
        if (status == PINFEED_END) {
            *most_retries = may_pass(response->code) ? UINT64_MAX : 0;
            return refuse(call, is_home, error);
        }
        if (status != PINFEED_OK) {
            call->response.code = 0;
            return status;
        }
    }
    call->response.code = 0;
    return PF_FAIL(error, PINFEED_ERROR_IO, "the server redirects more than %d times",
                   MOST_REDIRECTS);
}

pinfeed_status pf_client_call(pf_client *client, pf_call *call, pinfeed_error *error) {
    pf_response_clear(&call->response);
    for (uint64_t failures = 0, spared = 0, successes = 0, most_retries;; failures++) {
        PF_TRY(pf_wait_check(error));
        PF_TRY(pf_throttle_enter(&client->throttle, error));
        pinfeed_status status = try_once(client, call, &most_retries, error);
        /* One such refusal may be chance, and is no reason to slow down. */
        bool is_crowded = failures && (call->response.code == 429 || call->response.code == 503);
        pf_throttle_leave(&client->throttle, status == PINFEED_OK ? PF_SERVED
                                             : is_crowded         ? PF_CROWDED
                                                                  : PF_NO_SIGN);
        /* While others are served, this one has only been unlucky. */
        spared += is_crowded && client->throttle.successes != successes && spared < client->retries;
        successes = client->throttle.successes;
        if (status == PINFEED_OK || failures - spared >= PF_MIN(most_retries, client->retries)) {
            if (status == PINFEED_ERROR_IO && failures && most_retries)
                pf_error_append(error, ", after %" PRIu64 " tries", failures + 1);
            return status;
        }
        pf_string_clear(&call->link);
        call->response.code = 0;
        PF_TRY(pause_after(failures, call->response.retry_after, error));
    }
}
