/* Writes one JSON value on one line, always as valid UTF-8.
 *
 *     json out = {.file = stdout};
 *     json_begin_object(&out, NULL);
 *     json_string(&out, "device", "host");
 *     json_end_object(&out);
 *
 * `key` is NULL at the top and inside an array. Closing the outermost value ends the line. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct json {
    FILE *file;
    int depth;
    bool needs_comma;
} json;

void json_begin_object(json *out, const char *key);
void json_end_object(json *out);
void json_begin_array(json *out, const char *key);
void json_end_array(json *out);

/* NULL is written as null. */
void json_string(json *out, const char *key, const char *text);
void json_int(json *out, const char *key, int64_t value);
void json_uint(json *out, const char *key, uint64_t value);
/* NaN and the infinities are written as null. */
void json_number(json *out, const char *key, double value);
void json_bool(json *out, const char *key, bool value);
void json_null(json *out, const char *key);

#endif
