/* The blob is a row of sections, each after its size and padded to 8 bytes. The large ones are
 * used where they lie. */
#include "formats/shards/kept_index.h"

#include "base/dtype.h"
#include "base/memory.h"
#include "base/util.h"
#include "codec/sound/sound.h"
#include "source/fields.h"

#include <stdlib.h>

/* Fewer local members are indexed within a millisecond or so. */
enum { LEAST_MEMBERS = 256 };
enum {
    SUMMARY,
    COLUMNS,
    NAMES,
    SUFFIXES,
    CLASSES,
    FOLDERS,
    KEYS,
    SAMPLES,
    CELLS,
    LABELS,
    SECTIONS
};

typedef struct summary {
    uint64_t has_sound, text_companions;
    pf_tally unended, rest[PF_FILE_ROLES];
    size_t rest_suffixes[PF_FILE_ROLES];
} summary;

typedef struct kept_column {
    uint64_t suffix;
    uint32_t kind, is_guessed, is_unusual;
    uint32_t field_kind, dtype, ndim;
    int64_t shape[PINFEED_MAX_DIMS - 1];
} kept_column;

typedef struct section {
    void *bytes;
    size_t size;
} section;

static pf_cache_key with_optional(pf_cache_key key, const char *text) {
    return text ? pf_key_with_text(key, text) : pf_key_with_number(key, 0);
}

static pf_cache_key with_options(pf_cache_key key, const pinfeed_settings *settings) {
    /* Every option that this folder reads, or that pf_sample_array_survey() does. */
    static const char *const names[] = {
        "all_images",   "boxes",   "duration", "ignore_tar_folders", "label_by_tar", "masks",
        "max_duration", "mono",    "on_error", "prefer_audio",       "read_as",      "tar_keys",
        "sample_rate",  "tar_text"};
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        size_t count;
        const char *const *texts = pinfeed_settings_texts(settings, names[i], &count);
        key = pf_key_with_number(key, pinfeed_settings_whole(settings, names[i]));
        key = pf_key_with_number(key, 2 * count + (pinfeed_settings_real(settings, names[i]) != 0));
        while (count--)
            key = pf_key_with_text(key, texts[count]);
    }
    key = pf_key_with_number(key, pf_has_sound_decoder(".wav", 4));
    return pf_key_with_number(key, pf_has_sound_decoder(".mp3", 4));
}

pf_index_place pf_kept_index_place(const pf_input *inputs, size_t count,
                                   const pinfeed_settings *settings) {
    pf_cache_key key = with_options(pf_key_of_release("shard index 2"), settings);
    key = with_optional(with_optional(key, inputs->field), inputs->member);
    key = pf_key_with_number(key, 2 * inputs->is_labelled + inputs->is_joined);
    for (size_t i = 0; i < count; i++)
        if (!pf_key_add_file(&key, inputs[i].file))
            return (pf_index_place){0};
    return (pf_index_place){pf_file_disk_cache(inputs->file), key};
}

/* Writing. */

static bool is_worth_keeping(const pf_shard_members *members) {
    return members->names.count >= LEAST_MEMBERS ||
           pf_file_hint_use(members->shards->file) == PF_HINTS_ALWAYS;
}

static section section_of(const pf_names *names) {
    return (section){names->text, names->text_size};
}

static void join_sections(const section *sections, pf_bytes *blob) {
    size_t total = 0;
    for (size_t i = 0; i < SECTIONS; i++)
        total += sizeof(size_t) + pf_round_up(sections[i].size, sizeof(size_t));
    if (!(blob->data = pf_alloc_aligned(total)))
        return;
    blob->capacity = total;
    for (size_t i = 0; i < SECTIONS; i++) {
        pf_bytes_append(blob, &sections[i].size, sizeof(size_t));
        pf_bytes_append(blob, sections[i].bytes, sections[i].size);
        pf_bytes_append(blob, &(size_t){0}, -sections[i].size % sizeof(size_t));
    }
}

