#include "formats/list/csv.h"

#include "base/error.h"
#include "formats/file_role.h"
#include "formats/json_text.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

/* Half of a character is left out, as where a cell was cut short. */
static pinfeed_status convert_utf16(const uint8_t *bytes, size_t size, pf_bytes *text,
                                    pinfeed_error *error) {
    if (!pf_bytes_reserve(text, size / 2 * 3))
        return PF_NO_MEMORY(error);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return PF_FAIL_ERRNO(error, PINFEED_ERROR_SYSTEM, errno, "cannot convert from UTF-16");
    char *in = (char *)bytes, *out = text->data;
    size_t room = text->capacity;
    for (; iconv(converter, &in, &size, &out, &room) == (size_t)-1 && errno == EILSEQ; size -= 2)
        in += 2;
    iconv_close(converter);
    text->size = text->capacity - room;
    return PINFEED_OK;
}

pinfeed_status pf_csv_begin(const uint8_t *bytes, size_t size, pf_bytes *converted, pf_csv *csv,
                            pinfeed_error *error) {
    if (size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2))) {
        PF_TRY(convert_utf16(bytes, size, converted, error));
        bytes = converted->data;
        size = converted->size;
    }
    while (size && bytes[size - 1] == 0x1a) /* DOS's end of file */
        size--;
    *csv = (pf_csv){.at = (const char *)bytes, .end = (const char *)bytes + size, .line = 1};
    if (PF_STARTS_WITH(bytes, size, "<?xml") || PF_STARTS_WITH(bytes, size, "<annotation"))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it is XML, which pinfeed does not read; write the paths and labels as CSV");
    if (!pf_looks_like_json(csv->at, csv->end))
        return PINFEED_OK;
    pf_bytes table = {0};
    pinfeed_status status = pf_json_to_csv(csv->at, csv->end, &table, error);
    free(converted->data);
    *converted = table;
    PF_TRY(status);
    *csv = (pf_csv){.at = table.data,
                    .end = (char *)table.data + table.size,
                    .delimiter = ',',
                    .is_json = true};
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
static const char *find_space(const char *start, const char *end, bool of_sound) {
    const char *first = end;
    for (const char *at = start; at < end; at++) {
        if (*at != ' ' && *at != '\t')
            continue;
        if (pf_names_a_medium(of_sound, start, (size_t)(at - start)))
            return at;
        first = first == end ? at : first;
    }
    return pf_names_a_medium(of_sound, start, (size_t)(end - start)) ? end : first;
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

static pinfeed_status read_plain(pf_csv *csv, pf_csv_row *row, size_t column,
                                 pinfeed_error *error) {
    const char *start = csv->at, *end = start;
    bool spaces = csv->delimiter == ' ', is_path = spaces && column == csv->path_word;
    bool is_long = is_path || (spaces && column >= csv->last_cell);
    char stop = is_long || !csv->delimiter ? '\n' : csv->delimiter,
         other_stop = stop == ' ' ? '\t' : stop;
    while (end < csv->end && !is_line_end(*end) && *end != stop && *end != other_stop &&
           end - start <= PF_CSV_MAX_ROW_BYTES)
        end++;
    csv->at = is_path ? find_space(start, end, csv->lists_sound) : end;
    return append(row, start, csv->at, error);
}

/* Corpora of speech put transcripts between tabs or bars as they are, opening quote and all. So
 * there a cell is quoted only if it is properly closed on its own line. */
static bool is_quoted(const pf_csv *csv) {
    if (csv->at == csv->end || *csv->at != '"')
        return false;
    if (!csv->lists_sound || (csv->delimiter != '\t' && csv->delimiter != '|'))
        return true;
    pf_csv rest = *csv;
    for (rest.at++; rest.at < rest.end && !is_line_end(*rest.at);) {
        if (*rest.at++ != '"')
            continue;
        if (rest.at < rest.end && *rest.at == '"') {
            rest.at++;
            continue;
        }
        skip_blanks(&rest);
        return rest.at == rest.end || is_line_end(*rest.at) || *rest.at == rest.delimiter;
    }
    return false;
}

pinfeed_status pf_csv_next(pf_csv *csv, pf_csv_row *row, pinfeed_error *error) {
    if (csv->at == csv->end)
        return PINFEED_END;
    row->line = csv->line;
    row->is_json = csv->is_json;
    row->count = row->text.size = 0;
    for (size_t column = 0;; column++) {
        if (column == PF_CSV_MAX_CELLS)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "the row has more cells than the limit of %d; remove some columns",
                           PF_CSV_MAX_CELLS);
        size_t start = row->starts[column] = (uint32_t)row->text.size;
        skip_blanks(csv);
        if (is_quoted(csv))
            PF_TRY(read_quoted(csv, row, error));
        else
            PF_TRY(read_plain(csv, row, column, error));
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
