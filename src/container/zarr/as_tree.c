/* Owns the metadata that has been read, so that each document is asked for once.
 *
 * Consolidated metadata may be out of date, so it is used only in a remote store, where it saves a
 * round trip for each node, and may be the only listing. */
#include "container/zarr/as_tree.h"

#include "base/util.h"
#include "container/zarr/chunks.h"
#include "container/zarr/text.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_METADATA_BYTES (256 * PF_MIB)

typedef struct document {
    pf_json json; /* missing if the store has no such key */
    char *text;   /* NULL if it is part of another */
    pf_zarr_origin origin;
} document;

typedef struct zarr_tree {
    pf_tree tree;
    pf_zarr_store *store;
    bool is_version_3;
    bool is_consolidated; /* every document is here already */
    pf_names keys;
    pf_bytes documents; /* one for each key */
} zarr_tree;

typedef struct store_key {
    char text[1100];
} store_key;

/* With an empty `name`, the node's folder. The path has been checked. */
static store_key key_of(const char *path, const char *name) {
    store_key key;
    bool is_root = !strcmp(path, PF_TREE_ROOT);
    snprintf(key.text, sizeof key.text, "%s%s%s", is_root ? "" : path, is_root ? "" : "/", name);
    return key;
}

/* It must not lead out of the store. */
static bool is_path(const char *path) {
    if (strlen(path) >= sizeof(store_key) - sizeof "/.zmetadata")
        return false;
    for (const char *name = path; strcmp(path, PF_TREE_ROOT) != 0; name++) {
        size_t length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") == length)
            return false;
        if (!*(name += length))
            break;
    }
    return true;
}

static void close_tree(pf_tree *tree) {
    zarr_tree *self = (zarr_tree *)tree;
    for (size_t i = 0; i < self->documents.size / sizeof(document); i++)
        free(((document *)self->documents.data)[i].text);
    free(self->documents.data);
    pf_names_free(&self->keys);
    pf_zarr_store_release(self->store);
    free(self);
}

static pinfeed_status remember(zarr_tree *self, const char *key, document read,
                               pinfeed_error *error) {
    if (!pf_bytes_reserve(&self->documents, self->documents.size + sizeof read))
        return PF_NO_MEMORY(error);
    PF_TRY(pf_names_add(&self->keys, key, SIZE_MAX, error));
    pf_bytes_append(&self->documents, &read, sizeof read);
    return PINFEED_OK;
}

static pinfeed_status read_document(zarr_tree *self, const char *path, const char *name,
                                    pf_json *json, pinfeed_error *error) {
    store_key key = key_of(path, name);
    int64_t at;
    *json = (pf_json){0};
    PF_TRY(pf_names_find(&self->keys, key.text, &at, error));
    if (at >= 0)
        *json = ((document *)self->documents.data)[at].json;
    if (at >= 0 || self->is_consolidated)
        return PINFEED_OK;
    pf_bytes room = {0};
    pf_encoded text;
    pf_zarr_origin origin = {.name = name, .is_at_root = !strcmp(path, PF_TREE_ROOT)};
    pinfeed_status status = pf_zarr_store_load(self->store, key.text, MOST_METADATA_BYTES, &room,
                                               &text, &origin.stamp, error);
    if (status == PINFEED_OK && text.bytes &&
        (status = pf_json_parse(room.data, text.size, json, error)) != PINFEED_OK)
        pf_error_prefix(error, "%s", key.text);
    if (status == PINFEED_OK)
        status = remember(self, key.text, (document){*json, room.data, origin}, error);
    if (status != PINFEED_OK) {
        free(room.data);
        *json = (pf_json){0};
    }
    return status;
}

static const char *array_document(const zarr_tree *self) {
    return self->is_version_3 ? "zarr.json" : ".zarray";
}

static pinfeed_status read_node(zarr_tree *self, const char *path, pf_node *node, pf_json *metadata,
                                pinfeed_error *error) {
    *node = (pf_node){0};
    *metadata = (pf_json){0};
    if (!is_path(path))
        return PINFEED_OK;
    PF_TRY(read_document(self, path, array_document(self), metadata, error));
    if (self->is_version_3) {
        node->is_group = pf_json_is(pf_json_get(*metadata, "node_type"), "group");
    } else if (!metadata->at) {
        PF_TRY(read_document(self, path, ".zgroup", metadata, error));
        node->is_group = metadata->at;
    }
    node->exists = metadata->at;
    return PINFEED_OK;
}

static pinfeed_status find(pf_tree *tree, const char *path, pf_node *node, pinfeed_error *error) {
    return read_node((zarr_tree *)tree, path, node, &(pf_json){0}, error);
}

