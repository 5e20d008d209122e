/* The library sees a URL as a path of plain names, with no escapes, user or query. Those stay in
 * the session, as a grant. A path belongs to the first grant for its host, unless a number in the
 * user's place names another: "https://2@host/file". */
#include "storage/remote/web.h"

#include "base/names.h"
#include "base/random.h"
#include "base/thread.h"
#include "base/util.h"
#include "storage/remote/markup.h"

#include <stdlib.h>

#define MOST_INDEX_BYTES (1024 * PF_MIB)

enum { TRIED_OTHER_SPELLING = 1 };

typedef struct session {
    pf_remote remote;
    /* Under PF_LOCK_REMOTE. These have one entry for each grant. */
    pf_names secrets; /* USER@HOST?QUERY, and whether "%2F" was typed */
    pf_names owners;  /* what its paths begin with, up to the host's end */
    pf_names typed;   /* the first URL that had it */

    pf_names listed; /* paths from listings that would pass for URLs with queries */
} session;

/* A query may end with a time, so only a colon before a name begins a member. */
static pf_span take_member(pf_span *query) {
    const char *colon = query->length ? memrchr(query->text, ':', query->length) : NULL;
    pf_span member = {colon, colon ? query->length - (size_t)(colon - query->text) : 0};
    if (member.length < 2 || (colon[1] >= '0' && colon[1] <= '9') || !strncmp(colon, "://", 3) ||
        memchr(colon, '&', member.length) || memchr(colon, '=', member.length))
        return pf_span_of("");
    query->length -= member.length;
    return member;
}

static bool has_escape(pf_span text, int lowest, int highest) {
    for (size_t i = 0; i < text.length; i++)
        if (pf_url_escape_at(text, i) >= lowest && pf_url_escape_at(text, i) <= highest)
            return true;
    return false;
}

/* Begins `path` with the grant's owner. */
static pinfeed_status grant(session *self, const pf_url *url, pf_string *path,
                            pinfeed_error *error) {
    pf_string text;
    pf_string_add(pf_string_clear(&text), "%.*s@%.*s?%.*s#%d", PF_SPAN(url->user),
                  PF_SPAN(url->host), PF_SPAN(url->query), has_escape(url->path, '/', '/'));
    int64_t at, first;
    PF_TRY(pf_names_intern(&self->secrets, text.text, &at, error));
    if ((size_t)at < self->owners.count) {
        pf_string_add(path, "%s", pf_names_at(&self->owners, (size_t)at));
        return PINFEED_OK;
    }
    pf_string_add(path, "%.*s://%.*s", PF_SPAN(url->scheme), PF_SPAN(url->host));
    PF_TRY(pf_names_find(&self->owners, path->text, &first, error));
    if (first >= 0)
        pf_string_add(pf_string_clear(path), "%.*s://%zu@%.*s", PF_SPAN(url->scheme),
                      (size_t)at + 1, PF_SPAN(url->host));
    pf_string_add(pf_string_clear(&text), "%.*s",
                  (int)(url->query.text + url->query.length - url->scheme.text), url->scheme.text);
    PF_TRY(pf_names_add(&self->typed, text.text, SIZE_MAX, error));
    return pf_names_add(&self->owners, path->text, SIZE_MAX, error);
}

pinfeed_status pf_web_admit(void *user, char *input, size_t capacity, pinfeed_error *error) {
    pf_url url = pf_url_split(input);
    if (!pf_url_has_valid_host(&url))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "a URL has no valid host and port; in a password, write / as %%2F, ? as "
                       "%%3F and # as %%23");
    pf_span member = take_member(&url.query);
    pf_string path;
    pf_lock_library(PF_LOCK_REMOTE);
    pinfeed_status status = grant(user, &url, pf_string_clear(&path), error);
    pf_unlock_library(PF_LOCK_REMOTE);
    PF_TRY(status);
    pf_url_unescape(&path, url.path.length ? url.path : pf_span_of("/"), true);
    pf_string_add(&path, "%.*s", PF_SPAN(member));
    if (path.length >= capacity)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "a URL is too long");
    memcpy(input, path.text, path.length + 1);
    return PINFEED_OK;
}

/* A link that is signed again is still the same file. Any other parameter may choose one. */
static uint64_t hash_query(pf_span query) {
    static const char *const signing[] = {
        "signature", "expires", "policy", "key-pair-id", "awsaccesskeyid", "googleaccessid", "sig",
        "se",        "st",      "skt",    "ske"};
    uint64_t hash = 0;
    while (query.length) {
        pf_span parameter = pf_span_cut(&query, '&'), value = parameter;
        pf_span name = pf_span_cut(&value, '=');
        bool signs = pf_span_is((pf_span){name.text, PF_MIN(name.length, 6)}, "x-amz-") ||
                     pf_span_is((pf_span){name.text, PF_MIN(name.length, 7)}, "x-goog-");
        for (size_t i = 0; i < PF_COUNT(signing); i++)
            signs |= pf_span_is(name, signing[i]);
        hash = signs ? hash : pf_hash_bytes(hash, parameter.text, parameter.length);
    }
    return hash;
}

