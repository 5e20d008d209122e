#include "container/zarr/json.h"

#include "base/json_walk.h"
#include "base/util.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* What lies deeper is an attribute's content, which is never looked at. */
enum { MOST_DEPTH = 32 };

static void check_value(pf_json_walk *walk, int depth) {
    char kind = pf_json_peek(walk);
    if ((kind != '{' && kind != '[') || depth == MOST_DEPTH) {
        pf_json_skip(walk);
        return;
    }
    pf_json_enter(walk, kind);
    while (kind == '{' ? pf_json_next_key(walk) : pf_json_next_item(walk))
        check_value(walk, depth + 1);
}

pinfeed_status pf_json_parse(const char *text, size_t size, pf_json *object, pinfeed_error *error) {
    pf_json_walk walk = {.at = text, .end = text + size};
    if (pf_json_peek(&walk) != '{')
        pf_json_enter(&walk, '{');
    const char *start = walk.at;
    check_value(&walk, 0);
    *object = (pf_json){start, walk.at};
    if (pf_json_peek(&walk))
        pf_json_fail(&walk, "there should be no more");
    free(walk.text.data);
    if (!walk.problem)
        return PINFEED_OK;
    *object = (pf_json){0};
    return walk.lacks_memory ? PF_NO_MEMORY(error)
                             : PF_FAIL(error, PINFEED_ERROR_DATA,
                                       "its JSON is damaged at byte %td: %s; write it again",
                                       walk.problem_at - text, walk.problem);
}

static bool is_blank(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static pf_json take_value(pf_json_walk *walk) {
    pf_json_peek(walk);
    pf_json value = {.at = walk->at};
    pf_json_skip(walk);
    for (value.end = walk->at; value.end > value.at && is_blank(value.end[-1]);)
        value.end--;
    return walk->problem ? (pf_json){0} : value;
}

bool pf_json_step(pf_json parent, pf_json *key, pf_json *item) {
    char kind = pf_json_kind(parent);
    if (kind != '{' && kind != '[')
        return false;
    pf_json_walk walk = {.at = item->at ? item->end : parent.at + 1, .end = parent.end};
    if (pf_json_peek(&walk) == ',')
        walk.at++;
    pf_json name = kind == '{' ? take_value(&walk) : (pf_json){0};
    if (pf_json_peek(&walk) == ':')
        walk.at++;
    if (key)
        *key = name;
    *item = take_value(&walk);
    return item->at;
}

pf_json pf_json_get(pf_json object, const char *key) {
    pf_json found = {0};
    for (pf_json name, value = {0}; pf_json_step(object, &name, &value);)
        if (pf_json_is(name, key))
            found = value;
    return found;
}

static pf_json unquoted(pf_json value) {
    return pf_json_kind(value) == '"' && value.end - value.at > 1
               ? (pf_json){value.at + 1, value.end - 1}
               : value;
}

bool pf_json_is(pf_json value, const char *text) {
    value = unquoted(value);
    return value.at && (size_t)(value.end - value.at) == strlen(text) &&
           !memcmp(value.at, text, strlen(text));
}

bool pf_json_is_nothing(pf_json value) {
    return !value.at || (*value.at == 'n' && pf_json_is(value, "null"));
}

bool pf_json_integer(pf_json value, __int128_t *number) {
    enum { MOST_DIGITS = 30 };
    bool is_negative = pf_json_kind(value) == '-';
    if (!value.at || value.end - value.at > MOST_DIGITS || value.end - value.at == is_negative)
        return false;
    *number = 0;
    for (const char *at = value.at + is_negative; at < value.end; at++) {
        if (*at < '0' || *at > '9')
            return false;
        *number = *number * 10 + (is_negative ? '0' - *at : *at - '0');
    }
    return true;
}

bool pf_json_real(pf_json value, double *number) {
    *number = pf_json_is(value, "NaN")         ? NAN
              : pf_json_is(value, "Infinity")  ? INFINITY
              : pf_json_is(value, "-Infinity") ? -INFINITY
                                               : 0;
    if (!isfinite(*number))
        return true;
    enum { MOST_BYTES = 400 };
    const char *at = value.at;
    if (!at || value.end - at > MOST_BYTES || !pf_take_number(&at, value.end, number) ||
        at != value.end)
        return false;
    /* strtod() is exact, and heeds the locale only for the point, so that joins the exponent. */
    char text[MOST_BYTES + 24], *out = text;
    *(char *)mempcpy(text, value.at, (size_t)(at - value.at)) = '\0';
    out += strcspn(text, "eE");
    long exponent = *out ? strtol(out + 1, NULL, 10) : 0;
    exponent = PF_MAX(PF_MIN(exponent, 9999), -9999);
    char *point = strchr(text, '.');
    if (point) {
        exponent -= --out - point;
        memmove(point, point + 1, (size_t)(out - point));
    }
    snprintf(out, (size_t)(text + sizeof text - out), "e%ld", exponent);
    *number = strtod(text, NULL);
    return true;
}

bool pf_json_sizes(pf_json list, uint64_t *sizes, size_t most, size_t *count) {
    *count = 0;
    for (pf_json item = {0}; pf_json_step(list, NULL, &item);) {
        __int128_t size;
        if (*count == most || !pf_json_integer(item, &size) || size < 0 || size > INT64_MAX)
            return false;
        sizes[(*count)++] = (uint64_t)size;
    }
    return pf_json_kind(list) == '[';
}

pinfeed_status pf_json_add_string(pf_json string, pf_names *names, pinfeed_error *error) {
    pf_json_walk walk = {.at = string.at, .end = string.end};
    const char *text = pf_json_string(&walk);
    pinfeed_status status =
        walk.lacks_memory ? PF_NO_MEMORY(error)
        : walk.problem ? PF_FAIL(error, PINFEED_ERROR_DATA, "its JSON is damaged: %s", walk.problem)
                       : pf_names_add(names, text, SIZE_MAX, error);
    free(walk.text.data);
    return status;
}

pf_json_excerpt pf_json_text(pf_json value) {
    pf_json_excerpt excerpt = {"missing"};
    value = unquoted(value);
    if (!value.at)
        return excerpt;
    size_t size = 0;
    for (; value.at < value.end && size < sizeof excerpt.text - 1; value.at++)
        if ((uint8_t)*value.at > ' ')
            excerpt.text[size++] = *value.at;
    excerpt.text[size] = '\0';
    return excerpt;
}
