#include "formats/shards/labels.h"

#include "base/util.h"
#include "formats/json_text.h"
#include "formats/label_text.h"

#include <stdlib.h>
#include <strings.h>

enum { MAX_LABEL_BYTES = 256 };

/* Sets *text to the member's content, or its key's value, without blanks around it. */
static pinfeed_status load_text(pf_shard_labels *labels, const pf_encoded *content, char **text,
                                pinfeed_error *error) {
    labels->text.size = 0;
    if (labels->json_key)
        PF_TRY(pf_json_find(content, labels->json_key, &labels->text, error));
    else if (!pf_bytes_append_text(&labels->text, (const char *)content->bytes,
                                   PF_MIN(content->size, MAX_LABEL_BYTES + 1)))
        return PF_NO_MEMORY(error);
    char *start = labels->text.data, *end = start + labels->text.size - 1;
    if (strlen(start) != labels->text.size - 1 || (uint8_t)*start == 0x80)
        return PF_FAIL(
            error, PINFEED_ERROR_DATA,
            "it is not an image, an .npy array or a label in text; store it as one of those");
    if (labels->text.size - 1 > MAX_LABEL_BYTES)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the label \"%.40s...\" is past the limit of %d bytes; of JSON, choose a "
                       "key, as in label=PATH:json/KEY",
                       start, MAX_LABEL_BYTES);
    start += PF_STARTS_WITH(start, labels->text.size, "\xef\xbb\xbf") ? 3 : 0;
    while (end > start && strchr(" \t\r\n", end[-1]))
        *--end = '\0';
    *text = start + strspn(start, " \t\r\n");
    return PINFEED_OK;
}

static pinfeed_status check_name(const char *text, bool follows_numbers, pinfeed_error *error) {
    const char *reason =
        !*text || pf_marks_missing_value(text) ? "marks a missing value" : pf_why_no_class(text);
    if (!reason && !follows_numbers)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA, "the label \"%.40s\" %s; %s", text,
                   reason ? reason : "is not an integer, as those before it are",
                   *text == '{' ? "choose a key, as in label=PATH:json/KEY"
                                : "use integers throughout, or class names throughout");
}

pinfeed_status pf_shard_labels_read(pf_shard_labels *labels, const pf_shard_index *index,
                                    size_t sample, size_t column, pf_cell_reader *reader,
                                    pinfeed_error *error) {
    pf_encoded content;
    char *text;
    PF_TRY(pf_cell_load(index, sample, column, labels->json_key ? 2 * PF_MIB : MAX_LABEL_BYTES + 1,
                        reader, &content, error));
    PF_TRY(load_text(labels, &content, &text, error));
    if (pf_parse_integer(text, strlen(text), &labels->values[sample]))
        return labels->classes.count ? PF_FAIL(error, PINFEED_ERROR_DATA,
                                               "the label %s is an integer, but those before it "
                                               "are names; use one or the other throughout",
                                               text)
                                     : PINFEED_OK;
    if (!labels->takes_names && !index->columns[column].is_guessed)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "the label \"%.40s\" is not an integer; write each class's number as text, "
                       "or read class names with PATH:image label=PATH:cls",
                       text);
    PF_TRY(check_name(text, sample && !labels->classes.count, error));
    return pf_names_intern(&labels->classes, text, &labels->values[sample], error);
}

static size_t find_root(const pf_shard_index *index) {
    size_t root = SIZE_MAX;
    for (size_t sample = 0; sample < index->sample_count; sample++)
        root = pf_common_folder(pf_shard_key(index, 0), pf_shard_key(index, sample), root);
    return root;
}

