#include "api/paths.h"

#include "base/error.h"
#include "base/util.h"
#include "source/fields.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_BRACES = 8, MOST_DIGITS = 18 };

static bool exists(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0;
}

static pinfeed_status add_path(pf_paths *self, const char *path, pinfeed_error *error) {
    if (self->count == PF_MOST_PATHS)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "a pattern names more than %d files; merge them into larger ones",
                       PF_MOST_PATHS);
    if (self->count == self->capacity) {
        size_t capacity = PF_MAX(2 * self->capacity, 1);
        char **larger = realloc(self->paths, capacity * sizeof *larger);
        if (!larger)
            return PF_NO_MEMORY(error);
        self->paths = larger;
        self->capacity = capacity;
    }
    if (!(self->paths[self->count] = strdup(path)))
        return PF_NO_MEMORY(error);
    self->count++;
    return PINFEED_OK;
}

static pinfeed_status add_literal(pf_paths *self, const char *path, pinfeed_error *error) {
    if (exists(path))
        return add_path(self, path, error);
    int code = errno;
    pf_error_set_errno(error, pf_io_status(code), code, "cannot open %s", path);
    pf_error_append(error, code == EACCES ? "; check its permissions" : "; check the path");
    return pf_io_status(code);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int is_glob_failure(const char *path, int code) {
    (void)path;
    return code != ENOENT && code != ENOTDIR && code != ENAMETOOLONG;
}

/* Sorted by bytes, since the order of samples must not depend on the locale. */
static pinfeed_status add_matches(pf_paths *self, const char *pattern, pinfeed_error *error) {
    if (!strpbrk(pattern, "*?[") || exists(pattern))
        return add_literal(self, pattern, error);
    glob_t found = {0};
    int result = glob(pattern, GLOB_NOSORT, is_glob_failure, &found), code = errno;
    pinfeed_status status = PINFEED_OK;
    if (result == GLOB_NOSPACE)
        status = PF_NO_MEMORY(error);
    else if (result == GLOB_NOMATCH)
        status = PF_FAIL(error, PINFEED_ERROR_IO, "no file matches %s; check the path", pattern);
    else if (result != 0)
        status =
            PF_FAIL_ERRNO(error, pf_io_status(code), code, "cannot list a folder of %s", pattern);
    else
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_paths);
    for (size_t i = 0; status == PINFEED_OK && i < found.gl_pathc; i++)
        status = add_path(self, found.gl_pathv[i], error);
    globfree(&found);
    return status;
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

/* Tries `path` whole, then with a member after each colon from the right. It leaves the list empty
 * if nothing exists. */
static pinfeed_status try_members(pf_paths *self, char *path, bool as_pattern,
                                  pinfeed_error *error) {
    size_t length = strlen(path);
    for (size_t end = length; end > 0; end--) {
        if (end < length && path[end] != ':')
            continue;
        path[end] = '\0';
        pinfeed_status status =
            as_pattern ? expand(self, path, 0, error) : add_literal(self, path, error);
        if (self->count || status != PINFEED_ERROR_IO) {
            self->member = end < length ? path + end + 1 : NULL;
            return status;
        }
        if (end < length)
            path[end] = ':';
    }
    return PINFEED_OK;
}

static pinfeed_status search(pf_paths *self, pinfeed_error *error) {
    /* A field has no slash, so "data/year=2020/x.npy" is a path. */
    char *equals = self->text + strcspn(self->text, "=/");
    char *after_field = *equals == '=' ? equals + 1 : NULL;
    for (int as_pattern = 0; as_pattern <= 1; as_pattern++) {
        PF_TRY(try_members(self, self->text, as_pattern, error));
        if (self->count)
            return PINFEED_OK;
        if (after_field)
            PF_TRY(try_members(self, after_field, as_pattern, error));
        if (self->count) {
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
    return expand(self, path, 0, error); /* for the message */
}

pinfeed_status pf_paths_resolve(pf_paths *paths, const char *input, pinfeed_error *error) {
    *paths = (pf_paths){0};
    if (strlen(input) >= PATH_MAX)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the input %.60s... is longer than %d bytes; use a shorter path", input,
                       PATH_MAX - 1);
    if (!(paths->text = strdup(input)))
        return PF_NO_MEMORY(error);
    PF_TRY(search(paths, error));
    if (paths->member && !*paths->member)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "the input '%s' ends in ':'; name a member after it, or leave it out",
                       input);
    return PINFEED_OK;
}

void pf_paths_end(pf_paths *paths) {
    for (size_t i = 0; i < paths->count; i++)
        free(paths->paths[i]);
    free(paths->paths);
    free(paths->text);
}
