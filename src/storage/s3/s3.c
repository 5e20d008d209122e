/* s3://BUCKET/KEY, at Amazon or any other endpoint. A key is taken as it is, with no escapes. */
#include "base/names.h"
#include "base/random.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/util.h"
#include "storage/remote/markup.h"
#include "storage/s3/bucket.h"
#include "storage/s3/keys.h"
#include "storage/s3/profile.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_PAGE_BYTES (64 * PF_MIB)
/* How often keys are looked for again, at most, while they are about to expire or are refused. */
#define RENEWAL_INTERVAL (10 * PF_SECOND)

enum { RENEWAL_MARGIN_SECONDS = 300, MOST_EMPTY_PAGES = 10000 };
enum { TRIED_OTHER_REGION = 1, TRIED_NEW_KEYS = 2 };

static const pinfeed_option options[] = {
    PF_CLIENT_OPTIONS,
    PINFEED_OPTION(TEXT, "s3_endpoint", .topic = "remote", .placeholder = "URL",
                   .help = "a server in place of Amazon's, ahead of AWS_ENDPOINT_URL"),
    PINFEED_OPTION(TEXT, "s3_region", .topic = "remote", .placeholder = "NAME",
                   .help = "the buckets' region, ahead of AWS_REGION"),
    PINFEED_OPTION(TEXT, "s3_profile", .topic = "remote", .placeholder = "NAME",
                   .help = "a profile in ~/.aws, ahead of AWS_PROFILE and of keys in variables"),
    PINFEED_OPTION(BOOL, "s3_anonymous", .topic = "remote",
                   .help = "sign no request, even if there are keys"),
    PINFEED_OPTION(BOOL, "s3_metadata", .topic = "remote",
                   .help =
                       "without other keys, ask the instance's or container's metadata service"),
};

typedef struct region_name {
    char text[sizeof((pf_response *)0)->region];
} region_name;

typedef struct session {
    pf_remote remote;
    char endpoint[1024], token_service[1024], profile[256];
    region_name region;
    pf_addressing addressing;
    bool is_anonymous;
    pf_key_search search;

    pf_turn renewal;
    _Atomic uint64_t renewed_at;
    /* Under PF_LOCK_REMOTE. */
    pf_aws_keys keys;
    pf_names moved_buckets; /* that lie in another region */
    pf_bytes their_regions;
} session;

/* Settings. */

static pf_span first_given(const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (texts[i] && *texts[i])
            return pf_span_of(texts[i]);
    return pf_span_of("");
}

#define FIRST_GIVEN(...)                                                                           \
    first_given((const char *[]){__VA_ARGS__}, PF_COUNT(((const char *[]){__VA_ARGS__})))

static pinfeed_status set_endpoint(char *endpoint, size_t capacity, pf_span given,
                                   pinfeed_error *error) {
    while (given.length && given.text[given.length - 1] == '/')
        given.length--;
    const char *scheme = !given.length || pf_span_contains(given, "://") ? "" : "https://";
    bool fits = (size_t)snprintf(endpoint, capacity, "%s%.*s", scheme, PF_SPAN(given)) < capacity;
    pf_url url = pf_url_split(endpoint);
    if (!given.length || (fits && pf_url_has_valid_host(&url) && !strpbrk(endpoint, "@?# \r\n") &&
                          (pf_span_is(url.scheme, "http") || pf_span_is(url.scheme, "https"))))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                   "the endpoint is not like https://example.com:9000; check `s3_endpoint`, "
                   "AWS_ENDPOINT_URL and the profile");
}

static pinfeed_status configure(session *self, const pinfeed_settings *settings,
                                const pf_aws_profile *profile, pinfeed_error *error) {
    pf_span region = FIRST_GIVEN(pinfeed_settings_text(settings, "s3_region"),
                                 pf_variable("AWS_REGION"), pf_variable("AWS_DEFAULT_REGION"));
    region = region.length ? region : pf_aws_profile_get(profile, "region");
    pf_keep_word(self->region.text, sizeof self->region.text,
                 region.length ? region : pf_span_of("us-east-1"), PF_NOT_IN_REGION);
    if (!*self->region.text)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the region is not a name like us-east-1; check `s3_region`, "
                       "AWS_REGION and the profile");

    pf_span style = pf_aws_profile_get_for_s3(profile, "addressing_style");
    self->addressing = pf_span_is(style, "path")      ? PF_ADDRESS_BY_PATH
                       : pf_span_is(style, "virtual") ? PF_ADDRESS_BY_HOST
                                                      : PF_ADDRESS_AUTO;
    pf_span endpoint = FIRST_GIVEN(pinfeed_settings_text(settings, "s3_endpoint"),
                                   pf_variable("AWS_ENDPOINT_URL_S3"),
                                   pf_variable("AWS_ENDPOINT_URL"), pf_variable("S3_ENDPOINT_URL"));
    endpoint = endpoint.length ? endpoint : pf_aws_profile_get_for_s3(profile, "endpoint_url");
    endpoint = endpoint.length ? endpoint : pf_aws_profile_get(profile, "endpoint_url");
    PF_TRY(set_endpoint(self->endpoint, sizeof self->endpoint, endpoint, error));

    char amazon[128];
    snprintf(amazon, sizeof amazon, "sts.%s.%s", self->region.text,
             pf_aws_domain(self->region.text));
    endpoint =
        FIRST_GIVEN(pf_variable("AWS_ENDPOINT_URL_STS"), pf_variable("AWS_ENDPOINT_URL"), amazon);
    return set_endpoint(self->token_service, sizeof self->token_service, endpoint, error);
}

