#include "option_values.h"

#include "failure.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int refuse(const option_row *row, const char *text, const char *wanted) {
    return fail_usage("%s takes %s, not '%s'", row->name, wanted, text);
}

/* Each scanner returns the end of the number, or NULL. */
static const char *scan_whole(const char *text, uint64_t least, uint64_t most, uint64_t *value) {
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return errno == 0 && *value >= least && *value <= most ? end : NULL;
}

static const char *scan_real(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    return end != text ? end : NULL;
}

static int store_whole(const option_row *row, const char *text, void *member) {
    bool wide = row->size == sizeof(uint64_t);
    uint64_t least = row->range == RANGE_POSITIVE;
    uint64_t most = wide ? UINT64_MAX : INT32_MAX;
    uint64_t value;
    const char *end = scan_whole(text, least, most, &value);
    if (!end || *end)
        return fail_usage("%s takes %sa whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                          row->name, row->kind == OPTION_RANK ? "auto or " : "", least, most, text);
    if (wide)
        *(uint64_t *)member = value;
    else
        *(uint32_t *)member = (uint32_t)value;
    return 0;
}

static int store_size(const option_row *row, const char *text, uint64_t *member) {
    static const char units[] = "KMGT";
    double value = 0;
    const char *end = isdigit((unsigned char)*text) ? scan_real(text, &value) : NULL;
    const char *unit = end && *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        value *= (double)((uint64_t)1024 << 10 * (unit - units));
        end += strcasecmp(end + 1, "iB") == 0 ? 2 : 1;
    }
    if (!end || (*end && strcasecmp(end, "B") != 0) || !(value >= 1 && value < 0x1p63))
        return refuse(row, text, "a size above zero, such as 512M or 1.5G");
    *member = (uint64_t)value;
    return 0;
}

static int store_real(const option_row *row, const char *text, void *member) {
    static const char *const wanted[] = {[RANGE_ANY] = "a number",
                                         [RANGE_NOT_NEGATIVE] = "a number that is not negative",
                                         [RANGE_POSITIVE] = "a number above zero"};
    double value;
    const char *end = scan_real(text, &value);
    bool fits = row->range == RANGE_ANY ? !isfinite(value) || fabs(value) <= FLT_MAX
                                        : value >= 0 && value <= FLT_MAX;
    if (!end || *end || !fits || (row->range == RANGE_POSITIVE && (float)value == 0))
        return refuse(row, text, wanted[row->range]);
    if (row->size == sizeof(double))
        *(double *)member = value;
    else
        *(float *)member = (float)value;
    return 0;
}

static int store_reals(const option_row *row, const char *text, number_list *list) {
    free(list->items);
    *list = (number_list){calloc(strlen(text) / 2 + 1, sizeof(float)), 0};
    if (!list->items)
        return fail_memory();
    for (const char *at = text;; at++) {
        double value;
        at = scan_real(at, &value);
        if (!at || (*at && *at != ',') || !(fabs(value) <= FLT_MAX))
            return refuse(row, text, "finite numbers separated by commas");
        list->items[list->count++] = (float)value;
        if (!*at)
            return 0;
    }
}

static int store_extent(const option_row *row, const char *text, extent *member) {
    bool takes_side = row->value[0] == 'N';
    uint64_t first;
    uint64_t second = 0;
    const char *end = scan_whole(text, 1, INT32_MAX, &first);
    if (end && tolower((unsigned char)*end) == 'x')
        end = scan_whole(end + 1, 1, INT32_MAX, &second);
    if (!end || *end || (!second && !takes_side))
        return refuse(row, text,
                      takes_side ? "a side such as 256, or a height and width such as 480x640"
                                 : "a height and width such as 480x640");
    *member = second ? (extent){0, first, second} : (extent){first, 0, 0};
    return 0;
}

static int store_choice(const option_row *row, const char *text, void *member) {
    const char *choice = row->value;
    for (const int *meaning = row->meanings; *choice; meaning++) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && memcmp(choice, text, length) == 0) {
            memcpy(member, meaning, sizeof *meaning);
            return 0;
        }
        choice += length + (choice[length] == '|');
    }
    return refuse(row, text, row->value);
}

int text_list_append(text_list *list, const char *text) {
    if ((list->count & (list->count + 1)) == 0) { /* full at 0, 1, 3, 7, ... */
        const char **grown = realloc(list->items, (2 * list->count + 1) * sizeof *grown);
        if (!grown)
            return fail_memory();
        list->items = grown;
    }
    list->items[list->count++] = text;
    return 0;
}

int option_store(const option_row *row, const char *text, cli_options *options) {
    void *member = (char *)options + row->offset;
    switch (row->kind) {
    case OPTION_HEADING: return 0;
    case OPTION_FLAG: *(bool *)member = true; return 0;
    case OPTION_OFF: *(pinfeed_switch *)member = PINFEED_OFF; return 0;
    case OPTION_CHOICE: return store_choice(row, text, member);
    case OPTION_WHOLE: return store_whole(row, text, member);
    case OPTION_RANK:
        *(uint32_t *)member = RANK_FROM_LAUNCHER;
        return strcmp(text, "auto") == 0 ? 0 : store_whole(row, text, member);
    case OPTION_SIZE: return store_size(row, text, member);
    case OPTION_REAL: return store_real(row, text, member);
    case OPTION_REALS: return store_reals(row, text, member);
    case OPTION_EXTENT: return store_extent(row, text, member);
    case OPTION_TEXT: *(const char **)member = text; return 0;
    case OPTION_TEXTS: return text_list_append(member, text);
    }
    return 0;
}
