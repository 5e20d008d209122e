#include "storage/s3/bucket.h"

#include "storage/remote/markup.h"

const char *pf_aws_domain(const char *region) {
    return strncmp(region, "cn-", 3) ? "amazonaws.com" : "amazonaws.com.cn";
}

/* A name with a dot would not match the certificate. */
static bool suits_a_host(pf_span bucket) {
    return strspn(bucket.text, "abcdefghijklmnopqrstuvwxyz0123456789-") == bucket.length;
}

void pf_bucket_url(pf_string *url, const char *path, const char *endpoint, const char *region,
                   pf_addressing addressing) {
    const char *name = path + strlen("s3://"), *key = strchrnul(name, '/');
    pf_span bucket = {name, (size_t)(key - name)};
    bool by_host = suits_a_host(bucket) &&
                   (addressing == PF_ADDRESS_AUTO ? !*endpoint : addressing == PF_ADDRESS_BY_HOST);
    pf_url root = pf_url_split(*endpoint ? endpoint : "https://");
    pf_string_add(url, "%.*s://", PF_SPAN(root.scheme));
    if (by_host)
        pf_string_add(url, "%.*s.", PF_SPAN(bucket));
    if (*endpoint)
        pf_string_add(url, "%.*s%.*s", PF_SPAN(root.host), PF_SPAN(root.path));
    else
        pf_string_add(url, "s3.%s.%s", region, pf_aws_domain(region));
    if (!by_host) {
        pf_string_add(url, "/");
        pf_url_escape(url, bucket, PF_ESCAPE_VALUE);
    }
    if (by_host || *key)
        pf_url_add_path(url, pf_span_of(key), PF_ESCAPE_PATH);
}

static pinfeed_status damaged(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_IO,
                   "the server's answer is not a whole listing of a bucket; check `s3_endpoint`");
}

/* Leaves the part of a key after the prefix, and before a folder's slash. */
static const char *read_name(pf_span key, bool is_escaped, const char *prefix, bool is_folder,
                             pf_string *room) {
    pf_string plain;
    pf_markup_unescape(pf_string_clear(is_escaped ? &plain : room), key);
    if (is_escaped) {
        for (char *plus = plain.text; (plus = strchr(plus, '+'));)
            *plus = ' ';
        pf_url_unescape(pf_string_clear(room), pf_span_of(plain.text), false);
        room->overflowed |= plain.overflowed;
    }
    if (room->overflowed || strncmp(room->text, prefix, strlen(prefix)) != 0)
        return NULL;
    char *name = room->text + strlen(prefix), *slash = strchrnul(name, '/');
    if (*slash && (!is_folder || slash[1]))
        return NULL;
    *slash = '\0';
    return name;
}

static bool read_file_facts(pf_span entry, pf_remote_facts *facts, pf_string *room) {
    pf_markup_unescape(pf_string_clear(room), pf_markup_find(entry, "ETag"));
    pf_keep_word(facts->etag, sizeof facts->etag, pf_span_of(room->text), "");
    if (!strcmp(facts->etag, "\"\""))
        facts->etag[0] = '\0';
    return pf_span_number(pf_markup_find(entry, "Size"), &facts->size);
}

pinfeed_status pf_read_bucket_page(pf_span page, const char *prefix, pf_visit_key *visit,
                                   void *user, pf_string *token, pinfeed_error *error) {
    bool goes_on = pf_span_is(pf_markup_find(page, "IsTruncated"), "true");
    bool is_escaped = pf_span_is(pf_markup_find(page, "EncodingType"), "url");
    pf_string_clear(token);
    if (goes_on)
        pf_markup_unescape(token, pf_markup_find(page, "NextContinuationToken"));
    if (!pf_span_contains(page, "</ListBucket") || (goes_on && !token->length) || token->overflowed)
        return damaged(error);
    for (int is_folder = 0; is_folder <= 1; is_folder++)
        for (pf_span rest = page, entry;
             pf_markup_next(&rest, is_folder ? "CommonPrefixes" : "Contents", &entry);) {
            pf_string room;
            pf_remote_facts facts = {.kind = is_folder ? PINFEED_PATH_FOLDER : PINFEED_PATH_FILE};
            if (!is_folder && !read_file_facts(entry, &facts, &room))
                return damaged(error);
            const char *name = read_name(pf_markup_find(entry, is_folder ? "Prefix" : "Key"),
                                         is_escaped, prefix, is_folder, &room);
            PF_TRY(name ? visit(user, name, &facts, error) : damaged(error));
        }
    return PINFEED_OK;
}
