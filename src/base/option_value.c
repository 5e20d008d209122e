#include "base/option_value.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/util.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *pinfeed_option_type_name(pinfeed_option_type type) {
    static const char *const names[] = {"bool",  "switch",  "choice", "whole", "size",
                                        "real",  "reals",   "extent", "text",  "texts",
                                        "names", "samples", "weights"};
    return (unsigned)type < PF_COUNT(names) ? names[type] : NULL;
}

const char *pinfeed_option_scope_name(pinfeed_option_scope scope) {
    static const char *const names[] = {"source", "loader", "transform", "program"};
    return (unsigned)scope < PF_COUNT(names) ? names[scope] : NULL;
}

void pf_option_value_free(pf_option_value *value) {
    for (size_t i = 0; i < value->text_count; i++)
        free(value->texts[i]);
    free(value->texts);
    free(value->numbers);
}

static const char *choices_of(const pinfeed_option *option) {
    return option->type == PINFEED_OPTION_BOOL     ? "off|on|false|true"
           : option->type == PINFEED_OPTION_SWITCH ? "auto|on|off"
           : option->choices                       ? option->choices
                                                   : "";
}

static uint64_t least_whole(const pinfeed_option *option) {
    return option->min >= 1 ? (uint64_t)option->min : option->positive;
}

static uint64_t most_whole(const pinfeed_option *option) {
    return option->max >= 0x1p64 ? UINT64_MAX : option->max > 0 ? (uint64_t)option->max : INT32_MAX;
}

static void describe_reals(const pinfeed_option *option, pinfeed_error *error) {
    if (option->type == PINFEED_OPTION_REAL)
        pf_error_append(error, "a number");
    else if (!option->max_count)
        pf_error_append(error, "a list of finite numbers");
    else if (option->min_count == option->max_count)
        pf_error_append(error, "%u numbers", option->max_count);
    else
        pf_error_append(error, "%u to %u numbers", option->min_count ? option->min_count : 1,
                        option->max_count);
    if (option->positive)
        pf_error_append(error, " above 0");
    else if (option->max != 0)
        pf_error_append(error, " from %g", option->min);
    if (option->max != 0)
        pf_error_append(error, isinf(option->max) ? " up" : " up to %g", option->max);
    if (option->ascending)
        pf_error_append(error, ", the least first");
}

/* Says what the option takes, and that `given` is not that. */
static pinfeed_status refuse(const pinfeed_option *option, const char *given,
                             pinfeed_error *error) {
    pf_error_set(error, PINFEED_ERROR_ARGUMENT, "`%s` takes ", option->name);
    switch (option->type) {
    case PINFEED_OPTION_BOOL: pf_error_append(error, "true or false"); break;
    case PINFEED_OPTION_SWITCH:
    case PINFEED_OPTION_CHOICE: pf_error_append(error, "%s", choices_of(option)); break;
    case PINFEED_OPTION_WHOLE:
        pf_error_append(error, "%s%sa whole number from %" PRIu64 " to %" PRIu64,
                        choices_of(option), option->choices ? " or " : "", least_whole(option),
                        most_whole(option));
        break;
    case PINFEED_OPTION_SIZE:
        pf_error_append(error, "a size above zero, such as 512M or 1.5G");
        break;
    case PINFEED_OPTION_REAL:
    case PINFEED_OPTION_REALS: describe_reals(option, error); break;
    case PINFEED_OPTION_EXTENT:
        if (option->max_count > 2)
            pf_error_append(error, "up to %u sides, such as 32x64x64", option->max_count);
        else
            pf_error_append(error, "%sa height and width such as 480x640",
                            option->min_count < 2 ? "a side such as 256, or " : "");
        break;
    case PINFEED_OPTION_TEXT:
    case PINFEED_OPTION_TEXTS: pf_error_append(error, "text"); break;
    case PINFEED_OPTION_NAMES: pf_error_append(error, "one or more names"); break;
    case PINFEED_OPTION_SAMPLES:
    case PINFEED_OPTION_WEIGHTS: pf_error_append(error, "an array that is not empty"); break;
    }
    pf_error_append(error, ", not '%s'", given);
    return PINFEED_ERROR_ARGUMENT;
}

