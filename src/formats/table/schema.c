#include "formats/table/schema.h"

#include "base/dtype.h"
#include "base/error.h"
#include "base/util.h"

#include <stdlib.h>

typedef struct ArrowSchema node;

/* A null pointer in a schema reads as this, which is no type. */
static const node nothing = {.format = ""};

static const node *child_of(const node *parent, int64_t at) {
    const node *child = parent->children && at < parent->n_children ? parent->children[at] : NULL;
    return child && child->format ? child : &nothing;
}

static pinfeed_dtype number_type(const char *format) {
    static const char letters[] = "cCsSiIlLefg";
    static const pinfeed_dtype dtypes[] = {PINFEED_INT8,    PINFEED_UINT8,  PINFEED_INT16,
                                           PINFEED_UINT16,  PINFEED_INT32,  PINFEED_UINT32,
                                           PINFEED_INT64,   PINFEED_UINT64, PINFEED_FLOAT16,
                                           PINFEED_FLOAT32, PINFEED_FLOAT64};
    const char *letter = format[0] && !format[1] ? strchr(letters, format[0]) : NULL;
    return letter ? dtypes[letter - letters] : PINFEED_DTYPE_AUTO;
}

/* Dates, times of day, timestamps and durations. Intervals have several parts. */
static pinfeed_dtype time_type(const char *format) {
    if (format[0] != 't' || !format[1] || !strchr("dtsD", format[1]))
        return PINFEED_DTYPE_AUTO;
    bool is_short = !strcmp(format, "tdD") || !strcmp(format, "tts") || !strcmp(format, "ttm");
    return is_short ? PINFEED_INT32 : PINFEED_INT64;
}

/* The N of PREFIX:N, or 0. */
static uint32_t size_after(const char *format, const char *prefix) {
    if (strncmp(format, prefix, strlen(prefix)) != 0)
        return 0;
    char *end;
    unsigned long size = strtoul(format + strlen(prefix), &end, 10);
    return *end || size > INT32_MAX ? 0 : (uint32_t)size;
}

static void add_hop(pf_schema_column *column, pf_hop_kind kind, uint32_t detail) {
    if (column->route.length == PF_MOST_HOPS)
        column->refusal = "nested too deeply";
    else
        column->route.hops[column->route.length++] = (pf_hop){kind, detail};
}

static bool enter_list(pf_schema_column *column, const char *format) {
    uint32_t size = size_after(format, "+w:");
    bool is_view = !strncmp(format, "+v", 2);
    const char *width = format[0] == '+' ? format + 1 + is_view : "";
    if (size)
        add_hop(column, PF_HOP_FIXED_LIST, size);
    else if (!strcmp(width, "l") || !strcmp(width, "L"))
        add_hop(column, is_view ? PF_HOP_LIST_VIEW : PF_HOP_LIST,
                *width == 'l' ? PINFEED_INT32 : PINFEED_INT64);
    else
        return false;
    if (column->type.levels == PF_MOST_LEVELS)
        column->refusal = "nested too deeply";
    else
        column->type.lengths[column->type.levels++] = size ? (int64_t)size : PF_VARIES;
    return true;
}

static bool end_at_bytes(pf_schema_column *column, const char *format) {
    bool is_view = format[0] == 'v';
    const char *letter = format + is_view;
    if (!*letter || letter[1] || !strchr("uUzZ", *letter))
        return false;
    pf_route *route = &column->route;
    bool is_text = *letter == 'u' || *letter == 'U';
    bool is_coded = route->length && route->hops[route->length - 1].kind == PF_HOP_DICTIONARY;
    add_hop(column, is_view ? PF_HOP_BYTE_VIEWS : PF_HOP_BYTES,
            *letter == 'u' || *letter == 'z' ? PINFEED_INT32 : PINFEED_INT64);
    column->type.content = !is_text   ? PF_CONTENT_BYTES
                           : is_coded ? PF_CONTENT_CATEGORIES
                                      : PF_CONTENT_TEXT;
    column->type.dtype = is_text && is_coded ? PINFEED_INT64 : PINFEED_UINT8;
    if (column->type.levels && column->type.content != PF_CONTENT_CATEGORIES)
        column->refusal = is_text ? "lists of strings" : "lists of binary values";
    return true;
}

static void end_at_values(pf_schema_column *column, const char *format) {
    pf_column_type *type = &column->type;
    if ((type->dtype = number_type(format))) {
        add_hop(column, PF_HOP_VALUES, (uint32_t)pinfeed_dtype_size(type->dtype));
    } else if ((type->dtype = time_type(format))) {
        type->content = PF_CONTENT_TIMES;
        add_hop(column, PF_HOP_VALUES, (uint32_t)pinfeed_dtype_size(type->dtype));
    } else if (!strcmp(format, "b")) {
        type->dtype = PINFEED_BOOL;
        add_hop(column, PF_HOP_BITS, 1);
    } else if ((type->value_width = size_after(format, "w:"))) {
        type->dtype = PINFEED_UINT8;
        add_hop(column, PF_HOP_VALUES, type->value_width);
    } else if (!end_at_bytes(column, format)) {
        column->refusal = format[0] == 'd'        ? "decimals"
                          : !strcmp(format, "+m") ? "maps"
                          : !strcmp(format, "n")  ? "only nulls"
                                                  : "a type that no array has";
    }
}

