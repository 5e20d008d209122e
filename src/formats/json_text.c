#include "formats/json_text.h"

#include "base/error.h"
#include "base/names.h"
#include "base/progress.h"
#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>

/* Byte order marks count as blanks, since joining files leaves them on any line. */
static const char *skip_blanks(const char *at, const char *end) {
    for (; at < end; at++)
        if (PF_STARTS_WITH(at, (size_t)(end - at), "\xef\xbb\xbf"))
            at += 2;
        else if (*at != ' ' && *at != '\t' && *at != '\r' && *at != '\n')
            break;
    return at;
}

/* A file's name may begin with a bracket too, but not with a quote or another after it. */
bool pf_looks_like_json(const char *at, const char *end) {
    at = skip_blanks(at, end);
    const char *next = at < end ? skip_blanks(at + 1, end) : end;
    return next < end &&
           (*at == '{' ? *next == '"' || *next == '}'
                       : *at == '[' && (*next == '"' || *next == '{' || *next == '['));
}

#ifdef PF_HAVE_JSON
#include <jansson.h>

enum { MAX_ROW_BYTES = 1 << 20, MAX_KEYS = 256 };

typedef struct converter {
    pf_bytes *csv;
    pf_names keys;
    pf_bytes text;
    pinfeed_error *error;
} converter;

static int append_piece(const char *piece, size_t size, void *text) {
    return pf_bytes_append(text, piece, size) ? 0 : -1;
}

/* Null or no value is empty, and true is 1. False when out of memory. */
static bool set_text(pf_bytes *text, const json_t *value) {
    text->size = 0;
    if (json_is_string(value))
        return pf_bytes_append_text(text, json_string_value(value), json_string_length(value));
    if (!value || json_is_null(value) || json_is_boolean(value))
        return pf_bytes_append_text(text, json_is_true(value) ? "1" : "0", json_is_boolean(value));
    if (json_is_object(value))
        return pf_bytes_append_text(text, "{...}", 5);
    return json_dump_callback(value, append_piece, text, JSON_ENCODE_ANY) == 0 &&
           pf_bytes_append(text, "", 1);
}

static pinfeed_status parse(const char *at, size_t size, size_t flags, json_t **value, size_t *used,
                            pinfeed_error *error) {
    json_error_t problem;
    errno = 0;
    *value = json_loadb(at, PF_MIN(size, MAX_ROW_BYTES), flags, &problem);
    *used = (size_t)problem.position;
    /* jansson may pass over a failed allocation, and so lose part of a string. */
    if (errno == ENOMEM) {
        json_decref(*value);
        return PF_NO_MEMORY(error);
    }
    if (*value)
        return PINFEED_OK;
    if (size > MAX_ROW_BYTES && problem.position >= MAX_ROW_BYTES - 4)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the JSON value is past the limit of 1 MiB; give each image an object of "
                       "its own, as JSON Lines do");
    return PF_FAIL(error, PINFEED_ERROR_DATA, "the JSON is malformed (%s); mend it", problem.text);
}

static bool append_cell(pf_bytes *csv, const char *text, bool first) {
    if (!first && !pf_bytes_append(csv, ",", 1))
        return false;
    if (!*text)
        return true;
    if (!pf_bytes_reserve(csv, csv->size + 2 * strlen(text) + 2))
        return false;
    char *out = (char *)csv->data + csv->size;
    text += strspn(text, " \t");
    for (*out++ = '"'; *text; text++) {
        if (*text == '"')
            *out++ = '"';
        *out++ = (char)(*text == '\n' || *text == '\r' ? ' ' : *text);
    }
    *out++ = '"';
    csv->size = (size_t)(out - (char *)csv->data);
    return true;
}

static pinfeed_status convert_row(converter *c, json_t *row) {
    const char *key;
    json_t *value;
    json_object_foreach(row, key, value) {
        PF_TRY(pf_names_intern(&c->keys, key, &(int64_t){0}, c->error));
        if (c->keys.count > MAX_KEYS)
            return PF_FAIL(c->error, PINFEED_ERROR_DATA,
                           "the JSON has more keys than the limit of %d; give each image an "
                           "object of its own, as JSON Lines do",
                           MAX_KEYS);
    }
    size_t count = json_is_object(row)  ? c->keys.count
                   : json_is_array(row) ? json_array_size(row)
                                        : 1;
    for (size_t i = 0; i < count; i++) {
        value = json_is_object(row)  ? json_object_get(row, pf_names_at(&c->keys, i))
                : json_is_array(row) ? json_array_get(row, i)
                                     : row;
        if (!set_text(&c->text, value) || !append_cell(c->csv, c->text.data, !i))
            return PF_NO_MEMORY(c->error);
    }
    return pf_bytes_append(c->csv, "\n", 1) ? PINFEED_OK : PF_NO_MEMORY(c->error);
}

