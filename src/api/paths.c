#include "api/paths.h"

#include "api/registry.h"
#include "base/names.h"
#include "base/util.h"
#include "source/fields.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BRACES = 8, MOST_DIGITS = 18 };

static const pinfeed_storage *storage_for(const char *path) {
    const pinfeed_storage *calls, *for_any = NULL;
    for (size_t i = 0; (calls = pf_storage_at(i))->scheme; i++) {
        if (!pf_scheme_length(calls, path))
            continue;
        if (strcmp(calls->scheme, PINFEED_ANY_SCHEME) != 0)
            return calls;
        for_any = for_any ? for_any : calls;
    }
    return for_any ? for_any : calls;
}

pinfeed_status pf_paths_enter_storage(pf_paths *self, const char *path, pinfeed_error *error) {
    const pinfeed_storage *calls = storage_for(path);
    pf_storage **connected = self->storages->connected.data;
    for (size_t i = 0; i < self->storages->connected.size / sizeof *connected; i++)
        if ((self->storage = connected[i])->calls == calls)
            return PINFEED_OK;
    if (pf_storage_connect(calls, self->storages->settings, &self->storage, error) != PINFEED_OK)
        return pf_cannot_open(path, error);
    if (pf_bytes_append(&self->storages->connected, &self->storage, sizeof self->storage))
        return PINFEED_OK;
    pf_storage_release(self->storage);
    return PF_NO_MEMORY(error);
}

void pf_storages_end(pf_storages *storages) {
    pf_storage **connected = storages->connected.data;
    for (size_t i = 0; i < storages->connected.size / sizeof *connected; i++)
        pf_storage_release(connected[i]);
    free(connected);
}

static pinfeed_status add_path(pf_paths *self, const char *path, pinfeed_error *error) {
    if (self->found.count == PF_MOST_PATHS)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a pattern names more than %d files; merge them into larger ones",
                       PF_MOST_PATHS);
    return pf_names_add(&self->found, path, SIZE_MAX, error);
}

static pinfeed_status add_literal(pf_paths *self, const char *path, pinfeed_error *error) {
    pinfeed_path_info info;
    pinfeed_status status = pf_storage_stat(self->storage, path, &info, error);
    self->met_failure |= status == PINFEED_ERROR_IO;
    return status == PINFEED_OK ? add_path(self, path, error) : pf_cannot_open(path, error);
}

/* One level of a pattern, while its folder is listed. */
typedef struct level {
    pf_paths *paths;
    char *path; /* the folder, with room for PATH_MAX bytes */
    size_t length;
    const char *wildcard;
    const char *rest; /* from the next slash on */
} level;

static pinfeed_status match(pf_paths *self, char *path, size_t length, const char *pattern,
                            pinfeed_error *error);

static pinfeed_status match_entry(void *listing, const char *name, const pinfeed_path_info *info,
                                  pinfeed_error *error) {
    const level *at = listing;
    size_t length = at->length + strlen(name);
    if (fnmatch(at->wildcard, name, FNM_PERIOD) != 0 || length >= PATH_MAX ||
        (*at->rest && info->kind != PINFEED_PATH_FOLDER))
        return PINFEED_OK;
    char path[PATH_MAX];
    stpcpy(mempcpy(path, at->path, at->length), name);
    return *at->rest ? match(at->paths, path, length, at->rest, error)
                     : add_path(at->paths, path, error);
}

/* A listing can also fail halfway, and the files that it left out must not pass for absent. */
static bool is_no_folder(const pf_paths *self, const char *path) {
    pinfeed_path_info info;
    pinfeed_error ignored;
    pinfeed_status status = pf_storage_stat(self->storage, *path ? path : ".", &info, &ignored);
    return status == PINFEED_OK ? info.kind != PINFEED_PATH_FOLDER : status == PINFEED_ERROR_DATA;
}

/* Adds what `pattern` matches after the `length` bytes of `path`. What is absent is no match. */
static pinfeed_status match(pf_paths *self, char *path, size_t length, const char *pattern,
                            pinfeed_error *error) {
    const char *wild = pattern + strcspn(pattern, "*?[\\"), *start = wild;
    while (*wild && start > pattern && start[-1] != '/')
        start--;
    if (length + (size_t)(start - pattern) >= PATH_MAX)
        return PINFEED_OK;
    *(char *)mempcpy(path + length, pattern, (size_t)(start - pattern)) = '\0';
    char *wildcard = strndup(start, strcspn(start, "/"));
    level at = {self, path, strlen(path), wildcard, strchrnul(start, '/')};
    pinfeed_path_info info;
    pinfeed_status status = !wildcard ? PF_NO_MEMORY(error)
                            : *wild ? pf_storage_list(self->storage, path, match_entry, &at, error)
                                    : pf_storage_stat(self->storage, path, &info, error);
    free(wildcard);
    if (status == PINFEED_ERROR_DATA && (!*wild || is_no_folder(self, path)))
        return PINFEED_OK;
    return status == PINFEED_OK && !*wild ? add_path(self, path, error) : status;
}