void pf_kept_index_pack(const pf_index_place *place, const pf_kept_index *from, pf_bytes *blob) {
    const pf_shard_index *index = from->index;
    if (!place->cache || !is_worth_keeping(from->members))
        return;
    summary head = {index->has_sound, index->text_companions, .unended = from->members->unended};
    memcpy(head.rest, index->rest, sizeof head.rest);
    memcpy(head.rest_suffixes, index->rest_suffixes, sizeof head.rest_suffixes);
    kept_column columns[PF_MAX_SHARD_COLUMNS];
    pf_names names = {0};
    for (size_t i = 0; i < index->column_count; i++) {
        const pf_shard_column *column = &index->columns[i];
        const pinfeed_field *field = &from->fields[i];
        columns[i] =
            (kept_column){column->suffix, column->kind, column->is_guessed, column->is_unusual,
                          field->kind,    field->dtype, .ndim = field->ndim};
        memcpy(columns[i].shape, field->shape, sizeof field->shape);
        pf_names_add(&names, column->name, SIZE_MAX, NULL);
    }
    section sections[SECTIONS] = {
        [SUMMARY] = {&head, sizeof head},
        [COLUMNS] = {columns, index->column_count * sizeof *columns},
        [NAMES] = section_of(&names),
        [SUFFIXES] = section_of(&index->suffixes),
        [CLASSES] = section_of(&from->labels->classes),
        [FOLDERS] = section_of(&from->members->folders),
        [KEYS] = {index->keys.data, index->keys.size},
        [SAMPLES] = {index->samples.data, index->samples.size},
        [CELLS] = {index->cells, index->sample_count * index->column_count * sizeof(pf_cell)},
        [LABELS] = {from->labels->values, index->sample_count * sizeof(int64_t)}};
    if (names.count == index->column_count)
        join_sections(sections, blob);
    pf_names_free(&names);
}

/* Reading. */

static bool split_sections(const pf_bytes *blob, section *sections) {
    size_t at = 0;
    for (size_t i = 0; i < SECTIONS; i++) {
        if (at + sizeof(size_t) > blob->size)
            return false;
        size_t *size = (size_t *)((char *)blob->data + at);
        if (*size > blob->size - (at += sizeof *size))
            return false;
        sections[i] = (section){size + 1, *size};
        at += pf_round_up(*size, sizeof *size);
    }
    return at == blob->size;
}

static bool is_text(section text) {
    return !text.size || !((const char *)text.bytes)[text.size - 1];
}

static bool load_names(section text, pf_names *names) {
    if (!is_text(text))
        return false;
    while (names->text_size < text.size)
        if (pf_names_add(names, (const char *)text.bytes + names->text_size, SIZE_MAX, NULL))
            return false;
    return true;
}

static bool load_summary(section from, const pf_kept_index *to) {
    summary *head = from.bytes;
    pf_shard_index *index = to->index;
    if (from.size != sizeof *head || head->rest_suffixes[PF_FILE_IMAGE] >= index->suffixes.count)
        return false;
    head->unended.example[sizeof head->unended.example - 1] = '\0';
    for (size_t role = 0; role < PF_FILE_ROLES; role++)
        head->rest[role].example[sizeof head->rest->example - 1] = '\0';
    index->has_sound = head->has_sound;
    index->text_companions = head->text_companions;
    memcpy(index->rest, head->rest, sizeof index->rest);
    memcpy(index->rest_suffixes, head->rest_suffixes, sizeof index->rest_suffixes);
    to->members->unended = head->unended;
    return true;
}

/* An image comes first, and a label after that or first. */
static bool may_follow(const pf_shard_index *index, uint32_t kind) {
    size_t before = index->column_count;
    if (kind == PF_COLUMN_LABEL)
        return !before || (before == 1 && index->columns->kind == PF_COLUMN_IMAGE);
    return kind == PF_COLUMN_IMAGE ? !before : kind == PF_COLUMN_ARRAY || kind == PF_COLUMN_TEXT;
}

static bool load_columns(section from, const pf_names *names, const pf_kept_index *to) {
    pf_shard_index *index = to->index;
    if (!names->count || names->count > PF_MAX_SHARD_COLUMNS ||
        from.size != names->count * sizeof(kept_column) ||
        !(index->columns = calloc(names->count, sizeof *index->columns)))
        return false;
    for (size_t i = 0; i < names->count; i++) {
        const kept_column *kept = (const kept_column *)from.bytes + i;
        char *name = may_follow(index, kept->kind) && kept->suffix < index->suffixes.count
                         ? strdup(pf_names_at(names, i))
                         : NULL;
        if (!name)
            return false;
        index->columns[index->column_count++] =
            (pf_shard_column){(pf_shard_column_kind)kept->kind, name, kept->suffix,
                              kept->is_guessed, kept->is_unusual};
        to->fields[i] = PINFEED_FIELD(.kind = (pinfeed_field_kind)kept->field_kind,
                                      .dtype = (pinfeed_dtype)kept->dtype, .ndim = kept->ndim);
        memcpy(to->fields[i].shape, kept->shape, sizeof kept->shape);
    }
    return true;
}