static pinfeed_status list_consolidated(const zarr_tree *self, const char *folder, pf_names *names,
                                        pinfeed_error *error) {
    size_t start = strlen(folder);
    for (size_t i = 0; i < self->keys.count; i++) {
        const char *key = pf_names_at(&self->keys, i);
        const char *slash = strncmp(key, folder, start) ? NULL : strchr(key + start, '/');
        if (slash)
            PF_TRY(pf_names_intern_part(names, key + start, (size_t)(slash - key) - start,
                                        &(int64_t){0}, error));
    }
    return PINFEED_OK;
}

static pinfeed_status list(pf_tree *tree, const char *path, pf_names *names, pinfeed_error *error) {
    zarr_tree *self = (zarr_tree *)tree;
    pf_node node;
    PF_TRY(find(tree, path, &node, error));
    if (!node.is_group)
        return PINFEED_OK;
    store_key folder = key_of(path, "");
    pf_names found = {0};
    pinfeed_status status = self->is_consolidated
                                ? list_consolidated(self, folder.text, &found, error)
                                : pf_zarr_store_list(self->store, folder.text, &found, error);
    const char **sorted = status == PINFEED_OK ? pf_names_pointers(&found) : NULL;
    if (sorted)
        qsort(sorted, found.count, sizeof *sorted, pf_compare_strings);
    else if (status == PINFEED_OK)
        status = PF_NO_MEMORY(error);
    for (size_t i = 0; status == PINFEED_OK && i < found.count; i++)
        status = pf_names_add(names, sorted[i], SIZE_MAX, error);
    free(sorted);
    pf_names_free(&found);
    return status;
}

/* Close the array after a failure too. */
static pinfeed_status open_any(zarr_tree *self, const char *path, pf_chunked_array *array,
                               pf_zarr_element *element, pf_json *metadata, pinfeed_error *error) {
    pf_node node;
    *array = (pf_chunked_array){0};
    PF_TRY(read_node(self, path, &node, metadata, error));
    if (!node.exists || node.is_group)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it is %s",
                       node.exists ? "a group, not an array" : "missing");
    int64_t at;
    PF_TRY(pf_names_find(&self->keys, key_of(path, array_document(self)).text, &at, error));
    const pf_zarr_origin *origin = &((document *)self->documents.data)[at].origin;
    return pf_zarr_array_open(self->store, key_of(path, "").text, *metadata, origin, array, element,
                              error);
}

static pinfeed_status open_array(pf_tree *tree, const char *path, pf_chunked_array *array,
                                 pinfeed_error *error) {
    return open_any((zarr_tree *)tree, path, array, &(pf_zarr_element){0}, &(pf_json){0}, error);
}

static pinfeed_status load(pf_tree *tree, const char *path, const char *member, uint64_t limit,
                           pf_vector *vector, pinfeed_error *error) {
    pf_chunked_array array;
    pf_zarr_element element;
    pf_json metadata;
    /* Records are refused here, so no array that opens has a member. */
    pinfeed_status status = open_any((zarr_tree *)tree, path, &array, &element, &metadata, error);
    if (status == PINFEED_OK && !member)
        status = array.dtype
                     ? pf_vector_load_numbers(&array, limit, vector, error)
                     : pf_zarr_load_strings(&array, &element, pf_json_get(metadata, "fill_value"),
                                            limit, vector, error);
    pf_chunked_close(&array);
    return status;
}

static pinfeed_status read_attribute(zarr_tree *self, const char *path, const char *name,
                                     pf_json *value, pinfeed_error *error) {
    pf_json attributes = {0};
    if (is_path(path))
        PF_TRY(read_document(self, path, self->is_version_3 ? "zarr.json" : ".zattrs", &attributes,
                             error));
    *value =
        pf_json_get(self->is_version_3 ? pf_json_get(attributes, "attributes") : attributes, name);
    return PINFEED_OK;
}

/* Steps through a list, or gives any other value once. */
static bool next_value(pf_json values, pf_json *item) {
    if (pf_json_kind(values) == '[')
        return pf_json_step(values, NULL, item);
    *item = item->at ? (pf_json){0} : values;
    return item->at;
}

/* They are int64 if all of them fit that, and else float64. */
static pinfeed_status load_numbers(pf_json values, size_t count, pf_vector *vector,
                                   pinfeed_error *error) {
    bool are_whole = true;
    __int128_t whole = 0;
    double real;
    for (pf_json item = {0}; next_value(values, &item);) {
        if (!pf_json_real(item, &real))
            return PINFEED_OK;
        are_whole &= pf_json_integer(item, &whole) && whole == (int64_t)whole;
    }
    double *out = calloc(count, sizeof *out);
    *vector = (pf_vector){
        .type = {.dtype = are_whole ? PINFEED_INT64 : PINFEED_FLOAT64, .size = sizeof real},
        .count = count,
        .numbers = (uint8_t *)out};
    for (pf_json item = {0}; out && next_value(values, &item); out++)
        if (are_whole ? pf_json_integer(item, &whole) : pf_json_real(item, &real))
            memcpy(out, are_whole ? (void *)&whole : (void *)&real, sizeof real);
    return out ? PINFEED_OK : PF_NO_MEMORY(error);
}