/* Passes over the brackets of an array that holds the rows, as opposed to being the first. */
static pinfeed_status enter_array(const char **at, const char **end, pinfeed_error *error) {
    const char *start = skip_blanks(*at, *end), *last = *end;
    if (*start != '[' || *skip_blanks(start + 1, *end) == '"')
        return PINFEED_OK;
    while (skip_blanks(last - 1, last) == last)
        last--;
    if (last[-1] != ']')
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the JSON's array is never closed, so it is truncated; fetch it again");
    *at = start + 1;
    *end = last - 1;
    return PINFEED_OK;
}

static pinfeed_status convert_rows(converter *c, const char *at, const char *end, size_t *line) {
    const char *counted = at;
    PF_TRY(enter_array(&at, &end, c->error));
    for (size_t written = 1, used; (at = skip_blanks(at, end)) < end; at += used) {
        for (; counted < at; counted++)
            *line += *counted == '\n' || (*counted == '\r' && counted[1] != '\n');
        used = 1;
        if (*at == ',')
            continue;
        for (; written < *line; written++)
            if (!pf_bytes_append(c->csv, "\n", 1))
                return PF_NO_MEMORY(c->error);
        json_t *row;
        PF_TRY(pf_progress_count("listing", c->error));
        PF_TRY(parse(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK, &row, &used, c->error));
        pinfeed_status status = convert_row(c, row);
        json_decref(row);
        PF_TRY(status);
        written++;
    }
    return PINFEED_OK;
}

static bool prepend_keys(converter *c) {
    pf_bytes *header = &c->text;
    header->size = 0;
    for (size_t i = 0; i < c->keys.count; i++)
        if (!append_cell(header, pf_names_at(&c->keys, i), !i))
            return false;
    if (!pf_bytes_append(header, "\n", 1) || !pf_bytes_reserve(c->csv, c->csv->size + header->size))
        return false;
    memmove((char *)c->csv->data + header->size, c->csv->data, c->csv->size);
    memcpy(c->csv->data, header->data, header->size);
    c->csv->size += header->size;
    return true;
}

pinfeed_status pf_json_to_csv(const char *at, const char *end, pf_bytes *csv,
                              pinfeed_error *error) {
    converter c = {.csv = csv, .error = error};
    size_t line = 1;
    pinfeed_status status = convert_rows(&c, at, end, &line);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "line %zu", line);
    else if (!prepend_keys(&c))
        status = PF_NO_MEMORY(error);
    pf_names_free(&c.keys);
    free(c.text.data);
    return status;
}

pinfeed_status pf_json_find(const pf_encoded *object, const char *key, pf_bytes *text,
                            pinfeed_error *error) {
    json_t *parsed, *value;
    PF_TRY(parse((const char *)object->bytes, object->size, 0, &parsed, &(size_t){0}, error));
    pinfeed_status status = PINFEED_OK;
    if (!(value = json_object_get(parsed, key))) {
        status = PF_FAIL(error, PINFEED_ERROR_DATA, "it has no key \"%s\"", key);
        const char *other, *before = "; its keys are ";
        json_object_foreach(parsed, other, value) {
            pf_error_append(error, "%s%s", before, other);
            before = ", ";
        }
    } else if (!set_text(text, value)) {
        status = PF_NO_MEMORY(error);
    }
    json_decref(parsed);
    return status;
}

#else

static pinfeed_status refuse(pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "it is JSON, which this build cannot read; install libjansson-dev and build "
                   "with -Djson=enabled");
}

pinfeed_status pf_json_to_csv(const char *at, const char *end, pf_bytes *csv,
                              pinfeed_error *error) {
    (void)at, (void)end, (void)csv;
    return refuse(error);
}

pinfeed_status pf_json_find(const pf_encoded *object, const char *key, pf_bytes *text,
                            pinfeed_error *error) {
    (void)object, (void)key, (void)text;
    return refuse(error);
}

#endif