/* A class with no samples keeps its number, as it does when the tar is unpacked. */
static pinfeed_status add_empty_classes(pf_shard_labels *labels, const pf_names *folders,
                                        const char *key, size_t root, pinfeed_error *error) {
    for (size_t i = 0; i < folders->count; i++) {
        const char *path = pf_names_at(folders, i);
        size_t length = strncmp(path, key, root) ? 0 : strcspn(path + root, "/");
        if (length && path[root] != '.' && !pf_is_clutter_folder(path + root, length))
            PF_TRY(
                pf_names_intern_part(&labels->classes, path + root, length, &(int64_t){0}, error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_shard_labels_from_folders(pf_shard_labels *labels, const pf_shard_index *index,
                                            const pf_shard_members *members, pf_warnings *warnings,
                                            pinfeed_error *error) {
    /* Where each sample has a caption or the like, this is a WebDataset, whose folders mean
     * nothing. */
    if (2 * index->text_companions > index->sample_count)
        return PINFEED_OK;
    size_t root = find_root(index), beside = 0, example = 0;
    for (size_t sample = 0; sample < index->sample_count; sample++)
        if (!strchr(pf_shard_key(index, sample) + root, '/') && !beside++)
            example = sample;
    if (beside == index->sample_count)
        return PINFEED_OK;
    if (beside)
        return pf_warn(warnings, error,
                       "%s: its folders give no labels, since some samples lie beside them: %zu, "
                       "such as %s; move those into a class",
                       pf_file_path(pf_shard_of(index, example)), beside,
                       pf_shard_key(index, example));
    for (size_t sample = 0; sample < index->sample_count; sample++) {
        const char *name = pf_shard_key(index, sample) + root;
        PF_TRY(pf_names_intern_part(&labels->classes, name, strcspn(name, "/"),
                                    &labels->values[sample], error));
    }
    return add_empty_classes(labels, &members->folders, pf_shard_key(index, 0), root, error);
}

/* The file's own name, and its length without the endings of a tar. */
static const char *tar_name(const pf_shard_index *index, size_t sample, size_t *length) {
    static const char *const endings[] = {".gz", ".tgz", ".tar"};
    const char *name = pf_own_name(pf_file_path(pf_shard_of(index, sample)));
    *length = strlen(name);
    for (size_t i = 0; i < PF_COUNT(endings); i++) {
        size_t tail = strlen(endings[i]);
        if (*length > tail && !strncasecmp(name + *length - tail, endings[i], tail))
            *length -= tail;
    }
    return name;
}

pinfeed_status pf_shard_labels_from_tars(pf_shard_labels *labels, const pf_shard_index *index,
                                         pinfeed_error *error) {
    for (size_t sample = 0, length; sample < index->sample_count; sample++) {
        const char *name = tar_name(index, sample, &length);
        PF_TRY(
            pf_names_intern_part(&labels->classes, name, length, &labels->values[sample], error));
    }
    return PINFEED_OK;
}

bool pf_shards_look_like_classes(const pf_shard_index *index) {
    for (size_t sample = 0, length; sample < index->sample_count; sample++) {
        const char *name = tar_name(index, sample, &length), *key = pf_shard_key(index, sample);
        /* 00042 and part-0042 are the names of shards. */
        bool is_numbered = strspn(name, "0123456789") >= length || strcspn(name, "-_") < length;
        if (is_numbered || strncmp(key, name, length) != 0 || key[length] != '_')
            return false;
    }
    return index->shard_count > 1;
}

pinfeed_status pf_shard_labels_describe(pf_shard_labels *labels, const pf_shard_index *index,
                                        pf_label_origin origin, pinfeed_field *field,
                                        pf_warnings *warnings, pinfeed_error *error) {
    if (!labels->classes.count)
        return PINFEED_OK;
    pinfeed_status status =
        pf_sort_classes(&labels->classes, labels->values, index->sample_count, field, error);
    labels->class_names = field->class_names;
    PF_TRY(status);
    return pf_doubt_labels(field, labels->values, index->sample_count, origin,
                           pf_file_path(pf_shard_of(index, 0)), warnings, error);
}

void pf_shard_labels_free(pf_shard_labels *labels) {
    if (!labels->borrows_values)
        free(labels->values);
    free((void *)labels->class_names);
    free(labels->text.data);
    pf_names_free(&labels->classes);
}