static bool number_fits(const pinfeed_option *option, double number) {
    if (option->type == PINFEED_OPTION_EXTENT)
        return number >= 1 && number <= (double)most_whole(option) && number == floor(number);
    if (!isfinite(number))
        return option->type == PINFEED_OPTION_REAL && !option->positive && option->max == 0;
    return fabs(number) <= FLT_MAX && (!option->positive || (float)number > 0) &&
           (option->max == 0 || (number >= option->min && number <= option->max));
}

static bool numbers_fit(const pinfeed_option *option, const double *numbers, size_t count) {
    size_t most = option->max_count ? option->max_count : SIZE_MAX;
    switch (option->type) {
    case PINFEED_OPTION_SAMPLES:
    case PINFEED_OPTION_WEIGHTS: return count > 0; /* the loader checks them against its source */
    case PINFEED_OPTION_REAL: most = 1; break;
    case PINFEED_OPTION_EXTENT: most = option->max_count ? most : 2; break;
    case PINFEED_OPTION_REALS: break;
    default: return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!number_fits(option, numbers[i]) ||
            (option->ascending && i > 0 && numbers[i] < numbers[i - 1]))
            return false;
    return count > 0 && count >= option->min_count && count <= most;
}

pinfeed_status pf_option_take_numbers(const pinfeed_option *option, const double *numbers,
                                      size_t count, pf_option_value *value, pinfeed_error *error) {
    if (!numbers_fit(option, numbers, count)) {
        char given[128] = "";
        for (size_t i = 0, used = 0; i < count && used < sizeof given; i++)
            used +=
                (size_t)snprintf(given + used, sizeof given - used, i ? ",%g" : "%g", numbers[i]);
        return refuse(option, given, error);
    }
    value->numbers = pf_duplicate(numbers, count, sizeof *numbers);
    value->number_count = count;
    return value->numbers ? PINFEED_OK : PF_NO_MEMORY(error);
}

static pinfeed_status add_text(pf_option_value *value, const char *text, size_t length,
                               pinfeed_error *error) {
    size_t count = value->text_count;
    if ((count & (count + 1)) == 0) { /* full at 0, 1, 3, 7, ... */
        char **grown = realloc(value->texts, (2 * count + 1) * sizeof *grown);
        if (!grown)
            return PF_NO_MEMORY(error);
        value->texts = grown;
    }
    if (!(value->texts[count] = strndup(text, length)))
        return PF_NO_MEMORY(error);
    value->text_count++;
    return PINFEED_OK;
}

pinfeed_status pf_option_value_copy(const pf_option_value *from, pf_option_value *value,
                                    pinfeed_error *error) {
    value->whole = from->whole;
    value->number_count = from->number_count;
    if (from->numbers &&
        !(value->numbers = pf_duplicate(from->numbers, from->number_count, sizeof *from->numbers)))
        return PF_NO_MEMORY(error);
    for (size_t i = 0; i < from->text_count; i++)
        PF_TRY(add_text(value, from->texts[i], strlen(from->texts[i]), error));
    return PINFEED_OK;
}

pinfeed_status pf_option_take_texts(const pinfeed_option *option, const char *const *texts,
                                    size_t count, pf_option_value *value, pinfeed_error *error) {
    if (option->type != PINFEED_OPTION_TEXTS && (option->type != PINFEED_OPTION_NAMES || !count))
        return refuse(option, count && texts[0] ? texts[0] : "", error);
    for (size_t i = 0; i < count; i++) {
        if (!texts[i])
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "entry %zu of `%s` is NULL", i,
                           option->name);
        PF_TRY(add_text(value, texts[i], strlen(texts[i]), error));
    }
    return PINFEED_OK;
}

