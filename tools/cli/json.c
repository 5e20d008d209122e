#include "json.h"

#include "text.h"

#include <inttypes.h>
#include <math.h>

static void quote(FILE *file, const char *text) {
    fputc('"', file);
    while (*text) {
        const char *start = text;
        uint32_t character = text_next(&text);
        if (character == '"' || character == '\\')
            fprintf(file, "\\%c", (int)character);
        else if (character == TEXT_INVALID || text_is_control(character))
            fprintf(file, "\\u%04" PRIx32, character);
        else
            fwrite(start, 1, (size_t)(text - start), file);
    }
    fputc('"', file);
}

static void begin_value(json *out, const char *key) {
    if (out->needs_comma)
        fputs(", ", out->file);
    out->needs_comma = true;
    if (key) {
        quote(out->file, key);
        fputs(": ", out->file);
    }
}

static void open_bracket(json *out, const char *key, char bracket) {
    begin_value(out, key);
    fputc(bracket, out->file);
    out->depth++;
    out->needs_comma = false;
}

static void close_bracket(json *out, char bracket) {
    fputc(bracket, out->file);
    out->needs_comma = --out->depth > 0;
    if (out->depth == 0)
        fputc('\n', out->file);
}

void json_begin_object(json *out, const char *key) {
    open_bracket(out, key, '{');
}

void json_end_object(json *out) {
    close_bracket(out, '}');
}

void json_begin_array(json *out, const char *key) {
    open_bracket(out, key, '[');
}

void json_end_array(json *out) {
    close_bracket(out, ']');
}

void json_string(json *out, const char *key, const char *text) {
    begin_value(out, key);
    if (text)
        quote(out->file, text);
    else
        fputs("null", out->file);
}

void json_int(json *out, const char *key, int64_t value) {
    begin_value(out, key);
    fprintf(out->file, "%" PRId64, value);
}

void json_uint(json *out, const char *key, uint64_t value) {
    begin_value(out, key);
    fprintf(out->file, "%" PRIu64, value);
}

void json_number(json *out, const char *key, double value) {
    begin_value(out, key);
    if (isfinite(value))
        fprintf(out->file, "%.9g", value);
    else
        fputs("null", out->file);
}

void json_bool(json *out, const char *key, bool value) {
    begin_value(out, key);
    fputs(value ? "true" : "false", out->file);
}

void json_null(json *out, const char *key) {
    json_string(out, key, NULL);
}
