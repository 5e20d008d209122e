#include "formats/shards/index.h"

#include "base/error.h"
#include "base/util.h"
#include "codec/image.h"
#include "container/tar.h"
#include "formats/shards/scouts.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define NONE SIZE_MAX
/* Every sample has a cell in each column, so their product must stay in bounds. */
enum { MAX_COLUMNS = 64, SUFFIXES_SHOWN = 8 };

/* "left.jpg.gz" is an image with the stem "left". */
typedef struct suffix_parts {
    pf_shard_column_kind kind;
    const char *text;
    size_t stem_length;
    size_t plain_length; /* without ".gz" */
} suffix_parts;

typedef struct member {
    size_t sample;
    pf_cell cell;
} member;

typedef struct builder {
    pf_shard_index *index;
    const char *wanted; /* a suffix or a stem; NULL for all */
    pinfeed_error *error;
    pf_bytes members; /* of all shards */

    /* Within the current shard. */
    pf_names paths;
    pf_bytes latest_member; /* for each path */
    pf_names keys;
    pf_bytes latest_sample; /* size_t for each key */
    int64_t previous_key;
} builder;

static bool equals(const char *text, size_t length, const char *word) {
    return length == strlen(word) && !strncasecmp(text, word, length);
}

static suffix_parts split_suffix(const char *suffix) {
    size_t length = strlen(suffix);
    if (length > 3 && !strcasecmp(suffix + length - 3, ".gz"))
        length -= 3;
    const char *dot = memrchr(suffix, '.', length), *last = dot ? dot + 1 : suffix;
    size_t last_length = (size_t)(suffix + length - last);
    suffix_parts parts = {PF_COLUMN_NONE, suffix, dot ? (size_t)(dot - suffix) : 0, length};
    char extension[8] = ".";
    memcpy(extension + 1, last, PF_MIN(last_length, sizeof extension - 2));
    if (equals(last, last_length, "cls"))
        parts.kind = PF_COLUMN_LABEL;
    else if (equals(last, last_length, "npy"))
        parts.kind = PF_COLUMN_ARRAY;
    else if (pf_has_image_extension(extension, strlen(extension)))
        parts.kind = PF_COLUMN_IMAGE;
    return parts;
}

static suffix_parts parts_of(const pf_shard_index *index, size_t suffix) {
    return split_suffix(pf_names_at(&index->suffixes, suffix));
}

static bool is_wanted(const builder *b, suffix_parts parts) {
    if (parts.kind == PF_COLUMN_NONE || !b->wanted)
        return parts.kind != PF_COLUMN_NONE;
    static const char *const plain_names[] = {"", "image", "label", "npy"};
    return !strcasecmp(parts.text, b->wanted) ||
           equals(parts.text, parts.plain_length, b->wanted) ||
           (parts.stem_length ? equals(parts.text, parts.stem_length, b->wanted)
                              : !strcmp(plain_names[parts.kind], b->wanted));
}

static const char *current_path(const builder *b) {
    return pf_file_path(b->index->shards[b->index->shard_count - 1]);
}

static bool begin_sample(builder *b, const char *key, size_t length, size_t *sample) {
    pf_shard_index *index = b->index;
    pf_shard_sample added = {index->shard_count - 1, index->keys.size};
    *sample = index->sample_count++;
    return pf_bytes_append_text(&index->keys, key, length) &&
           pf_bytes_append(&index->samples, &added, sizeof added);
}

/* Members of a key need not be neighbours, since tar adds files in the disk's order. A name that
 * comes again begins a new sample, as when shards were joined. */
static pinfeed_status find_sample(builder *b, const char *name, size_t key_length,
                                  const member *earlier, size_t *sample) {
    int64_t key, known = (int64_t)b->keys.count;
    PF_TRY(pf_names_intern_part(&b->keys, name, key_length, &key, b->error));
    if (key == known && !pf_bytes_append(&b->latest_sample, &(size_t){NONE}, sizeof(size_t)))
        return PF_NO_MEMORY(b->error);
    size_t *latest = (size_t *)b->latest_sample.data + key;
    bool repeated = *latest != NONE && earlier->sample == *latest;
    if (repeated && key == b->previous_key)
        return PF_FAIL(b->error, PINFEED_ERROR_DATA,
                       "%s: %s is in the shard twice in a row; give each sample a key of its own",
                       current_path(b), name);
    if ((*latest == NONE || repeated) && !begin_sample(b, name, key_length, latest))
        return PF_NO_MEMORY(b->error);
    b->previous_key = key;
    *sample = *latest;
    return PINFEED_OK;
}

/* Where a member's bytes are; the offset is 0 if the shard does not hold them. */
static pinfeed_status locate(builder *b, const pf_tar_member *entry, pf_cell *cell) {
    int64_t target = -1;
    if (entry->kind == PF_TAR_FILE)
        *cell = (pf_cell){.offset = entry->offset, .size = entry->size};
    if (entry->kind == PF_TAR_HARD_LINK)
        PF_TRY(pf_names_find(&b->paths, entry->target, &target, b->error));
    if (target >= 0)
        *cell = ((const member *)b->latest_member.data)[target].cell;
    return PINFEED_OK;
}