/* Goes down through lists and dictionaries, to a struct with members or else to the end. */
static const node *descend(pf_schema_column *column, const node *at) {
    while (!column->refusal) {
        if (at->dictionary && pf_dtype_is_integer(number_type(at->format))) {
            add_hop(column, PF_HOP_DICTIONARY, number_type(at->format));
            at = at->dictionary->format ? at->dictionary : &nothing;
        } else if (enter_list(column, at->format)) {
            at = child_of(at, 0);
        } else if (!strcmp(at->format, "+s") && at->n_children > 0) {
            return at;
        } else {
            end_at_values(column, at->format);
            break;
        }
    }
    return NULL;
}

/* The route to a member that holds bytes or text. Its length is 0 if there is none. */
static pf_route route_to_bytes(pf_schema_column column, const node *parent, const char *name) {
    for (int64_t at = 0; at < parent->n_children; at++) {
        const node *member = child_of(parent, at);
        if (!member->name || strcmp(member->name, name) != 0)
            continue;
        add_hop(&column, PF_HOP_MEMBER, (uint32_t)at);
        bool fits = !descend(&column, member) && !column.refusal && !column.type.levels &&
                    column.type.content >= PF_CONTENT_CATEGORIES;
        return fits ? column.route : (pf_route){column.route.top, .length = 0};
    }
    return (pf_route){column.route.top, .length = 0};
}

static bool take_as_files(pf_schema_column *column, const node *parent) {
    pf_schema_column plain = {.route = column->route};
    pf_route bytes = route_to_bytes(plain, parent, "bytes");
    pf_route path = route_to_bytes(plain, parent, "path");
    bool has_both = bytes.length && path.length;
    /* Writers that infer types make a member that is always null one of the null type. */
    bool has_one = (bytes.length || path.length) && (!strcmp(child_of(parent, 0)->format, "n") ||
                                                     !strcmp(child_of(parent, 1)->format, "n"));
    if (parent->n_children != 2 || !(has_both || has_one))
        return false;
    column->refusal = column->type.levels ? "lists of files" : NULL;
    column->type = (pf_column_type){PF_CONTENT_FILES, .dtype = PINFEED_UINT8};
    column->route = bytes;
    column->path_route = path;
    return true;
}

/* `name` holds that of the parent, if any. The routes bound the recursion. */
static pinfeed_status add_columns(pf_schema *schema, pf_schema_column column, const node *at,
                                  pf_bytes *name, pinfeed_error *error) {
    const char *own = at->name ? at->name : "";
    if (!pf_bytes_append_text(name, own, strlen(own)))
        return PF_NO_MEMORY(error);
    const node *parent = descend(&column, at);
    if (parent && !take_as_files(&column, parent)) {
        size_t start = name->size;
        ((char *)name->data)[start - 1] = '.';
        for (int64_t i = 0; i < parent->n_children; i++) {
            pf_schema_column member = column;
            add_hop(&member, PF_HOP_MEMBER, (uint32_t)i);
            name->size = start;
            PF_TRY(add_columns(schema, member, child_of(parent, i), name, error));
        }
        return PINFEED_OK;
    }
    int64_t namesake;
    PF_TRY(pf_names_find(&schema->names, name->data, &namesake, error));
    if (namesake >= 0 || name->size == 1)
        column.refusal = "no name of its own";
    PF_TRY(pf_names_add(&schema->names, name->data, SIZE_MAX, error));
    return pf_bytes_append(&schema->columns, &column, sizeof column) ? PINFEED_OK
                                                                     : PF_NO_MEMORY(error);
}

pinfeed_status pf_schema_read(pf_schema *schema, const struct ArrowSchema *arrow,
                              pinfeed_error *error) {
    *schema = (pf_schema){.arrow = arrow};
    if (!arrow->format || strcmp(arrow->format, "+s") != 0 || arrow->n_children > INT32_MAX)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "its schema is not a struct of columns");
    pf_bytes name = {0};
    pinfeed_status status = PINFEED_OK;
    for (int64_t top = 0; top < arrow->n_children && status == PINFEED_OK; top++) {
        name.size = 0;
        status = add_columns(schema, (pf_schema_column){.route.top = (uint32_t)top},
                             child_of(arrow, top), &name, error);
    }
    free(name.data);
    return status;
}

void pf_schema_end(pf_schema *schema) {
    pf_names_free(&schema->names);
    free(schema->columns.data);
    *schema = (pf_schema){0};
}

/* Metadata is a count of pairs, and then each key and value after its length, all as int32. */
static pf_encoded take_text(const char **at) {
    int64_t length = pf_load_integer(*at, PINFEED_INT32, 0);
    pf_encoded text = {(const uint8_t *)*at + sizeof(int32_t), (size_t)PF_MAX(length, 0), true};
    *at = (const char *)text.bytes + text.size;
    return text;
}

static bool skip_word(pf_encoded *text, const char *word) {
    size_t length = strlen(word);
    if (text->size < length || memcmp(text->bytes, word, length) != 0)
        return false;
    text->bytes += length;
    text->size -= length;
    return true;
}

pf_encoded pf_schema_note(const struct ArrowSchema *arrow, const char *topic, const char *column) {
    const char *at = arrow->metadata ? arrow->metadata + sizeof(int32_t) : NULL;
    for (int64_t left = at ? pf_load_integer(arrow->metadata, PINFEED_INT32, 0) : 0; left-- > 0;) {
        pf_encoded key = take_text(&at), value = take_text(&at);
        if (skip_word(&key, "pinfeed.") && skip_word(&key, topic) && skip_word(&key, ":") &&
            skip_word(&key, column) && !key.size)
            return value;
    }
    return (pf_encoded){0};
}