static int compare_paths(const void *a, const void *b, void *text) {
    return strcmp((char *)text + *(const size_t *)a, (char *)text + *(const size_t *)b);
}

/* A host with a port, as in "http://[::1]:80/", holds no pattern and no member. */
static size_t root_length(const pf_paths *self, const char *path) {
    size_t scheme = pf_scheme_length(self->storage->calls, path);
    size_t end = scheme + strcspn(path + scheme, "/"), port = end;
    while (port > scheme && path[port - 1] >= '0' && path[port - 1] <= '9')
        port--;
    return scheme && path[end] && (path[scheme] == '[' || path[port - 1] == ':') ? end : 0;
}

/* Sorted by bytes, since the order of samples must not depend on the locale. */
static pinfeed_status add_matches(pf_paths *self, const char *pattern, pinfeed_error *error) {
    bool has_wildcard = strpbrk(pattern + root_length(self, pattern), "*?[");
    /* Asking a server for each name of a range in turn would take long. Opening them will tell. */
    if (!has_wildcard && self->found.count && !pf_storage_is_local(self->storage))
        return add_path(self, pattern, error);
    pinfeed_status status = add_literal(self, pattern, error);
    if (status != PINFEED_ERROR_IO || !has_wildcard)
        return status;
    if (!self->storage->calls->list) {
        pf_error_append(error, " (its storage has no listings, so it cannot be a pattern)");
        return status;
    }
    char path[PATH_MAX];
    size_t first = self->found.count, root = root_length(self, pattern);
    memcpy(path, pattern, root);
    if ((status = match(self, path, root, pattern + root, error)) != PINFEED_OK) {
        self->met_failure = true;
        pf_error_prefix(error, "cannot list the files of %s", pattern);
        return status;
    }
    if (self->found.count == first)
        return PF_FAIL(error, PINFEED_ERROR_IO, "no file matches %s; check the path", pattern);
    qsort_r(self->found.starts + first, self->found.count - first, sizeof *self->found.starts,
            compare_paths, self->found.text);
    return PINFEED_OK;
}

/* "{008..120}" or "{train,val}". */
typedef struct braces {
    const char *open;
    const char *close;
    bool is_range;
    long long first;
    long long last;
    int width;
} braces;

static bool parse_range(braces *group) {
    const char *first = group->open + 1;
    size_t first_digits = strspn(first, "0123456789");
    if (strncmp(first + first_digits, "..", 2) != 0)
        return false;
    const char *last = first + first_digits + 2;
    size_t last_digits = strspn(last, "0123456789");
    if (last + last_digits != group->close || !first_digits || !last_digits ||
        PF_MAX(first_digits, last_digits) > MOST_DIGITS)
        return false;
    group->first = strtoll(first, NULL, 10);
    group->last = strtoll(last, NULL, 10);
    bool padded = (first_digits > 1 && *first == '0') || (last_digits > 1 && *last == '0');
    group->width = padded ? (int)PF_MAX(first_digits, last_digits) : 0;
    return true;
}

static bool find_braces(const char *text, braces *group) {
    for (const char *open = strchr(text, '{'); open; open = strchr(open + 1, '{')) {
        const char *close = strpbrk(open + 1, "{}");
        if (!close || *close != '}')
            continue;
        *group = (braces){.open = open, .close = close};
        group->is_range = parse_range(group);
        if (group->is_range || memchr(open, ',', (size_t)(close - open)))
            return true;
    }
    return false;
}

static pinfeed_status expand(pf_paths *self, const char *pattern, int depth, pinfeed_error *error);

static pinfeed_status substitute(pf_paths *self, const char *pattern, const braces *group,
                                 const char *choice, size_t length, int depth,
                                 pinfeed_error *error) {
    char text[PATH_MAX]; /* a choice is never longer than its braces */
    snprintf(text, sizeof text, "%.*s%.*s%s", (int)(group->open - pattern), pattern, (int)length,
             choice, group->close + 1);
    return expand(self, text, depth + 1, error);
}

/* Stops at the first missing file, so a huge range costs nothing. */
static pinfeed_status expand(pf_paths *self, const char *pattern, int depth, pinfeed_error *error) {
    braces group;
    if (depth == MOST_BRACES || !find_braces(pattern, &group))
        return add_matches(self, pattern, error);
    if (!group.is_range) {
        for (const char *choice = group.open + 1; choice <= group.close;) {
            size_t length = strcspn(choice, ",}");
            PF_TRY(substitute(self, pattern, &group, choice, length, depth, error));
            choice += length + 1;
        }
        return PINFEED_OK;
    }
    for (long long number = group.first;; number += group.first < group.last ? 1 : -1) {
        char digits[MOST_DIGITS + 2];
        snprintf(digits, sizeof digits, "%0*lld", group.width, number);
        PF_TRY(substitute(self, pattern, &group, digits, strlen(digits), depth, error));
        if (number == group.last)
            return PINFEED_OK;
    }
}

/* Tries `path` whole, then with a member after each colon from the right. If nothing exists, it
 * leaves the list empty, and the most telling failure in `error`. */