/* A signature may cover the very spelling of the path that it came with. */
static bool find_typed(pf_span *typed, pf_span path) {
    size_t at = 0;
    for (size_t i = 0; i < path.length; i++) {
        int byte = pf_url_escape_at(*typed, at);
        bool is_escape = byte > 0 && byte != '/';
        if (at == typed->length || (is_escape ? (char)byte : typed->text[at]) != path.text[i])
            return false;
        at += is_escape ? 3 : 1;
    }
    bool ends = at == typed->length || typed->text[at] == ':';
    typed->length = at;
    return ends;
}

/* Leaves `typed` empty if the path has no grant. */
static pinfeed_status look_up(session *self, const char *path, pf_span owner, pf_string *typed,
                              bool *is_listed, pinfeed_error *error) {
    int64_t at = -1, listed = -1;
    pf_string_add(pf_string_clear(typed), "%.*s", PF_SPAN(owner));
    pf_lock_library(PF_LOCK_REMOTE);
    pinfeed_status status = pf_names_find(&self->owners, typed->text, &at, error);
    if (status == PINFEED_OK)
        status = pf_names_find(&self->listed, path, &listed, error);
    pf_string_add(pf_string_clear(typed), "%s",
                  at < 0 ? "" : pf_names_at(&self->typed, (size_t)at));
    pf_unlock_library(PF_LOCK_REMOTE);
    *is_listed = listed >= 0;
    return status;
}

static bool seems_to_have_query(const char *path) {
    const char *mark = strchr(path, '?');
    return mark && strchr(mark, '=');
}

/* A list of files may hold whole URLs, which no admit() has seen. One on a host of its own, or with
 * a query, is taken as typed. Where escapes leave a doubt, the other reading gets a second try. */
static pinfeed_status address(void *user, pf_call *call, pinfeed_error *error) {
    pf_url own = pf_url_split(call->path);
    pf_string text, *url = &call->request.url;
    bool is_listed;
    PF_TRY(look_up(user, call->path, (pf_span){call->path, (size_t)(own.path.text - call->path)},
                   &text, &is_listed, error));
    pf_url granted = text.length ? pf_url_split(text.text) : own;
    pf_span path = pf_span_of(own.path.text), query = granted.query, typed = granted.path;
    pf_escaping escaping = has_escape(typed, '/', '/') ? PF_ESCAPE_PATH_BUT_2F : PF_ESCAPE_PATH;
    bool flips = call->recoveries & TRIED_OTHER_SPELLING;

    pf_string_add(url, "%.*s://%.*s", PF_SPAN(own.scheme), PF_SPAN(own.host));
    if (text.length && !flips && find_typed(&typed, path)) {
        pf_url_add_path(url, typed, PF_ESCAPE_TYPED);
    } else if ((!text.length || (seems_to_have_query(path.text) && !is_listed)) != flips) {
        pf_url_add_path(url, own.path, PF_ESCAPE_TYPED);
        query = own.query.length ? own.query : query;
    } else {
        pf_url_add_path(url, path, escaping);
    }
    if (query.length) {
        pf_string_add(url, "?");
        pf_url_escape(url, query, PF_ESCAPE_TYPED);
    }
    pf_string_add(&call->request.user, "%.*s", PF_SPAN(granted.user));
    call->request.uses_netrc = text.length;
    call->salt = hash_query(query);
    return PINFEED_OK;
}

static bool recover(void *user, pf_call *call) {
    (void)user;
    if (call->response.code != 404 || call->recoveries ||
        !has_escape(pf_url_split(call->path).path, 0, 255))
        return false;
    call->recoveries = TRIED_OTHER_SPELLING;
    return true;
}

static void explain(void *user, const pf_call *call, pinfeed_error *error) {
    (void)user;
    if (call->response.code == 401)
        pf_error_append(error, "; give them in ~/.netrc, or as USER:PASSWORD@ before the host");
    else if (call->response.code == 403 && strchr(call->request.url.text, '?'))
        pf_error_append(error, "; a signed link may have expired");
}

static const pf_service service = {address, recover, explain};

void pf_web_disconnect(void *user) {
    session *self = user;
    pf_remote_end(&self->remote);
    pf_names_free(&self->secrets);
    pf_names_free(&self->owners);
    pf_names_free(&self->typed);
    pf_names_free(&self->listed);
    free(self);
}