static bool samples_fit(const pf_shard_index *index) {
    const pf_shard_sample *samples = index->samples.data;
    const pf_cell *cell = index->cells;
    bool fit = true;
    size_t sample = 0;
    for (size_t shard = 0; shard < index->shard_count; shard++) {
        uint64_t size = pf_file_size(index->shards[shard]);
        for (; sample < index->sample_count && samples[sample].shard == shard; sample++) {
            fit &= samples[sample].key < index->keys.size;
            for (size_t column = 0; column < index->column_count; column++, cell++)
                fit &= (cell->suffix < index->suffixes.count) &
                       (index->columns[column].kind == PF_COLUMN_LABEL ||
                        (!cell->is_held && (uint64_t)cell->offset + cell->size <= size));
        }
    }
    return fit && sample == index->sample_count;
}

static bool load_samples(const section *sections, const pf_kept_index *to) {
    pf_shard_index *index = to->index;
    size_t count = sections[SAMPLES].size / sizeof(pf_shard_sample);
    if (!count || !is_text(sections[KEYS]) ||
        sections[CELLS].size != count * index->column_count * sizeof(pf_cell) ||
        !(index->shards = calloc(to->members->shard_count, sizeof *index->shards)))
        return false;
    for (; index->shard_count < to->members->shard_count; index->shard_count++)
        index->shards[index->shard_count] = to->members->shards[index->shard_count].file;
    index->sample_count = count;
    index->samples = (pf_bytes){sections[SAMPLES].bytes, sections[SAMPLES].size, 0};
    index->keys = (pf_bytes){sections[KEYS].bytes, sections[KEYS].size, 0};
    index->cells = sections[CELLS].bytes;
    return samples_fit(index);
}

static bool load_labels(section from, const pf_kept_index *to) {
    const pf_shard_index *index = to->index;
    size_t classes = to->labels->classes.count;
    bool has_column =
        index->columns[index->column_count > 1 && index->columns->kind == PF_COLUMN_IMAGE].kind ==
        PF_COLUMN_LABEL;
    bool fit = from.size == index->sample_count * sizeof(int64_t) && (has_column || !classes);
    for (size_t i = 0; fit && classes && i < index->sample_count; i++)
        fit = ((const uint64_t *)from.bytes)[i] < classes;
    to->labels->values = from.bytes;
    to->labels->borrows_values = true;
    return fit;
}

bool pf_kept_index_load(const pf_index_place *place, const pf_kept_index *to) {
    pf_bytes blob = {0};
    section sections[SECTIONS];
    pf_names names = {0};
    bool found = pf_disk_cache_get(place->cache, place->key, &blob);
    to->index->kept = blob.data;
    found = found && split_sections(&blob, sections) && load_names(sections[NAMES], &names) &&
            load_names(sections[SUFFIXES], &to->index->suffixes) &&
            load_names(sections[CLASSES], &to->labels->classes) &&
            load_names(sections[FOLDERS], &to->members->folders) &&
            load_summary(sections[SUMMARY], to) && load_columns(sections[COLUMNS], &names, to) &&
            load_samples(sections, to) && load_labels(sections[LABELS], to);
    pf_names_free(&names);
    return found;
}

bool pf_kept_index_shape(pf_shard_column_kind kind, const pinfeed_field *loaded,
                         pinfeed_field *field) {
    if (kind == PF_COLUMN_TEXT) {
        field->shape[0] = loaded->shape[0];
        return field->shape[0] >= 0 && field->shape[0] <= INT32_MAX;
    }
    if (kind != PF_COLUMN_ARRAY)
        return true;
    field->kind = loaded->kind;
    field->dtype = loaded->dtype;
    field->ndim = loaded->ndim;
    memcpy(field->shape, loaded->shape, sizeof field->shape);
    bool has_kind = field->kind == PINFEED_FIELD_DENSE || field->kind == PINFEED_FIELD_SEQUENCE ||
                    (field->kind == PINFEED_FIELD_RAGGED && field->ndim <= 3);
    size_t bytes;
    return has_kind && pinfeed_dtype_size(field->dtype) && field->ndim < PINFEED_MAX_DIMS &&
           field->ndim >= pf_varying_axes(field) &&
           pf_shape_bytes(field->dtype, field->shape, field->ndim, &bytes);
}
