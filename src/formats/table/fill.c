#include "formats/table/fill.h"

#include "base/dtype.h"
#include "base/float16.h"
#include "base/json_walk.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

static bool parse_real(const char *text, double *value) {
    const char *word = text + (*text == '-'), *end = text + strlen(text);
    *value = !strcasecmp(word, "nan") ? NAN : !strcasecmp(word, "inf") ? INFINITY : 0;
    *value = word != text ? -*value : *value;
    return *value != 0 || (pf_take_number(&text, end, value) && text == end);
}

/* Not through a double, which cannot hold every int64. */
static bool parse_whole(const char *text, pinfeed_dtype dtype, uint8_t bytes[8]) {
    bool is_true = !strcasecmp(text, "true"), is_negative = *text == '-';
    text = is_true ? "1" : !strcasecmp(text, "false") ? "0" : text;
    char *end;
    errno = 0;
    uint64_t value = is_negative ? (uint64_t)strtoll(text, &end, 10) : strtoull(text, &end, 10);
    bool is_whole = end != text && !errno && (!*end || !strcmp(end, ".0"));
    memcpy(bytes, &value, sizeof value);
    return is_whole && (uint64_t)pf_load_integer(bytes, dtype, 0) == value &&
           (pf_load_real(bytes, dtype, 0) < 0) == (is_negative && value) &&
           (dtype != PINFEED_BOOL || value <= 1);
}

static bool parse_number(const char *text, pinfeed_dtype dtype, uint8_t bytes[8]) {
    if (dtype == PINFEED_BOOL || pf_dtype_is_integer(dtype))
        return parse_whole(text, dtype, bytes);
    double value;
    if (!parse_real(text, &value))
        return false;
    if (dtype == PINFEED_FLOAT16)
        memcpy(bytes, &(uint16_t){pf_to_float16((float)value)}, sizeof(uint16_t));
    else if (dtype == PINFEED_FLOAT32)
        memcpy(bytes, &(float){(float)value}, sizeof(float));
    else
        memcpy(bytes, &value, sizeof value);
    return isfinite(pf_load_real(bytes, dtype, 0)) == isfinite(value);
}

/* A value for all columns is a number, so text takes it to mean an empty one. */
static pinfeed_status set_fill(pf_table_column *column, const char *text, bool is_own,
                               pinfeed_error *error) {
    bool is_bytes =
        column->type.content == PF_CONTENT_TEXT || column->type.content == PF_CONTENT_BYTES;
    free(column->fill_text);
    if (!(column->fill_text = strdup(is_bytes && !is_own ? "" : text)))
        return PF_NO_MEMORY(error);
    if (is_bytes && (int64_t)strlen(column->fill_text) > column->longest)
        column->longest = (int64_t)strlen(column->fill_text);
    column->has_fill = !pf_holds_media(column) &&
                       (is_bytes || parse_number(text, column->type.dtype, column->fill));
    if (column->has_fill || !is_own)
        return PINFEED_OK;
    if (pf_holds_media(column))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "`fill_null` has no value for the files of column '%s'; use `on_error=skip`",
                       column->name);
    return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                   "`fill_null` gives column '%s' the value '%s', which is no %s", column->name,
                   text, pinfeed_dtype_name(column->type.dtype));
}

static pinfeed_status set_own_fill(pf_table_columns *columns, const char *text,
                                   pinfeed_error *error) {
    for (pf_table_column *column = columns->at; column < columns->at + columns->count; column++) {
        size_t length = strlen(column->name);
        if (!strncmp(text, column->name, length) && text[length] == '=')
            return set_fill(column, text + length + 1, true, error);
    }
    return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                   "`fill_null` has '%s', which names none of the columns that are read", text);
}

pinfeed_status pf_columns_set_fills(pf_table_columns *columns, const char *const *texts,
                                    size_t count, pinfeed_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (strchr(texts[i], '='))
            continue;
        if (!parse_real(texts[i], &(double){0}) &&
            !parse_whole(texts[i], PINFEED_BOOL, (uint8_t[8]){0}))
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "`fill_null` takes a number, or COLUMN=VALUE; '%s' is neither",
                           texts[i]);
        for (size_t at = 0; at < columns->count; at++)
            PF_TRY(set_fill(&columns->at[at], texts[i], false, error));
    }
    for (size_t i = 0; i < count; i++)
        if (strchr(texts[i], '='))
            PF_TRY(set_own_fill(columns, texts[i], error));
    return PINFEED_OK;
}

pinfeed_status pf_refuse_null(const pf_table_column *column, pinfeed_error *error) {
    if (pf_holds_media(column))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it is null; leave such rows out, or pass over them with `on_error=skip`");
    if (column->fill_text)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it has a null, and the fill value %s is no %s; give `fill_null` one for "
                       "this column",
                       column->fill_text, pinfeed_dtype_name(column->type.dtype));
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "it has a null; give `fill_null` a value, such as 0, or leave the column out "
                   "of `columns`");
}