static pinfeed_status try_members(pf_paths *self, char *path, bool as_pattern,
                                  pinfeed_error *error) {
    size_t length = strlen(path);
    size_t least = PF_MAX(pf_scheme_length(self->storage->calls, path), root_length(self, path));
    pinfeed_error cause;
    for (size_t end = length; end > 0 && end >= least; end--) {
        if (end < length && path[end] != ':')
            continue;
        path[end] = '\0';
        bool had_failure = self->met_failure;
        pinfeed_status status =
            as_pattern ? expand(self, path, 0, &cause) : add_literal(self, path, &cause);
        bool is_last = self->found.count || status != PINFEED_ERROR_IO;
        if (status != PINFEED_OK && (is_last || end == length || self->met_failure != had_failure))
            pf_error_copy(error, &cause);
        if (is_last) {
            self->member = end < length ? path + end + 1 : NULL;
            return status;
        }
        if (end < length)
            path[end] = ':';
    }
    return PINFEED_OK;
}

/* Each question costs a round trip, or a run of retries, so none is asked twice. */
static pinfeed_status search_url(pf_paths *self, char *url, pinfeed_error *error) {
    const pf_storage *storage = self->storage;
    size_t capacity = PATH_MAX - (size_t)(url - self->text);
    if (storage->calls->admit)
        PF_TRY(pf_callback_status(
            storage->calls->admit(storage->session, url, capacity, pf_cleared(error)), error));
    PF_TRY(try_members(self, url, true, error));
    braces group;
    pinfeed_error as_pattern = *error;
    if (!self->found.count && !self->met_failure && find_braces(url, &group))
        PF_TRY(try_members(self, url, false, error));
    return self->found.count ? PINFEED_OK : pf_error_copy(error, &as_pattern);
}

/* Of a path at which nothing is. What follows a broken scheme may hold a password. */
static pinfeed_status refuse_url(const char *path, pinfeed_error *error) {
    static const char *const broken[] = {"http:/", "https:/", "s3:/", "gs:/", "az:/", "hf:/"};
    const char *colon = path + strcspn(path, ":/");
    if (colon > path && !strncmp(colon, "://", 3))
        return PF_FAIL(error, PINFEED_ERROR_IO,
                       "cannot open %s: there is no storage for %.*s://; Python, and the command "
                       "that pip installs, read such URLs through fsspec",
                       path, (int)(colon - path), path);
    if (!strncmp(colon, "::", 2) && strstr(colon, "://"))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "cannot open %s: chained URLs are not read; give the last one alone", path);
    for (size_t i = 0; i < PF_COUNT(broken); i++)
        if (!strncmp(path, broken[i], strlen(broken[i])))
            return PF_FAIL(error, PINFEED_ERROR_IO,
                           "cannot open the input that begins with %s since a URL has two slashes "
                           "there; Python's Path drops one, so pass a URL as a string",
                           broken[i]);
    return PINFEED_OK;
}

static pinfeed_status search(pf_paths *self, pinfeed_error *error) {
    /* A field has no slash, so "data/year=2020/x.npy" is a path. */
    char *equals = self->text + strcspn(self->text, "=/");
    char *after_field = *equals == '=' ? equals + 1 : NULL;
    PF_TRY(pf_paths_enter_storage(self, after_field ? after_field : self->text, error));
    if (!pf_storage_is_local(self->storage)) {
        if (!after_field)
            return search_url(self, self->text, error);
        *equals = '\0';
        PF_TRY(pf_check_field_name(self->field = self->text, error));
        return search_url(self, after_field, error);
    }
    for (int as_pattern = 0; as_pattern <= 1; as_pattern++) {
        PF_TRY(try_members(self, self->text, as_pattern, error));
        if (self->found.count)
            return PINFEED_OK;
        if (after_field)
            PF_TRY(try_members(self, after_field, as_pattern, error));
        if (self->found.count) {
            *equals = '\0';
            self->field = self->text;
            return pf_check_field_name(self->field, error);
        }
    }
    const char *path = after_field ? after_field : self->text;
    if (!*path)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the input '%s' has no path; write [FIELD=]PATH[:MEMBER]", self->text);
    self->field = NULL;
    PF_TRY(refuse_url(path, error));
    return expand(self, path, 0, error); /* for the message */
}

pinfeed_status pf_paths_resolve(pf_paths *paths, const char *input, pf_storages *storages,
                                pinfeed_error *error) {
    *paths = (pf_paths){.storages = storages};
    if (strlen(input) >= PATH_MAX)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the input %.60s... is longer than %d bytes; use a shorter path", input,
                       PATH_MAX - 1);
    size_t room = strstr(input, "://") ? PATH_MAX : strlen(input) + 1; /* for admit() */
    if (!(paths->text = malloc(room)))
        return PF_NO_MEMORY(error);
    memcpy(paths->text, input, strlen(input) + 1);
    PF_TRY(search(paths, error));
    if (paths->member && !*paths->member)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the input '%s' ends in ':'; name a member after it, or leave it out",
                       input);
    return PINFEED_OK;
}

void pf_paths_end(pf_paths *paths) {
    pf_names_free(&paths->found);
    free(paths->text);
}
