#include "base/json_walk.h"

#include "base/utf8.h"
#include "base/util.h"

#include <math.h>

static bool is_digit(const char *at, const char *end) {
    return at < end && *at >= '0' && *at <= '9';
}

static bool take_sign(const char **at, const char *end) {
    bool is_negative = *at < end && **at == '-';
    *at += is_negative || (*at < end && **at == '+');
    return is_negative;
}

/* It is exact for whole numbers up to 2^53, and else far closer than a float32 needs. */
bool pf_take_number(const char **at, const char *end, double *number) {
    const char *next = *at;
    bool is_negative = take_sign(&next, end), has_digits = false, has_point = false;
    double value = 0;
    int64_t exponent = 0, written = 0;
    for (; is_digit(next, end) || (next < end && *next == '.' && !has_point); next++) {
        if (*next == '.') {
            has_point = true;
            continue;
        }
        has_digits = true;
        exponent += (value >= 1e18) - has_point;
        value = value < 1e18 ? value * 10 + (*next - '0') : value;
    }
    if (next < end && (*next | 0x20) == 'e') {
        next++;
        bool shrinks = take_sign(&next, end);
        has_digits &= is_digit(next, end);
        for (; is_digit(next, end); next++)
            written = PF_MIN(written * 10 + (*next - '0'), 9999);
        exponent += shrinks ? -written : written;
    }
    if (exponent && value != 0)
        value =
            exponent < 0 ? value / pow(10, (double)-exponent) : value * pow(10, (double)exponent);
    if (!has_digits || !isfinite(value))
        return false;
    *number = is_negative ? -value : value;
    *at = next;
    return true;
}

void pf_json_fail(pf_json_walk *walk, const char *problem) {
    if (!walk->problem) {
        walk->problem = problem;
        walk->problem_at = walk->at;
    }
    walk->at = walk->end;
}

static void fail_to_find(pf_json_walk *walk, const char *problem) {
    pf_json_fail(walk, walk->at == walk->end ? "the text is truncated" : problem);
}

char pf_json_peek(pf_json_walk *walk) {
    for (; walk->at < walk->end; walk->at++)
        if (*walk->at != ' ' && *walk->at != '\n' && *walk->at != '\r' && *walk->at != '\t')
            return *walk->at;
    return 0;
}

static bool take(pf_json_walk *walk, char wanted) {
    bool is_there = pf_json_peek(walk) == wanted;
    walk->at += is_there;
    return is_there;
}

void pf_json_enter(pf_json_walk *walk, char bracket) {
    if (!(walk->has_entered = take(walk, bracket)))
        fail_to_find(walk, bracket == '[' ? "there should be a list" : "there should be an object");
}

static bool goes_on(pf_json_walk *walk, char closing) {
    bool is_first = walk->has_entered;
    walk->has_entered = false;
    if (take(walk, closing))
        return false;
    if (!is_first && !take(walk, ','))
        fail_to_find(walk, "there should be a comma");
    return !walk->problem && !take(walk, closing);
}

bool pf_json_next_item(pf_json_walk *walk) {
    return goes_on(walk, ']');
}

bool pf_json_next_key(pf_json_walk *walk) {
    if (!goes_on(walk, '}'))
        return false;
    pf_json_string(walk);
    if (!take(walk, ':'))
        fail_to_find(walk, "there should be a colon");
    return !walk->problem;
}

bool pf_json_text_is(const pf_json_walk *walk, const char *text) {
    return walk->text.size && !strcmp(walk->text.data, text);
}

/* From just after the opening quote. Returns the closing one, or the end. */
static const char *end_of_string(const char *at, const char *end) {
    while (at < end && *at != '"')
        at += *at == '\\' && end - at > 1 ? 2 : 1;
    return at;
}

void pf_json_skip(pf_json_walk *walk) {
    const char *at = (pf_json_peek(walk), walk->at), *end = walk->end;
    for (size_t depth = 0; at < end; at++) {
        char c = *at;
        if (!depth && (c == ',' || c == ']' || c == '}'))
            break;
        if (c == '"' && (at = end_of_string(at + 1, end)) == end)
            break;
        depth += (c | 0x20) == '{';
        depth -= (c | 0x20) == '}';
        if (!depth && (c == '"' || (c | 0x20) == '}')) {
            at++;
            break;
        }
    }
    if (at == walk->at)
        fail_to_find(walk, "there should be a value");
    else
        walk->at = at;
}

/* The four digits of "\uXXXX", or 0. */
static uint32_t code_unit_at(const char *at, const char *end) {
    static const char digits[] = "0123456789abcdef";
    uint32_t unit = 0;
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return 0;
    for (int i = 2; i < 6; i++) {
        const char *digit = strchr(digits, at[i] >= 'A' ? at[i] | 0x20 : at[i]);
        if (!digit || !*digit)
            return 0;
        unit = unit << 4 | (uint32_t)(digit - digits);
    }
    return unit;
}

/* Returns the end of what it wrote, or NULL. */
static char *unescape(const char **at, const char *end, char *out) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = strchr(letters, (*at)[1]);
    uint32_t code = code_unit_at(*at, end), low = code ? code_unit_at(*at + 6, end) : 0;
    if (letter && *letter) {
        *at += 2;
        *out = meanings[letter - letters];
        return out + 1;
    }
    if (!code)
        return NULL;
    bool is_pair = code >> 10 == 0x36 && low >> 10 == 0x37;
    *at += is_pair ? 12 : 6;
    return pf_put_utf8(out, is_pair ? 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)) : code);
}

const char *pf_json_string(pf_json_walk *walk) {
    walk->text.size = 0;
    if (!take(walk, '"'))
        fail_to_find(walk, "there should be text in double quotes");
    const char *end = end_of_string(walk->at, walk->end);
    if (end == walk->end)
        pf_json_fail(walk, "the text is truncated");
    else if ((walk->lacks_memory |= !pf_bytes_reserve(&walk->text, (size_t)(end - walk->at) + 1)))
        pf_json_fail(walk, "out of memory");
    if (walk->problem)
        return "";
    char *out = walk->text.data;
    while (out && walk->at < end)
        if (*walk->at == '\\')
            out = unescape(&walk->at, end, out);
        else
            *out++ = *walk->at++;
    if (!out) {
        pf_json_fail(walk, "a backslash begins no escape");
        return "";
    }
    *out++ = '\0';
    walk->text.size = (size_t)(out - (char *)walk->text.data);
    walk->at++;
    return walk->text.data;
}

/* Some tools write every number as a string. */
double pf_json_number(pf_json_walk *walk) {
    double number = 0;
    bool is_quoted = take(walk, '"');
    if (!pf_take_number(&walk->at, walk->end, &number) || (is_quoted && !take(walk, '"')))
        fail_to_find(walk, "there should be a finite number");
    return number;
}
