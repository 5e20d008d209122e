#include "formats/label_text.h"

#include "base/util.h"
#include "formats/file_role.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static bool add_digit(int64_t *value, int digit) {
    return !__builtin_mul_overflow(*value, 10, value) &&
           !__builtin_add_overflow(*value, digit, value);
}

/* Nothing, or "e+NN". A bare "1e3" is left alone, since hexadecimal names look like that. */
static bool parse_exponent(const char *at, const char *end, int *exponent) {
    *exponent = 0;
    if (at == end)
        return true;
    if (end - at != 4 || (*at | 0x20) != 'e' || at[1] != '+' || skip_digits(at + 2, end) != end)
        return false;
    *exponent = (at[2] - '0') * 10 + at[3] - '0';
    return true;
}

bool pf_parse_integer(const char *text, size_t length, int64_t *value) {
    const char *end = text + length;
    while (text < end && is_blank(*text))
        text++;
    while (text < end && is_blank(end[-1]))
        end--;
    int sign = text < end && *text == '-' ? -1 : 1, exponent;
    text += text < end && (*text == '-' || *text == '+');
    const char *point = skip_digits(text, end);
    const char *fraction = point + (point < end && *point == '.');
    const char *fraction_end = skip_digits(fraction, end);
    bool thousands = fraction_end == end && end - fraction == 3;
    if (point == text || thousands || !parse_exponent(fraction_end, end, &exponent))
        return false;

    for (*value = 0; text < point; text++)
        if (!add_digit(value, sign * (*text - '0')))
            return false;
    for (; exponent > 0; exponent--)
        if (!add_digit(value, fraction < fraction_end ? sign * (*fraction++ - '0') : 0))
            return false;
    while (fraction < fraction_end && *fraction == '0')
        fraction++;
    return fraction == fraction_end;
}

bool pf_looks_like_number(const char *text) {
    const char *end = text + strlen(text);
    text += *text == '-' || *text == '+';
    const char *rest = text + strspn(text, "0123456789.,");
    if (rest == text || skip_digits(end - 1, end) != end)
        return false;
    if ((*rest | 0x20) == 'e' && (rest[1] == '-' || rest[1] == '+'))
        rest = skip_digits(rest + 2, end);
    return rest == end;
}

static const char between_numbers[] = " \t,;|[]()";

pinfeed_status pf_parse_numbers(const char *text, pf_bytes *numbers, pinfeed_error *error) {
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    pinfeed_status status = plain ? PINFEED_OK : PF_NO_MEMORY(error);
    size_t before = numbers->size;
    /* "1,5" may be a fraction, and "(1)" is how accounts write -1. */
    if (status == PINFEED_OK && (strchr(text, ',') ? pf_looks_like_number(text) : *text == '('))
        status = PINFEED_END;
    for (char *end; status == PINFEED_OK && *(text += strspn(text, between_numbers)); text = end) {
        double number = strtod_l(text, &end, plain);
        if (end == text || !strchr(between_numbers, *end) || !isfinite(number))
            status = PINFEED_END;
        else if (!pf_bytes_append(numbers, &number, sizeof number))
            status = PF_NO_MEMORY(error);
    }
    if (plain)
        freelocale(plain);
    return status == PINFEED_OK && numbers->size == before ? PINFEED_END : status;
}

bool pf_looks_like_file(const char *text) {
    return pf_names_a_sample(text, strlen(text)) ||
           pf_has_extension(text, ".txt.xml.json.mat.npz.nii.gz.dcm.exr.pfm.flo.h5.pt.wav"
                                  ".heic.avif.jp2.hdr.tga.raw.bin.pkl");
}

/* "1 0 1", "[3]", or a class and its box. "Audi 100 Sedan 1994" is a name. */
static bool is_mostly_numbers(const char *text) {
    size_t numbers = 0, words = 0;
    for (size_t length; *(text += strspn(text, between_numbers)); text += length) {
        length = strcspn(text, between_numbers);
        bool number = strspn(text, "0123456789.-+") >= length && strspn(text, ".-+") < length;
        numbers += number;
        words += !number;
    }
    return words ? numbers >= 4 && numbers > words : numbers > 1;
}

