/* All that is parsed on the way to a server and back: each input is tried as each kind of text. */
#include "harness.h"

#include "storage/remote/markup.h"
#include "storage/s3/bucket.h"
#include "storage/s3/keys.h"
#include "storage/s3/profile.h"

#include <stdlib.h>

static void require(bool holds) {
    if (!holds)
        abort();
}

static pinfeed_status visit_link(void *listing, const char *name, const pinfeed_path_info *info,
                                 pinfeed_error *error) {
    (void)listing, (void)info, (void)error;
    require(*name && !strchr(name, '/') && strcmp(name, "..") != 0);
    return PINFEED_OK;
}

static pinfeed_status visit_key(void *user, const char *name, pf_remote_facts *facts,
                                pinfeed_error *error) {
    (void)user, (void)error;
    require(!strchr(name, '/') && !strpbrk(facts->etag, "\r\n"));
    return PINFEED_OK;
}

static void try_as_url(char *text) {
    pf_string escaped, plain;
    pf_url url = pf_url_split(text);
    require(pf_url_same_origin(&url, &url) || !pf_url_has_valid_host(&url));
    pf_url_add_path(pf_string_clear(&escaped), url.path, PF_ESCAPE_TYPED);
    require(!strpbrk(escaped.text, " #\r\n") &&
            (escaped.overflowed || !strstr(escaped.text, "/../")));
    pf_url_escape(pf_string_clear(&escaped), pf_span_of(text), PF_ESCAPE_PATH);
    pf_url_unescape(pf_string_clear(&plain), pf_span_of(escaped.text), false);
    require(escaped.overflowed || !strcmp(plain.text, text));
    pf_hide_credentials(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pf_span text = {size ? (const char *)data : "", size};
    pinfeed_error error;
    pf_string token;
    pf_read_index_page(text, visit_link, NULL, &error);
    pf_read_bucket_page(text, "d/", visit_key, NULL, &token, &error);

    pf_response response;
    pf_response_clear(&response);
    for (pf_span rest = text; rest.length;)
        pf_response_read_header(&response, pf_span_cut(&rest, '\n'));
    require(response.first <= response.last && !strpbrk(response.region, "./\r\n"));

    pf_aws_keys keys = {0};
    pf_read_aws_keys(text, &keys, &error);
    require(!strpbrk(keys.token, "\r\n"));
    pf_bytes file = {(void *)text.text, size, size};
    pf_aws_profile_get_for_s3(&(pf_aws_profile){"a", file, file}, "endpoint_url");

    char *copy = strndup(text.text, size);
    if (copy)
        try_as_url(copy);
    free(copy);
    return 0;
}