/* Returns the end of the number, or NULL. The program's locale may have a decimal comma. */
static const char *scan_real(const char *text, double *number) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return NULL;
    char *end;
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text ? end : NULL;
}

static pinfeed_status parse_numbers(const pinfeed_option *option, const char *text,
                                    pf_option_value *value, pinfeed_error *error) {
    if (!(value->numbers = calloc(strlen(text) / 2 + 1, sizeof *value->numbers)))
        return PF_NO_MEMORY(error);
    bool extent = option->type == PINFEED_OPTION_EXTENT;
    const char *at = text;
    do {
        /* A side ends at its last digit: strtod() would read 0x10 as one number. */
        const char *digits_end = at + strspn(at, "0123456789");
        at = scan_real(at, &value->numbers[value->number_count++]);
        if (!at || (extent && at != digits_end) || !strchr(extent ? "xX," : ",", *at))
            return refuse(option, text, error);
    } while (*at++ && *at);
    bool complete = at[-1] == '\0';
    return complete && numbers_fit(option, value->numbers, value->number_count)
               ? PINFEED_OK
               : refuse(option, text, error);
}

static pinfeed_status parse_names(const pinfeed_option *option, const char *text,
                                  pf_option_value *value, pinfeed_error *error) {
    for (const char *at = text; *(at += strspn(at, ",")); at += strcspn(at, ","))
        PF_TRY(add_text(value, at, strcspn(at, ","), error));
    return value->text_count ? PINFEED_OK : refuse(option, text, error);
}

static bool parse_whole(const pinfeed_option *option, const char *text, uint64_t *whole) {
    char *end;
    errno = 0;
    *whole = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0 && *whole >= least_whole(option) &&
           *whole <= most_whole(option);
}

static bool parse_size(const char *text, uint64_t *bytes) {
    static const char units[] = "KMGT";
    double number;
    const char *end = isdigit((unsigned char)*text) ? scan_real(text, &number) : NULL;
    if (!end)
        return false;
    end += *end == ' ';
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        number *= (double)((uint64_t)1024 << 10 * (unit - units));
        end += strcasecmp(end + 1, "iB") == 0 ? 2 : 1;
    }
    if ((*end && strcasecmp(end, "B") != 0) || !(number >= 1 && number < 0x1p63))
        return false;
    *bytes = (uint64_t)number;
    return true;
}

static bool find_choice(const char *choices, const char *text, uint64_t *place) {
    for (*place = 0; *choices; ++*place) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && memcmp(choices, text, length) == 0)
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

pinfeed_status pf_option_parse(const pinfeed_option *option, const char *text,
                               pf_option_value *value, pinfeed_error *error) {
    uint64_t place;
    if (find_choice(choices_of(option), text, &place)) {
        if (option->type != PINFEED_OPTION_WHOLE)
            value->whole = option->type == PINFEED_OPTION_BOOL ? place % 2 : place;
        return add_text(value, text, strlen(text), error);
    }
    switch (option->type) {
    case PINFEED_OPTION_WHOLE:
        return parse_whole(option, text, &value->whole) ? PINFEED_OK : refuse(option, text, error);
    case PINFEED_OPTION_SIZE:
        return parse_size(text, &value->whole) ? PINFEED_OK : refuse(option, text, error);
    case PINFEED_OPTION_REAL:
    case PINFEED_OPTION_REALS:
    case PINFEED_OPTION_EXTENT: return parse_numbers(option, text, value, error);
    case PINFEED_OPTION_TEXT:
    case PINFEED_OPTION_TEXTS: return add_text(value, text, strlen(text), error);
    case PINFEED_OPTION_NAMES: return parse_names(option, text, value, error);
    default: return refuse(option, text, error);
    }
}