/* Keys. */

static pinfeed_status find_keys(session *self, pinfeed_error *error) {
    pf_aws_keys keys;
    PF_TRY(pf_find_aws_keys(&self->search, &keys, error));
    pf_lock_library(PF_LOCK_REMOTE);
    self->keys = keys;
    pf_unlock_library(PF_LOCK_REMOTE);
    return PINFEED_OK;
}

/* One thread looks, and those that waited for it find the work done. */
static pinfeed_status renew_keys(session *self, pinfeed_error *error) {
    PF_TRY(pf_take_turn(&self->renewal, error));
    pinfeed_status status = PINFEED_OK;
    if (!self->renewed_at || pf_now() - self->renewed_at > RENEWAL_INTERVAL) {
        status = find_keys(self, error);
        self->renewed_at = pf_now();
    }
    pf_end_turn(&self->renewal);
    return status;
}

static void copy_keys(const session *self, pf_aws_keys *keys) {
    pf_lock_library(PF_LOCK_REMOTE);
    *keys = self->keys;
    pf_unlock_library(PF_LOCK_REMOTE);
}

/* A failure to renew matters only once the old keys have expired. */
static pinfeed_status take_keys(session *self, bool were_refused, time_t now, pf_aws_keys *keys,
                                pinfeed_error *error) {
    copy_keys(self, keys);
    if (!*keys->id || (!were_refused && (uint64_t)now + RENEWAL_MARGIN_SECONDS < keys->expires))
        return PINFEED_OK;
    pinfeed_status status = renew_keys(self, error);
    copy_keys(self, keys);
    return status == PINFEED_ERROR_IO && (uint64_t)now < keys->expires ? PINFEED_OK : status;
}

/* The service. */

static pf_span bucket_of(const char *path) {
    path += strlen("s3://");
    return (pf_span){path, strcspn(path, "/")};
}

static region_name region_of(const session *self, const char *path) {
    pf_span bucket = bucket_of(path);
    pf_lock_library(PF_LOCK_REMOTE);
    int64_t at = pf_names_look_up(&self->moved_buckets, bucket.text, bucket.length);
    region_name region = at < 0 ? self->region : ((region_name *)self->their_regions.data)[at];
    pf_unlock_library(PF_LOCK_REMOTE);
    return region;
}

static bool move_bucket(session *self, const char *path, const region_name *region) {
    pf_span bucket = bucket_of(path);
    int64_t at, ignored;
    pf_lock_library(PF_LOCK_REMOTE);
    bool is_moved =
        pf_bytes_reserve(&self->their_regions, (self->moved_buckets.count + 1) * sizeof *region) &&
        pf_names_intern_part(&self->moved_buckets, bucket.text, bucket.length, &at, NULL) ==
            PINFEED_OK;
    if (is_moved)
        ((region_name *)self->their_regions.data)[at] = *region;
    pf_names_find(&self->moved_buckets, "", &ignored, NULL); /* lets a look-up see it */
    pf_unlock_library(PF_LOCK_REMOTE);
    return is_moved;
}

static pinfeed_status address(void *user, pf_call *call, pinfeed_error *error) {
    session *self = user;
    region_name region = region_of(self, call->path);
    pf_bucket_url(&call->request.url, call->path, self->endpoint, region.text, self->addressing);
    if (call->query)
        pf_string_add(&call->request.url, "?%s", call->query);
    call->request.certificates = pf_variable("AWS_CA_BUNDLE");
    call->salt = pf_hash_text(0, self->endpoint);
    pf_aws_keys keys;
    PF_TRY(take_keys(self, call->recoveries & TRIED_NEW_KEYS, time(NULL), &keys, error));
    if (*keys.id)
        pf_sign_request(&call->request, &keys, region.text, time(NULL));
    return PINFEED_OK;
}