static pinfeed_status visit(void *user, const pf_tar_member *entry) {
    builder *b = user;
    member added = {.sample = NONE};
    int64_t path, suffix, known = (int64_t)b->paths.count;
    PF_TRY(locate(b, entry, &added.cell));
    PF_TRY(pf_names_intern(&b->paths, entry->name, &path, b->error));
    if (path == known && !pf_bytes_append(&b->latest_member, &added, sizeof added))
        return PF_NO_MEMORY(b->error);
    member *latest = (member *)b->latest_member.data + path;

    const char *slash = strrchr(entry->name, '/'), *own_name = slash ? slash + 1 : entry->name;
    const char *dot = strchr(own_name, '.');
    if (dot && dot != own_name) {
        PF_TRY(pf_names_intern(&b->index->suffixes, dot + 1, &suffix, b->error));
        added.cell.suffix = (size_t)suffix;
        if (is_wanted(b, split_suffix(dot + 1))) {
            if (!added.cell.offset)
                return PF_FAIL(b->error, PINFEED_ERROR_DATA,
                               "%s: %s is a link or a sparse file, so its content is missing; pack "
                               "the shard with tar --dereference, and without --sparse",
                               current_path(b), entry->name);
            PF_TRY(find_sample(b, entry->name, (size_t)(dot - entry->name), latest, &added.sample));
            if (!pf_bytes_append(&b->members, &added, sizeof added))
                return PF_NO_MEMORY(b->error);
        }
    }
    *latest = added;
    return PINFEED_OK;
}

static void append_suffixes(const builder *b) {
    const pf_names *suffixes = &b->index->suffixes;
    for (size_t i = 0; i < PF_MIN(suffixes->count, SUFFIXES_SHOWN); i++)
        pf_error_append(b->error, "%s.%s", i ? ", " : " (it has ", pf_names_at(suffixes, i));
    if (suffixes->count)
        pf_error_append(b->error, "%s)", suffixes->count > SUFFIXES_SHOWN ? ", ..." : "");
}

static pinfeed_status add_shard(builder *b, pf_file *file) {
    pf_shard_index *index = b->index;
    size_t before = index->sample_count;
    index->shards[index->shard_count++] = file;
    b->latest_member.size = b->latest_sample.size = 0;
    b->previous_key = -1;
    pinfeed_status status = pf_tar_walk(file, visit, b, b->error);
    bool empty = !b->paths.count; /* writers leave such a shard when all its samples fail */
    pf_names_free(&b->paths);
    pf_names_free(&b->keys);
    if (status != PINFEED_OK || empty || index->sample_count > before)
        return status;
    if (b->wanted)
        pf_error_set(b->error, PINFEED_ERROR_DATA,
                     "%s: the shard has no image, .cls or .npy member \"%s\"", current_path(b),
                     b->wanted);
    else
        pf_error_set(b->error, PINFEED_ERROR_DATA,
                     "%s: the shard holds no images, .cls labels or .npy arrays, and text is not "
                     "loaded",
                     current_path(b));
    append_suffixes(b);
    return PINFEED_ERROR_DATA;
}

static bool same_column(suffix_parts a, suffix_parts b) {
    return a.kind == b.kind && a.stem_length == b.stem_length &&
           !memcmp(a.text, b.text, a.stem_length);
}

static size_t find_column(const builder *b, suffix_parts parts) {
    for (size_t column = 0; column < b->index->column_count; column++)
        if (same_column(parts, parts_of(b->index, b->index->columns[column].suffix)))
            return column;
    return NONE;
}

static pinfeed_status add_column(builder *b, size_t suffix) {
    pf_shard_index *index = b->index;
    suffix_parts parts = parts_of(index, suffix);
    if (index->column_count == MAX_COLUMNS)
        return PF_FAIL(b->error, PINFEED_ERROR_DATA,
                       "%s: the arrays have more names than the limit of %d; a member's name is "
                       "what follows its first dot, so keep dots out of keys",
                       pf_file_path(index->shards[0]), MAX_COLUMNS);
    char *name = parts.kind == PF_COLUMN_IMAGE   ? strdup("image")
                 : parts.kind == PF_COLUMN_LABEL ? strdup("label")
                 : parts.stem_length             ? strndup(parts.text, parts.stem_length)
                                                 : strdup("npy");
    index->columns[index->column_count++] = (pf_shard_column){parts.kind, name, suffix};
    return name ? PINFEED_OK : PF_NO_MEMORY(b->error);
}

