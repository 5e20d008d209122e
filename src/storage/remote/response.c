#include "storage/remote/response.h"

#include <time.h>

void pf_response_clear(pf_response *response) {
    *response = (pf_response){0};
    response->length = response->first = response->last = response->total = PF_UNTOLD;
    response->modified = response->date = response->retry_after = PF_UNTOLD;
}

static bool read_digits(pf_span text, size_t at, size_t count, int *out) {
    uint64_t number;
    if (at + count > text.length || !pf_span_number((pf_span){text.text + at, count}, &number))
        return false;
    *out = (int)number;
    return true;
}

uint64_t pf_read_date(pf_span text) {
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    struct tm time = {0};
    bool is_iso = text.length > 4 && text.text[4] == '-', has_day;
    if (is_iso) {
        has_day = read_digits(text, 0, 4, &time.tm_year) && read_digits(text, 5, 2, &time.tm_mon) &&
                  read_digits(text, 8, 2, &time.tm_mday);
        time.tm_mon--;
    } else {
        has_day = read_digits(text, 12, 4, &time.tm_year) && read_digits(text, 5, 2, &time.tm_mday);
        const char *month = has_day ? memmem(months, sizeof months, text.text + 8, 3) : NULL;
        has_day = month;
        time.tm_mon = month ? (int)(month - months) / 3 : 0;
    }
    size_t clock = is_iso ? 11 : 17;
    if (!has_day || time.tm_year < 1970 || !read_digits(text, clock, 2, &time.tm_hour) ||
        !read_digits(text, clock + 3, 2, &time.tm_min) ||
        !read_digits(text, clock + 6, 2, &time.tm_sec))
        return PF_UNTOLD;
    time.tm_year -= 1900;
    time_t seconds = timegm(&time);
    return seconds < 0 ? PF_UNTOLD : (uint64_t)seconds;
}

/* "bytes 0-9/100", where a star may stand for either side of the slash. */
static void read_range(pf_response *response, pf_span value) {
    if (!pf_span_is(pf_span_cut(&value, ' '), "bytes"))
        return;
    pf_span range = pf_span_cut(&value, '/');
    uint64_t first, last;
    pf_span_number(value, &response->total);
    if (pf_span_number(pf_span_cut(&range, '-'), &first) && pf_span_number(range, &last) &&
        first <= last && last < response->total) {
        response->first = first;
        response->last = last;
    }
}

void pf_response_read_header(pf_response *response, pf_span line) {
    line = pf_span_trim(line);
    if (response->code) /* a trailer */
        return;
    if (!line.length) {
        response->code = response->pending_code >= 200 ? response->pending_code : 0;
        if (response->code == 200 && response->first != PF_UNTOLD) /* as rclone gives a range */
            response->code = 206;
        return;
    }
    if (line.length > 5 && !memcmp(line.text, "HTTP/", 5)) {
        pf_response_clear(response);
        pf_span_cut(&line, ' ');
        read_digits(line, 0, 3, &response->pending_code);
        return;
    }
    pf_span name = pf_span_cut(&line, ':'), value = pf_span_trim(line);
    if (pf_span_is(name, "content-length"))
        pf_span_number(value, &response->length);
    else if (pf_span_is(name, "content-range"))
        read_range(response, value);
    else if (pf_span_is(name, "content-encoding"))
        response->is_encoded = pf_span_is(value, "gzip") || pf_span_is(value, "x-gzip") ||
                               pf_span_is(value, "deflate") || pf_span_is(value, "br") ||
                               pf_span_is(value, "zstd") || pf_span_is(value, "compress");
    else if (pf_span_is(name, "etag"))
        pf_keep_word(response->etag, sizeof response->etag, value, "");
    else if (pf_span_is(name, "x-amz-bucket-region"))
        pf_keep_word(response->region, sizeof response->region, value, PF_NOT_IN_REGION);
    else if (pf_span_is(name, "last-modified"))
        response->modified = pf_read_date(value);
    else if (pf_span_is(name, "date"))
        response->date = pf_read_date(value);
    else if (pf_span_is(name, "retry-after"))
        pf_span_number(value, &response->retry_after);
}
