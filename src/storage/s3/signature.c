#include "storage/s3/signature.h"

#include "base/util.h"
#include "storage/s3/sha256.h"

#include <stdio.h>

#define HASH_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

typedef struct hex_text {
    char text[2 * sizeof(pf_sha256) + 1];
} hex_text;

static hex_text hex(pf_sha256 hash) {
    hex_text out = {{0}};
    for (size_t i = 0; i < sizeof out.text - 1; i++)
        out.text[i] = "0123456789abcdef"[hash.bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return out;
}

void pf_sign_request(pf_http_request *request, const pf_aws_keys *keys, const char *region,
                     time_t now) {
    struct tm parts;
    char moment[32], day[16];
    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts));
    snprintf(day, sizeof day, "%.8s", moment);
    pf_url url = pf_url_split(request->url.text);

    pf_string *headers = &request->headers, text;
    size_t first_signed = headers->length;
    pf_string_add(headers, "host:%.*s\nx-amz-content-sha256:" HASH_OF_NOTHING "\nx-amz-date:%s\n",
                  PF_SPAN(url.host), moment);
    if (*keys->token)
        pf_string_add(headers, "x-amz-security-token:%s\n", keys->token);
    const char *names = *keys->token ? "host;x-amz-content-sha256;x-amz-date;x-amz-security-token"
                                     : "host;x-amz-content-sha256;x-amz-date";
    pf_string_add(pf_string_clear(&text), "%s\n%.*s\n%.*s\n%s\n%s\n" HASH_OF_NOTHING,
                  request->method ? request->method : "GET", PF_SPAN(url.path), PF_SPAN(url.query),
                  headers->text + first_signed, names);
    headers->overflowed |= text.overflowed;
    hex_text canonical = hex(pf_sha256_of(text.text, text.length));

    pf_string_add(pf_string_clear(&text), "AWS4%s", keys->secret);
    pf_sha256 key = pf_sha256_hmac(text.text, text.length, day);
    pf_string_add(pf_string_clear(&text), "AWS4-HMAC-SHA256\n%s\n%s/%s/s3/aws4_request\n%s", moment,
                  day, region, canonical.text);
    const char *const steps[] = {region, "s3", "aws4_request", text.text};
    for (size_t i = 0; i < PF_COUNT(steps); i++)
        key = pf_sha256_hmac(key.bytes, sizeof key.bytes, steps[i]);
    pf_string_add(headers,
                  "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s/%s/s3/aws4_request, "
                  "SignedHeaders=%s, Signature=%s\n",
                  keys->id, day, region, names, hex(key).text);
}
