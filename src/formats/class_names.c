#include "formats/class_names.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Fewer samples may well have a class each. */
enum { MANY_SAMPLES = 16 };

typedef struct doubt {
    const char *const *names; /* sorted */
    size_t class_count;
    bool *used;
    const char *path;
    pf_warnings *warnings;
    pinfeed_error *error;
} doubt;

pinfeed_status pf_sort_classes(pf_names *names, int64_t *labels, size_t count, pinfeed_field *field,
                               pinfeed_error *error) {
    const char **sorted = pf_names_pointers(names);
    field->class_names = sorted;
    field->class_count = names->count;
    int64_t *ranks = calloc(names->count, sizeof *ranks), number;
    pinfeed_status status = sorted && ranks ? PINFEED_OK : PF_NO_MEMORY(error);
    if (status == PINFEED_OK)
        qsort((void *)sorted, names->count, sizeof *sorted, pf_compare_strings);
    for (size_t rank = 0; rank < names->count && status == PINFEED_OK; rank++)
        if ((status = pf_names_find(names, sorted[rank], &number, error)) == PINFEED_OK)
            ranks[number] = (int64_t)rank;
    for (size_t i = 0; i < count && status == PINFEED_OK; i++)
        labels[i] = ranks[labels[i]];
    free(ranks);
    return status;
}

/* Which part of a dataset a folder's name stands for, as "seg_train" or "val2017" do; or 0. */
static size_t part_named(const char *name) {
    static const char *const parts[][6] = {
        {"train", "training"},
        {"val", "valid", "validation", "dev"},
        {"test", "testing"},
        {"images", "image", "img", "imgs", "jpegimages"},
        {"masks", "mask", "labels", "annotations", "gt", "segmentationclass"}};
    for (size_t length; *name; name += length + !!name[length]) {
        length = strcspn(name, "0123456789_- ");
        for (size_t part = 0; part < PF_COUNT(parts); part++)
            for (size_t i = 0; i < PF_COUNT(parts[0]) && parts[part][i]; i++)
                if (length == strlen(parts[part][i]) && !strncasecmp(name, parts[part][i], length))
                    return part + 1;
    }
    return 0;
}

/* "train" alone is a vehicle, so it takes two different parts, among few other names. */
static bool find_parts(const doubt *d, size_t used_count, const char *examples[2]) {
    size_t first = 0, found = 0;
    examples[0] = examples[1] = NULL;
    for (size_t code = 0; code < d->class_count; code++) {
        size_t part = d->used[code] ? part_named(d->names[code]) : 0;
        found += part != 0;
        if (part && part != first && !examples[1])
            examples[first != 0] = d->names[code];
        first = first ? first : part;
    }
    return examples[1] && 2 * found >= used_count;
}

static pinfeed_status doubt_folders(const doubt *d, size_t used_count) {
    size_t first_used = 0, first_empty = 0;
    while (!d->used[first_used])
        first_used++;
    if (used_count == 1)
        return pf_warn(d->warnings, d->error,
                       "%s: every sample has one label, since the only class folder is \"%s\"; "
                       "open the list that has the labels, or read images alone with %s:image",
                       d->path, d->names[first_used], d->path);
    const char *parts[2];
    if (find_parts(d, used_count, parts))
        return pf_warn(d->warnings, d->error,
                       "%s: the folders \"%s\" and \"%s\" became classes, but look like parts of a "
                       "dataset; open one of them, or read images alone with %s:image",
                       d->path, parts[0], parts[1], d->path);
    if (used_count == d->class_count)
        return PINFEED_OK;
    while (d->used[first_empty])
        first_empty++;
    return pf_warn(d->warnings, d->error,
                   "%s: folders with no samples still take a class's number: %zu, such as \"%s\"; "
                   "remove any that is no class",
                   d->path, d->class_count - used_count, d->names[first_empty]);
}

/* As in "cat|dog", or in "cat dog" where both words are classes too. */
static bool joins_classes(const doubt *d, const char *name) {
    char word[256];
    const char *key = word;
    if (strpbrk(name, "|;\t") || !strpbrk(name, " ,"))
        return strpbrk(name, "|;\t");
    for (size_t length; *(name += strspn(name, " ,")); name += length) {
        length = PF_MIN(strcspn(name, " ,"), sizeof word - 1);
        *(char *)mempcpy(word, name, length) = '\0';
        if (!bsearch((void *)&key, (void *)d->names, d->class_count, sizeof key,
                     pf_compare_strings))
            return false;
    }
    return true;
}

static pinfeed_status doubt_text(const doubt *d, bool are_tags) {
    size_t count = 0;
    const char *example = NULL;
    for (size_t code = 0; code < d->class_count; code++) {
        const char *name = d->names[code];
        bool may_be_point = *name == '(' && strchr(name, ',') && name[strlen(name) - 1] == ')';
        if ((may_be_point || (are_tags && strpbrk(name, " ,")) || joins_classes(d, name)) &&
            !count++)
            example = name;
    }
    return count ? pf_warn(d->warnings, d->error,
                           "%s: labels that seem to hold several values are one class each: %zu, "
                           "such as \"%s\"; for several labels, give each a column of numbers",
                           d->path, count, example)
                 : PINFEED_OK;
}

static pinfeed_status doubt_classes(const doubt *d, const int64_t *labels, size_t count,
                                    pf_label_origin origin) {
    size_t used_count = 0;
    for (size_t i = 0; i < count; i++) {
        used_count += !d->used[labels[i]];
        d->used[labels[i]] = true;
    }
    if (used_count == count && count >= MANY_SAMPLES)
        return pf_warn(d->warnings, d->error,
                       "%s: each of the %zu samples has a class of its own, such as \"%s\"; if "
                       "these are no labels, read images alone with %s:image",
                       d->path, count, d->names[labels[0]], d->path);
    return origin == PF_LABELS_FROM_FOLDERS ? doubt_folders(d, used_count)
                                            : doubt_text(d, origin == PF_LABELS_FROM_TAGS);
}

static bool keep_rising(const int64_t *labels, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (labels[i] <= labels[i - 1])
            return false;
    return count >= MANY_SAMPLES;
}

pinfeed_status pf_doubt_labels(const pinfeed_field *field, const int64_t *labels, size_t count,
                               pf_label_origin origin, const char *path, pf_warnings *warnings,
                               pinfeed_error *error) {
    if (origin == PF_LABELS_UNDOUBTED || !count)
        return PINFEED_OK;
    if (!field->class_count)
        return keep_rising(labels, count)
                   ? pf_warn(warnings, error,
                             "%s: the labels rise on every row, from %lld to %lld, as row numbers "
                             "do; choose another column, as in %s:2, or none with %s:image",
                             path, (long long)labels[0], (long long)labels[count - 1], path, path)
                   : PINFEED_OK;
    doubt d = {field->class_names,
               field->class_count,
               calloc(field->class_count, sizeof(bool)),
               path,
               warnings,
               error};
    pinfeed_status status = d.used ? doubt_classes(&d, labels, count, origin) : PF_NO_MEMORY(error);
    free(d.used);
    return status;
}
