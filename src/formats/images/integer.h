/* Labels written as numbers. */
#ifndef PF_IMAGES_INTEGER_H
#define PF_IMAGES_INTEGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool pf_is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Accepts blanks around it, and the ".0" that data frames add. No locale changes it. */
static inline bool pf_parse_integer(const char *text, size_t length, int64_t *value) {
    const char *end = text + length;
    while (text < end && pf_is_blank(*text))
        text++;
    while (text < end && pf_is_blank(end[-1]))
        end--;
    int sign = text < end && *text == '-' ? -1 : 1;
    text += text < end && (*text == '-' || *text == '+');
    const char *digits = text;
    for (*value = 0; text < end && *text >= '0' && *text <= '9'; text++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, sign * (*text - '0'), value))
            return false;
    if (text == digits)
        return false;
    if (text < end && *text == '.')
        for (text++; text < end && *text == '0';)
            text++;
    return text == end;
}

#endif
