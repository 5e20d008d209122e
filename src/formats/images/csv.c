#include "formats/images/csv.h"

#include "base/error.h"
#include "formats/images/header.h"

#include <string.h>

static bool append_utf8(pf_bytes *text, uint32_t point) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t extra = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    uint8_t bytes[4];
    for (size_t i = extra; i > 0; i--, point >>= 6)
        bytes[i] = 0x80 | (point & 0x3f);
    bytes[0] = (uint8_t)(leads[extra] | point);
    return pf_bytes_append(text, bytes, extra + 1);
}

static bool convert_utf16(const uint8_t *bytes, size_t size, pf_bytes *text) {
    size_t high = bytes[0] == 0xff;
    uint32_t lead = 0;
    for (size_t at = 2; at + 2 <= size; at += 2) {
        uint32_t unit = (uint32_t)bytes[at + high] << 8 | bytes[at + 1 - high];
        if (unit >> 10 == 0xd800 >> 10) {
            lead = unit;
            continue;
        }
        if (lead && unit >> 10 == 0xdc00 >> 10)
            unit = 0x10000 + ((lead & 0x3ff) << 10 | (unit & 0x3ff));
        lead = 0;
        if (!append_utf8(text, unit))
            return false;
    }
    return pf_bytes_reserve(text, 1);
}

pinfeed_status pf_csv_begin(const uint8_t *bytes, size_t size, pf_bytes *converted, pf_csv *csv,
                            pinfeed_error *error) {
    if (size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2))) {
        if (!convert_utf16(bytes, size, converted))
            return PF_NO_MEMORY(error);
        bytes = converted->data;
        size = converted->size;
    }
    while (size && bytes[size - 1] == 0x1a) /* DOS's end of file */
        size--;
    *csv = (pf_csv){(const char *)bytes, (const char *)bytes + size, 1, '\0'};
    return PINFEED_OK;
}

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

/* The length of the invisible character at the start of the text, or 0. */
static size_t blank_length(const char *at, const char *end) {
    size_t left = (size_t)(end - at);
    if (left >= 1 && (*at == ' ' || *at == '\t'))
        return 1;
    if (left >= 2 && !memcmp(at, "\xc2\xa0", 2)) /* a no-break space */
        return 2;
    /* A byte order mark, which joining files leaves anywhere; a zero-width space. */
    return left >= 3 && (!memcmp(at, "\xef\xbb\xbf", 3) || !memcmp(at, "\xe2\x80\x8b", 3)) ? 3 : 0;
}

static void skip_blanks(pf_csv *csv) {
    for (size_t length; (length = blank_length(csv->at, csv->end)); csv->at += length)
        if (*csv->at == '\t' && csv->delimiter == '\t')
            break;
}

static void trim_end(pf_bytes *text, size_t start) {
    for (size_t length = 1; length <= 3 && length <= text->size - start; length++) {
        const char *end = (const char *)text->data + text->size;
        if (blank_length(end - length, end) == length) {
            text->size -= length;
            length = 0;
        }
    }
}

/* A path with spaces ends at its extension; anything else, at its first space. */
static const char *find_space(const char *start, const char *end) {
    const char *first = end;
    for (const char *at = start; at < end; at++) {
        if (*at != ' ')
            continue;
        if (pf_has_image_extension(start, (size_t)(at - start)))
            return at;
        first = first == end ? at : first;
    }
    return pf_has_image_extension(start, (size_t)(end - start)) ? end : first;
}

static pinfeed_status append(pf_csv_row *row, const char *start, const char *end,
                             pinfeed_error *error) {
    size_t length = (size_t)(end - start);
    if (row->text.size + length > PF_CSV_MAX_ROW_BYTES)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the row is past the limit of 1 MiB; is a quote left open?");
    if (memchr(start, '\0', length))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it is not text; save the list as UTF-8");
    return pf_bytes_append(&row->text, start, length) ? PINFEED_OK : PF_NO_MEMORY(error);
}

static pinfeed_status read_quoted(pf_csv *csv, pf_csv_row *row, pinfeed_error *error) {
    for (bool doubled = true; doubled;) {
        const char *start = csv->at + 1, *quote = memchr(start, '"', (size_t)(csv->end - start));
        if (!quote)
            return PF_FAIL(error, PINFEED_ERROR_DATA, "a quote is never closed; close it");
        doubled = quote + 1 < csv->end && quote[1] == '"';
        PF_TRY(append(row, start, quote + doubled, error));
        for (; start < quote; start++)
            csv->line += *start == '\n';
        csv->at = quote + 1;
    }
    skip_blanks(csv);
    if (csv->at < csv->end && !is_line_end(*csv->at) && *csv->at != csv->delimiter &&
        csv->delimiter != ' ')
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "text follows a closing quote; write a quote inside a cell twice");
    return PINFEED_OK;
}

static pinfeed_status read_plain(pf_csv *csv, pf_csv_row *row, bool first, pinfeed_error *error) {
    const char *start = csv->at, *end = start;
    char stop = csv->delimiter == ' ' || !csv->delimiter ? '\n' : csv->delimiter;
    while (end < csv->end && !is_line_end(*end) && *end != stop &&
           end - start <= PF_CSV_MAX_ROW_BYTES)
        end++;
    csv->at = csv->delimiter == ' ' && first ? find_space(start, end) : end;
    return append(row, start, csv->at, error);
}

pinfeed_status pf_csv_next(pf_csv *csv, pf_csv_row *row, pinfeed_error *error) {
    if (csv->at == csv->end)
        return PINFEED_END;
    row->line = csv->line;
    row->count = row->text.size = 0;
    for (size_t column = 0;; column++) {
        if (column == PF_CSV_MAX_CELLS)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the row has more cells than the limit of %d; remove some columns",
                           PF_CSV_MAX_CELLS);
        size_t start = row->starts[column] = (uint32_t)row->text.size;
        skip_blanks(csv);
        if (csv->at < csv->end && *csv->at == '"')
            PF_TRY(read_quoted(csv, row, error));
        else
            PF_TRY(read_plain(csv, row, column == 0, error));
        trim_end(&row->text, start);
        if (row->text.size > start)
            row->count = column + 1;
        if (!pf_bytes_append(&row->text, "", 1))
            return PF_NO_MEMORY(error);
        if (csv->at == csv->end || is_line_end(*csv->at))
            break;
        csv->at += *csv->at == csv->delimiter;
    }
    csv->at += csv->at < csv->end && *csv->at == '\r';
    csv->at += csv->at < csv->end && *csv->at == '\n';
    csv->line++;
    return PINFEED_OK;
}