static pinfeed_status load_attribute(pf_tree *tree, const char *path, const char *name,
                                     pf_vector *vector, pinfeed_error *error) {
    pf_json values;
    PF_TRY(read_attribute((zarr_tree *)tree, path, name, &values, error));
    size_t count = 0, strings = 0;
    for (pf_json item = {0}; next_value(values, &item); count++)
        strings += pf_json_kind(item) == '"';
    if (strings < count)
        return load_numbers(values, count, vector, error);
    if (count)
        *vector = (pf_vector){.type = {.size = 1}, .count = count};
    for (pf_json item = {0}; next_value(values, &item);)
        PF_TRY(pf_json_add_string(item, &vector->strings, error));
    return PINFEED_OK;
}

/* anndata 0.7 refers to an array by its path from the group that holds the one that refers. */
static pinfeed_status load_referent(pf_tree *tree, const char *path, const char *name,
                                    uint64_t limit, pf_vector *vector, pinfeed_error *error) {
    pf_vector target = {0};
    pinfeed_status status = load_attribute(tree, path, name, &target, error);
    if (status == PINFEED_OK && target.strings.count == 1) {
        const char *slash = strrchr(path, '/');
        store_key whole;
        snprintf(whole.text, sizeof whole.text, "%.*s%s", slash ? (int)(slash - path) + 1 : 0, path,
                 pf_names_at(&target.strings, 0));
        status = load(tree, whole.text, NULL, limit, vector, error);
    }
    pf_vector_free(&target);
    return status;
}

static const pf_tree_ops ops = {.noun = "store",
                                .close = close_tree,
                                .find = find,
                                .list = list,
                                .open_array = open_array,
                                .load = load,
                                .load_attribute = load_attribute,
                                .load_referent = load_referent};

/* They lie in the latest document. Version 3 names each by its node, and version 2 by its key. */
static pinfeed_status take_consolidated(zarr_tree *self, pf_json documents, pinfeed_error *error) {
    pf_names names = {0};
    pinfeed_status status = PINFEED_OK;
    pf_zarr_origin origin = ((document *)self->documents.data)[self->keys.count - 1].origin;
    self->is_consolidated = pf_json_kind(documents) == '{';
    for (pf_json name, json = {0};
         self->is_consolidated && status == PINFEED_OK && pf_json_step(documents, &name, &json);) {
        status = pf_json_add_string(name, &names, error);
        const char *path = status == PINFEED_OK ? pf_names_at(&names, names.count - 1) : "";
        if (is_path(path))
            status = remember(self, self->is_version_3 ? key_of(path, "zarr.json").text : path,
                              (document){.json = json, .origin = origin}, error);
    }
    pf_names_free(&names);
    return status;
}

/* Without the right to list, S3 refuses a key that is absent. So each kind of root is tried, and a
 * failure counts only if none is found. */
static pinfeed_status read_root(zarr_tree *self, pinfeed_error *error) {
    static const char *const names[] = {"zarr.json", ".zmetadata", ".zgroup", ".zarray"};
    enum { VERSION_3, CONSOLIDATED, GROUP };
    bool is_remote = pf_zarr_store_is_remote(self->store);
    pinfeed_error first = {0};
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        pf_json root = {0};
        pinfeed_status status = i == CONSOLIDATED && !is_remote
                                    ? PINFEED_OK
                                    : read_document(self, PF_TREE_ROOT, names[i], &root, error);
        if (status != PINFEED_OK && (status != PINFEED_ERROR_IO || !is_remote))
            return status;
        if (status != PINFEED_OK && !first.status)
            first = *error;
        if (!root.at)
            continue;
        self->is_version_3 = i == VERSION_3;
        if (i == GROUP)
            return remember(self, ".zarray", (document){0}, error);
        if (i == VERSION_3)
            root = pf_json_get(root, "consolidated_metadata");
        return is_remote ? take_consolidated(self, pf_json_get(root, "metadata"), error)
                         : PINFEED_OK;
    }
    return first.status ? pf_error_copy(error, &first)
                        : PF_FAIL(error, PINFEED_ERROR_DATA,
                                  "it is no zarr store: it has no zarr.json, .zgroup or .zarray");
}

pinfeed_status pf_zarr_open_as_tree(pf_zarr_store *store, pf_tree **out, pinfeed_error *error) {
    zarr_tree *self = calloc(1, sizeof *self);
    *out = (pf_tree *)self;
    if (!self)
        return PF_NO_MEMORY(error);
    self->tree.ops = &ops;
    self->store = pf_zarr_store_retain(store);
    return read_root(self, error);
}