/* As "cat,1" has, in a list that mixes two separators. "1,000 yen" is a name. */
static bool has_number_cell(const char *text) {
    for (size_t length; *text; text += length + !!text[length]) {
        length = strcspn(text, ",;|\t");
        const char *next = text + length + 1;
        bool is_thousands =
            text[length] == ',' && strspn(next, "0123456789") == 3 && next[3] == ' ';
        if (!is_thousands && pf_parse_integer(text, length, &(int64_t){0}))
            return true;
    }
    return false;
}

/* A band of values, as "(25, 32)", "[0, 10)" or "20 - 29". "[1, 2]" is a list. */
static bool is_range(const char *text) {
    int bracketed = 0, dashed = 0;
    (void)sscanf(text, "%*1[[(]%*[-0-9.], %*[-0-9.]%*1[])]%n", &bracketed);
    (void)sscanf(text, "%*[0-9.] - %*[0-9.]%n", &dashed);
    return bracketed ? !text[bracketed] && (*text == '(' || text[bracketed - 1] == ')')
                     : dashed && !text[dashed];
}

const char *pf_why_no_class(const char *text) {
    if (pf_looks_like_number(text))
        return "is not a plain integer";
    if (is_range(text))
        return NULL;
    bool nested =
        (*text == '{' && text[1]) || (*text == '[' && strpbrk(text, "]") &&
                                      (strpbrk(text, ",'\"") || strchr("-0123456789]", text[1])));
    if (nested || is_mostly_numbers(text) || has_number_cell(text) || strpbrk(text, "\r\n"))
        return "holds several values";
    return pf_looks_like_file(text) ? "names a file" : NULL;
}

bool pf_marks_missing_value(const char *text) {
    /* Not "NA" or "None", which are the names of real classes. */
    static const char *const marks[] = {"NaN",  "nan",  "N/A",     "n/a",     "<NA>",  "\\N",
                                        "NULL", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?"};
    for (size_t i = 0; i < PF_COUNT(marks); i++)
        if (!strcmp(text, marks[i]))
            return true;
    return false;
}

static uint8_t lower(uint8_t c) {
    return c >= 'A' && c <= 'Z' ? c | 0x20 : c;
}

bool pf_fold_name(const char *name, pf_bytes *folded) {
    /* U+00E0 to U+00FF as a letter, and the last byte of its combining accent in UTF-8. */
    static const char letters[] = "aaaaaa ceeeeiiii nooooo  uuuuy y";
    static const char accents[] = "\x80\x81\x82\x83\x88\x8a \xa7\x80\x81\x82\x88\x80\x81\x82\x88"
                                  " \x83\x80\x81\x82\x83\x88  \x80\x81\x82\x88\x81 \x88";
    const uint8_t *at = (const uint8_t *)name, *end = at + strlen(name);
    end -= end - at > 1 && end[-1] == '.';
    folded->size = 0;
    for (size_t used; at < end; at += used) {
        uint8_t out[3] = {lower(*at)};
        size_t size = used = 1;
        if (end - at >= 2 && at[0] == 0xc3 && at[1] != 0x9f && letters[at[1] & 0x1f] != ' ') {
            memcpy(out, (uint8_t[]){letters[at[1] & 0x1f], 0xcc, accents[at[1] & 0x1f]}, size = 3);
            used = 2;
        } else if (end - at >= 3 && at[0] == 0xef && (at[1] == 0xbc || at[1] == 0xbd) &&
                   at[2] > (at[1] == 0xbc ? 0x80 : 0x7f) && (at[1] == 0xbc || at[2] < 0x9f)) {
            out[0] = lower((uint8_t)(0x20 + ((at[1] & 1) << 6) + (at[2] & 0x3f)));
            used = 3;
        }
        if (!pf_bytes_append(folded, out, size))
            return false;
    }
    return pf_bytes_reserve(folded, 1);
}