/* One image and one label: those with no stem, or else the only ones. */
static pinfeed_status choose_single(builder *b, pf_shard_column_kind kind) {
    size_t chosen = NONE, rival = NONE;
    for (size_t suffix = 0; suffix < b->index->suffixes.count; suffix++) {
        suffix_parts parts = parts_of(b->index, suffix);
        if (parts.kind != kind || !is_wanted(b, parts))
            continue;
        if (!parts.stem_length)
            return add_column(b, suffix);
        if (chosen == NONE)
            chosen = suffix;
        else if (!same_column(parts, parts_of(b->index, chosen)))
            rival = suffix;
    }
    if (rival == NONE)
        return chosen == NONE ? PINFEED_OK : add_column(b, chosen);
    const char *path = pf_file_path(b->index->shards[0]), *first = parts_of(b->index, chosen).text;
    return PF_FAIL(b->error, PINFEED_ERROR_DATA,
                   "%s: samples have both .%s and .%s, since a key ends at its first dot; choose "
                   "one, as in %s:%s, or keep dots out of keys",
                   path, first, parts_of(b->index, rival).text, path, first);
}

static pinfeed_status choose_columns(builder *b) {
    b->index->columns = calloc(MAX_COLUMNS, sizeof *b->index->columns);
    if (!b->index->columns)
        return PF_NO_MEMORY(b->error);
    PF_TRY(choose_single(b, PF_COLUMN_IMAGE));
    PF_TRY(choose_single(b, PF_COLUMN_LABEL));
    for (size_t suffix = 0; suffix < b->index->suffixes.count; suffix++) {
        suffix_parts parts = parts_of(b->index, suffix);
        if (parts.kind == PF_COLUMN_ARRAY && is_wanted(b, parts) && find_column(b, parts) == NONE)
            PF_TRY(add_column(b, suffix));
    }
    return PINFEED_OK;
}

static pinfeed_status fill_cells(builder *b) {
    pf_shard_index *index = b->index;
    index->cells = calloc(index->sample_count, index->column_count * sizeof *index->cells);
    if (!index->cells)
        return PF_NO_MEMORY(b->error);
    const member *members = b->members.data;
    for (size_t i = 0; i < b->members.size / sizeof *members; i++) {
        size_t column = find_column(b, parts_of(index, members[i].cell.suffix));
        if (column == NONE)
            continue;
        pf_cell *cell = &index->cells[members[i].sample * index->column_count + column];
        if (cell->offset) {
            const char *other = pf_names_at(&index->suffixes, members[i].cell.suffix);
            pf_error_set(b->error, PINFEED_ERROR_DATA,
                         "the sample also has .%s; choose one, as in PATH:%s", other, other);
            pf_shard_blame(index, members[i].sample, column, b->error);
            return PINFEED_ERROR_DATA;
        }
        *cell = members[i].cell;
    }
    return PINFEED_OK;
}

static pinfeed_status build(builder *b, const pf_input *inputs, size_t count) {
    b->index->shards = calloc(count, sizeof *b->index->shards);
    if (!b->index->shards)
        return PF_NO_MEMORY(b->error);
    for (size_t i = 0; i < count; i++)
        PF_TRY(add_shard(b, inputs[i].file));
    if (!b->index->sample_count)
        return PF_FAIL(b->error, PINFEED_ERROR_DATA,
                       "%s: the shard is empty; give one that has samples", current_path(b));
    PF_TRY(choose_columns(b));
    return fill_cells(b);
}

pinfeed_status pf_shard_index_build(pf_shard_index *index, const pf_input *inputs, size_t count,
                                    pinfeed_error *error) {
    const char *wanted = inputs[0].member;
    builder b = {index, wanted && *wanted == '.' ? wanted + 1 : wanted, .error = error};
    pf_scouts *scouts = pf_scouts_start(inputs, count);
    pinfeed_status status = build(&b, inputs, count);
    pf_scouts_stop(scouts);
    free(b.members.data);
    free(b.latest_member.data);
    free(b.latest_sample.data);
    return status;
}

void pf_shard_index_free(pf_shard_index *index) {
    for (size_t i = 0; i < index->column_count; i++)
        free(index->columns[i].name);
    free((void *)index->shards);
    free(index->samples.data);
    free(index->keys.data);
    pf_names_free(&index->suffixes);
    free(index->columns);
    free(index->cells);
}

static const pf_shard_sample *sample_at(const pf_shard_index *index, size_t sample) {
    return (const pf_shard_sample *)index->samples.data + sample;
}

pf_file *pf_shard_of(const pf_shard_index *index, size_t sample) {
    return index->shards[sample_at(index, sample)->shard];
}

bool pf_shard_cell_is_gzipped(const pf_shard_index *index, const pf_cell *cell) {
    const char *suffix = pf_names_at(&index->suffixes, cell->suffix), *dot = strrchr(suffix, '.');
    return dot && !strcasecmp(dot, ".gz");
}

void pf_shard_blame(const pf_shard_index *index, size_t sample, size_t column,
                    pinfeed_error *error) {
    const pf_cell *cell = pf_shard_cell(index, sample, column);
    size_t suffix = cell->offset ? cell->suffix : index->columns[column].suffix;
    pf_error_prefix(error, "%s: %s.%s", pf_file_path(pf_shard_of(index, sample)),
                    (const char *)index->keys.data + sample_at(index, sample)->key,
                    pf_names_at(&index->suffixes, suffix));
}
