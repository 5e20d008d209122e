#include "storage/s3/profile.h"

#include "base/system.h"
#include "base/util.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

pinfeed_status pf_read_small_file(const char *path, pf_bytes *text, pinfeed_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 && (errno == ENOENT || errno == ENOTDIR))
        return PINFEED_OK;
    char piece[4096];
    ssize_t count = -1;
    while (file >= 0 && text->size < PF_MIB && (count = read(file, piece, sizeof piece)) > 0 &&
           pf_bytes_append(text, piece, (size_t)count))
        ;
    int code = count < 0 ? errno : text->size < PF_MIB ? ENOMEM : EFBIG;
    if (file >= 0)
        close(file);
    return count ? PF_FAIL_ERRNO(error, pf_io_status(code), code, "cannot read %s", path)
                 : PINFEED_OK;
}

static pinfeed_status read_file(const char *variable, const char *name, pf_bytes *text,
                                pinfeed_error *error) {
    const char *given = pf_variable(variable), *home = pf_variable("HOME");
    char path[PATH_MAX];
    if (given && (strncmp(given, "~/", 2) != 0 || !home))
        return pf_read_small_file(given, text, error);
    snprintf(path, sizeof path, "%s/%s", home ? home : "", given ? given + 2 : name);
    return home ? pf_read_small_file(path, text, error) : PINFEED_OK;
}

static bool same(pf_span a, pf_span b) {
    return a.length == b.length && !memcmp(a.text, b.text, a.length);
}

/* "[KIND NAME]", or "[NAME]" where there is no kind, or the name is the default. */
static bool is_heading_of(pf_span line, const char *kind, pf_span name) {
    pf_span_cut(&line, '[');
    pf_span title = pf_span_trim(pf_span_cut(&line, ']'));
    if (same(title, name) && (!kind || pf_span_is(name, "default")))
        return true;
    if (!kind || !pf_span_is(pf_span_cut(&title, ' '), kind))
        return false;
    title = pf_span_trim(title);
    if (title.length >= 2 && (*title.text == '"' || *title.text == '\''))
        title = (pf_span){title.text + 1, title.length - 2};
    return same(title, name);
}

/* The value of `key`, nested under `parent` if that is not NULL. Without a key, the heading. */
static pf_span find(const pf_bytes *file, const char *kind, pf_span name, const char *parent,
                    const char *key) {
    pf_span found = pf_span_of(""), outer = found;
    size_t outer_indent = SIZE_MAX;
    bool is_inside = false;
    for (pf_span rest = {file->data, file->size}; rest.length;) {
        pf_span raw = pf_span_cut(&rest, '\n'), line = pf_span_trim(raw);
        if (!line.length || *line.text == '#' || *line.text == ';')
            continue;
        if (*line.text == '[') {
            is_inside = is_heading_of(line, kind, name);
            outer_indent = SIZE_MAX;
            found = is_inside && !key ? line : found;
            continue;
        }
        size_t indent = (size_t)(line.text - raw.text);
        pf_span own = pf_span_trim(pf_span_cut(&line, '='));
        bool is_nested = indent > outer_indent;
        if (!is_nested) {
            outer = own;
            outer_indent = indent;
        }
        if (is_inside && key && pf_span_is(own, key) &&
            (parent ? is_nested && pf_span_is(outer, parent) : !is_nested))
            found = pf_span_trim(line);
    }
    return found;
}

pf_span pf_aws_profile_get(const pf_aws_profile *profile, const char *key) {
    pf_span name = pf_span_of(profile->name);
    pf_span value = find(&profile->credentials, NULL, name, NULL, key);
    return value.length ? value : find(&profile->config, "profile", name, NULL, key);
}

pf_span pf_aws_profile_get_for_s3(const pf_aws_profile *profile, const char *key) {
    pf_span services = pf_aws_profile_get(profile, "services");
    pf_span value = find(&profile->config, "services", services, "s3", key);
    return value.length ? value
                        : find(&profile->config, "profile", pf_span_of(profile->name), "s3", key);
}

pinfeed_status pf_aws_profile_load(pf_aws_profile *profile, const char *name,
                                   pinfeed_error *error) {
    name = name ? name : pf_variable("AWS_PROFILE");
    name = name ? name : pf_variable("AWS_DEFAULT_PROFILE");
    *profile = (pf_aws_profile){.name = name ? name : "default"};
    PF_TRY(
        read_file("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", &profile->credentials, error));
    PF_TRY(read_file("AWS_CONFIG_FILE", ".aws/config", &profile->config, error));
    if (!strcmp(profile->name, "default") || pf_aws_profile_get(profile, NULL).length)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                   "AWS's config and credentials files have no profile '%s'; check `s3_profile` "
                   "and AWS_PROFILE",
                   name);
}

void pf_aws_profile_end(pf_aws_profile *profile) {
    free(profile->credentials.data);
    free(profile->config.data);
}