/* Only the code is ever shown, since the rest of an error may quote the keys. */
static pf_span code_of(const pf_call *call) {
    pf_span code = pf_markup_find(pf_span_of(call->response.excerpt), "Code");
    size_t letters = strspn(code.text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    return letters == code.length ? code : pf_span_of("");
}

static bool recover(void *user, pf_call *call) {
    const pf_response *response = &call->response;
    region_name told = {""};
    pf_keep_word(told.text, sizeof told.text,
                 *response->region ? pf_span_of(response->region)
                                   : pf_markup_find(pf_span_of(response->excerpt), "Region"),
                 PF_NOT_IN_REGION);
    unsigned step = 0;
    if (*told.text && (pf_response_redirects(response) || response->code == 400))
        step = move_bucket(user, call->path, &told) ? TRIED_OTHER_REGION : 0;
    if (pf_span_is(code_of(call), "ExpiredToken") ||
        pf_span_is(code_of(call), "InvalidAccessKeyId"))
        step = TRIED_NEW_KEYS;
    step &= ~call->recoveries;
    call->recoveries |= step;
    return step;
}

static void explain(void *user, const pf_call *call, pinfeed_error *error) {
    const session *self = user;
    pf_span code = code_of(call);
    bool is_signed = strstr(call->request.headers.text, "\nAuthorization:");
    if (code.length)
        pf_error_append(error, ": %.*s", PF_SPAN(code));
    if (pf_span_is(code, "NoSuchBucket"))
        error->status = PINFEED_ERROR_IO;
    if (call->response.code != 403 && (is_signed || call->response.code != 400))
        return;
    pf_error_append(error, is_signed ? "; check the keys and their rights. Without the right to "
                                       "list, a missing file is denied too"
                           : self->is_anonymous ? "; leave out `s3_anonymous`"
                                                : "; no keys were found, so set AWS_ACCESS_KEY_ID "
                                                  "and AWS_SECRET_ACCESS_KEY, `s3_profile` or "
                                                  "`s3_metadata`");
}

static const pf_service service = {address, recover, explain};

/* The storage. */

static void end_session(void *user) {
    session *self = user;
    pf_remote_end(&self->remote);
    pf_names_free(&self->moved_buckets);
    free(self->their_regions.data);
    free(self);
}

static pinfeed_status set_up(session *self, const pinfeed_settings *settings,
                             pinfeed_error *error) {
    PF_TRY(pf_remote_start(&self->remote, &service, settings, error));
    const char *name = pinfeed_settings_text(settings, "s3_profile");
    snprintf(self->profile, sizeof self->profile, "%s", name ? name : "");
    self->is_anonymous = pinfeed_settings_whole(settings, "s3_anonymous");
    self->search = (pf_key_search){*self->profile ? self->profile : NULL,
                                   pinfeed_settings_whole(settings, "s3_metadata"),
                                   self->token_service, self->remote.client};
    pf_aws_profile profile;
    pinfeed_status status = pf_aws_profile_load(&profile, self->search.profile, error);
    if (status == PINFEED_OK)
        status = configure(self, settings, &profile, error);
    pf_aws_profile_end(&profile);
    return status != PINFEED_OK || self->is_anonymous ? status : find_keys(self, error);
}

static pinfeed_status start_session(void *user, const pinfeed_settings *settings, void **out,
                                    pinfeed_error *error) {
    (void)user;
    session *self = *out = calloc(1, sizeof *self);
    if (!self)
        return PF_NO_MEMORY(error);
    pinfeed_status status = set_up(self, settings, error);
    if (status != PINFEED_OK)
        end_session(self);
    return status;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table's signature */
static pinfeed_status admit(void *user, char *input, size_t capacity, pinfeed_error *error) {
    (void)user, (void)capacity;
    pf_span bucket = bucket_of(input);
    if (!bucket.length || strcspn(bucket.text, "@*?[") < bucket.length ||
        (memchr(bucket.text, ':', bucket.length) && strchr(input, '@')))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "an input is not like s3://BUCKET/KEY; the bucket cannot be a pattern, and "
                       "keys belong in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a profile");
    return PINFEED_OK;
}

typedef struct walk {
    session *self;
    const char *folder;
    pinfeed_visit_entry *visit; /* or NULL, to see only whether the folder has anything */
    void *listing;
    size_t count;
} walk;

static pinfeed_status note_and_visit(void *user, const char *name, pf_remote_facts *facts,
                                     pinfeed_error *error) {
    walk *at = user;
    pinfeed_path_info info = {.kind = facts->kind};
    at->count++;
    if (!at->visit || !*name || !strcmp(name, ".") || !strcmp(name, ".."))
        return PINFEED_OK;
    pf_string path;
    pf_string_add(pf_string_clear(&path), "%s%s", at->folder, name);
    if (facts->kind == PINFEED_PATH_FOLDER || *facts->etag)
        PF_TRY(pf_remote_note(&at->self->remote, path.text, facts,
                              pf_hash_text(0, at->self->endpoint), error));
    return at->visit(at->listing, name, &info, error);
}

static pinfeed_status read_pages(walk *at, pf_bytes *page, pinfeed_error *error) {
    pf_span bucket = bucket_of(at->folder);
    pf_string root, escaped, prefix, query, token;
    pf_string_add(pf_string_clear(&root), "s3://%.*s", PF_SPAN(bucket));
    pf_url_add_path(pf_string_clear(&escaped), pf_span_of(at->folder + root.length),
                    PF_ESCAPE_PATH);
    pf_url_unescape(pf_string_clear(&prefix), pf_span_of(escaped.text + 1), false);
    pf_string_clear(&token);
    for (size_t empty_pages = 0; empty_pages < MOST_EMPTY_PAGES;) {
        pf_string_add(pf_string_clear(&query), "%s", token.length ? "continuation-token=" : "");
        pf_url_escape(&query, pf_span_of(token.text), PF_ESCAPE_VALUE);
        pf_string_add(&query, "%sdelimiter=%%2F&encoding-type=url&list-type=2&%sprefix=",
                      token.length ? "&" : "", at->visit ? "" : "max-keys=2&");
        pf_url_escape(&query, pf_span_of(prefix.text), PF_ESCAPE_VALUE);
        pf_call call;
        pf_call_start(&call, &service, at->self, root.text);
        call.query = query.text;
        call.body = page;
        call.most = MOST_PAGE_BYTES;
        PF_TRY(pf_client_call(at->self->remote.client, &call, error));

        size_t before = at->count;
        uint64_t old_token = pf_hash_text(0, token.text);
        PF_TRY(pf_read_bucket_page((pf_span){page->data, page->size}, prefix.text, note_and_visit,
                                   at, &token, error));
        if (!token.length || (at->count && !at->visit))
            return at->count || !prefix.length
                       ? PINFEED_OK
                       : PF_FAIL(error, PINFEED_ERROR_DATA, "No such file or folder in the bucket");
        if (pf_hash_text(0, token.text) == old_token)
            break;
        empty_pages = at->count == before ? empty_pages + 1 : 0;
    }
    return PF_FAIL(error, PINFEED_ERROR_IO, "the server's listing never ends");
}

static pinfeed_status list_folder(void *user, const char *folder, pinfeed_visit_entry *visit,
                                  void *listing, pinfeed_error *error) {
    pf_bytes page = {0};
    pinfeed_status status = read_pages(&(walk){user, folder, visit, listing, 0}, &page, error);
    free(page.data);
    return status;
}

/* A folder is any prefix that has keys. Some tools also mark one with an empty file. */
static pinfeed_status stat_path(void *user, const char *path, pinfeed_path_info *info,
                                pinfeed_error *error) {
    session *self = user;
    bool has_slash = path[strlen(path) - 1] == '/';
    bool may_be_file = !has_slash && path[strlen("s3://") + bucket_of(path).length];
    pf_remote_facts facts = {0};
    pinfeed_status as_file =
        may_be_file ? pf_remote_describe(&self->remote, path, &facts, error) : PINFEED_ERROR_DATA;
    info->kind = facts.kind;
    if (as_file == PINFEED_OK ? facts.size || facts.kind == PINFEED_PATH_FOLDER
                              : as_file != PINFEED_ERROR_DATA && !facts.is_denied)
        return as_file;

    pf_string folder;
    pinfeed_error cause;
    pf_string_add(pf_string_clear(&folder), "%s%s", path, has_slash ? "" : "/");
    pinfeed_status status = list_folder(self, folder.text, NULL, NULL, &cause);
    if (status != PINFEED_OK) {
        bool says_more = as_file == PINFEED_ERROR_DATA ||
                         (status != PINFEED_ERROR_DATA && status != PINFEED_ERROR_IO);
        return says_more ? pf_error_copy(error, &cause) : as_file;
    }
    facts = (pf_remote_facts){.kind = info->kind = PINFEED_PATH_FOLDER};
    return pf_remote_note(&self->remote, path, &facts, 0, error);
}

const pinfeed_storage pf_s3_storage = {
    .struct_size = sizeof(pinfeed_storage),
    .scheme = "s3",
    .options = options,
    .option_count = PF_COUNT(options),
    .connect = start_session,
    .disconnect = end_session,
    .admit = admit,
    .stat = stat_path,
    .list = list_folder,
    .open = pf_remote_open,
    .close = pf_remote_close,
    .read = pf_remote_read,
};