pinfeed_status pf_web_connect(void *user, const pinfeed_settings *settings, void **out,
                              pinfeed_error *error) {
    (void)user;
    session *self = *out = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pinfeed_status status = pf_remote_start(&self->remote, &service, settings, error);
    if (status != PINFEED_OK)
        pf_web_disconnect(self);
    return status;
}

/* A zarr store shows by its metadata. PINFEED_END, with `error` untouched, if there is none. */
static pinfeed_status find_store(pf_remote *remote, const char *path, pinfeed_error *error) {
    static const char *const marks[] = {"zarr.json", ".zgroup", ".zarray"};
    for (size_t i = 0; i < PF_COUNT(marks); i++) {
        pf_string mark;
        pf_remote_facts facts = {0};
        pinfeed_error cause;
        pf_string_add(pf_string_clear(&mark), "%s/%s", path, marks[i]);
        pinfeed_status status = pf_remote_describe(remote, mark.text, &facts, &cause);
        if (status == PINFEED_OK)
            return pf_remote_note(remote, path, &(pf_remote_facts){.kind = PINFEED_PATH_FOLDER}, 0,
                                  error);
        if (status != PINFEED_ERROR_DATA && !facts.is_denied)
            return pf_error_copy(error, &cause);
    }
    return PINFEED_END;
}

/* Servers answer for a folder in any way, so a slash at the end is taken on trust, and a store is
 * looked for: first if the name says so, and else if nothing is there. */
pinfeed_status pf_web_stat(void *user, const char *path, pinfeed_path_info *info,
                           pinfeed_error *error) {
    const char *name = strrchr(path, '/') + 1;
    bool is_plain = !strpbrk(name, ":*?[");
    pinfeed_status status;
    info->kind = PINFEED_PATH_FOLDER;
    if (*pf_url_split(path).path.text != '/' || !*name)
        return PINFEED_OK;
    if (is_plain && pf_ends_in_one_of(".zarr", name, strlen(name)) &&
        (status = find_store(user, path, error)) != PINFEED_END)
        return status;
    pf_remote_facts facts = {.kind = PINFEED_PATH_FOLDER};
    status = pf_remote_describe(user, path, &facts, error);
    info->kind = facts.kind;
    if ((status != PINFEED_ERROR_DATA && !facts.is_denied) || !is_plain || strchr(name, '.'))
        return status;
    pinfeed_status as_store = find_store(user, path, error);
    if (as_store != PINFEED_END)
        return as_store;
    pf_error_append(error, "; a folder's URL may need a slash at its end");
    return status;
}

typedef struct walk {
    session *self;
    const char *folder;
    pinfeed_visit_entry *visit;
    void *listing;
} walk;

static pinfeed_status note_and_visit(void *user, const char *name, const pinfeed_path_info *info,
                                     pinfeed_error *error) {
    const walk *at = user;
    pf_string path;
    pf_string_add(pf_string_clear(&path), "%s%s", at->folder, name);
    if (seems_to_have_query(path.text)) {
        int64_t place;
        pf_lock_library(PF_LOCK_REMOTE);
        pinfeed_status status = pf_names_intern(&at->self->listed, path.text, &place, error);
        pf_unlock_library(PF_LOCK_REMOTE);
        PF_TRY(status);
    }
    if (info->kind == PINFEED_PATH_FOLDER)
        PF_TRY(pf_remote_note(&at->self->remote, path.text, &(pf_remote_facts){.kind = info->kind},
                              0, error));
    return at->visit(at->listing, name, info, error);
}

pinfeed_status pf_web_list(void *user, const char *folder, pinfeed_visit_entry *visit,
                           void *listing, pinfeed_error *error) {
    session *self = user;
    pf_bytes page = {0};
    pf_call call;
    pf_call_start(&call, &service, self, folder);
    call.body = &page;
    call.most = MOST_INDEX_BYTES;
    pinfeed_status status = pf_client_call(self->remote.client, &call, error);
    if (status == PINFEED_OK)
        status = pf_read_index_page((pf_span){page.data, page.size}, note_and_visit,
                                    &(walk){self, folder, visit, listing}, error);
    free(page.data);
    if (call.response.code == 403) /* nginx's answer where it has no index */
        status = error->status = PINFEED_ERROR_UNSUPPORTED;
    if (status == PINFEED_ERROR_UNSUPPORTED && call.response.code)
        pf_error_append(error, "; let the server list its folders, as with nginx's autoindex, or "
                               "name the files, as in part-{0..9} or in a list");
    return status;
}

const pinfeed_option pf_web_options[] = {PF_CLIENT_OPTIONS};
