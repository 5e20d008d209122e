/* Builds an index: groups the members into samples, and their suffixes into columns. */
#include "formats/shards/index.h"

#include "base/error.h"
#include "base/progress.h"
#include "base/util.h"
#include "codec/image.h"
#include "codec/sound/sound.h"
#include "formats/npy.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define NONE SIZE_MAX
enum { SUFFIXES_SHOWN = 8 };

/* "left.jpg.gz" is an image with the stem "left". */
typedef struct suffix_info {
    pf_shard_column_kind kind;
    bool is_guessed;
    bool is_rare; /* release 1.0 passed over it */
    bool is_wanted;
    size_t stem_length;
    size_t plain_length; /* without ".gz" */
    size_t count;        /* of its members */
    size_t column;       /* or NONE */
} suffix_info;

/* Where a member went. Each may be NONE. */
typedef struct place {
    size_t suffix;
    size_t sample;
} place;

typedef struct builder {
    pf_shard_index *index;
    const pf_shard_members *members;
    pf_shard_choice choice;
    const char *wanted; /* the suffix or the stem in the choice's member */
    size_t wanted_length;
    pinfeed_error *error;
    pf_bytes suffixes; /* suffix_info */
    place *places;
    size_t filled_cells;

    /* Within the current shard. */
    size_t shard;
    pf_names keys;
    pf_bytes latest_sample; /* size_t for each key */
    int64_t previous_key;
} builder;

/* What one way of ending keys makes of the members. */
typedef struct outcome {
    bool is_whole;      /* there is an index, with no gaps, that has every image, label and array */
    bool has_all_cells; /* the same, though it may leave some out */
    bool drops_labels;
    bool has_stems;
    bool stems_name_fields; /* as "mask" does, and the "7" in cat.7.jpg does not */
    bool chose_a_stem;
    size_t samples;
    size_t columns;
} outcome;

static bool equals(const char *text, size_t length, const char *word) {
    return length == strlen(word) && !strncasecmp(text, word, length);
}

static suffix_info *info_of(const builder *b, size_t suffix) {
    return (suffix_info *)b->suffixes.data + suffix;
}

static const char *suffix_text(const builder *b, size_t suffix) {
    return pf_names_at(&b->index->suffixes, suffix);
}

static const char *current_path(const builder *b) {
    return pf_file_path(b->index->shards[b->shard]);
}

static size_t without_gzip(const char *name) {
    size_t length = strlen(name);
    return length > 3 && !strcasecmp(name + length - 3, ".gz") ? length - 3 : length;
}

static bool is_asked_for(const builder *b, const char *text, size_t length) {
    return length == b->wanted_length && !strncasecmp(text, b->wanted, length);
}

/* Of a field whose members have no stem. */
static const char *plain_name(const builder *b, pf_shard_column_kind kind) {
    if (kind == PF_COLUMN_IMAGE)
        return b->choice.takes_sound ? "audio" : "image";
    return kind == PF_COLUMN_LABEL ? "label" : "npy";
}

static bool is_wanted(const builder *b, const char *text, const suffix_info *info) {
    if (info->kind == PF_COLUMN_NONE || info->kind == PF_COLUMN_TEXT || !b->wanted)
        return info->kind != PF_COLUMN_NONE;
    return is_asked_for(b, text, strlen(text)) || is_asked_for(b, text, info->plain_length) ||
           (info->stem_length ? is_asked_for(b, text, info->stem_length)
                              : !strcmp(plain_name(b, info->kind), b->wanted));
}

/* By the content of its first member. Whatever is no image or array can only be a label. */
static pinfeed_status guess_kind(builder *b, const char *text, const pf_shard_member *first,
                                 suffix_info *info) {
    size_t length = info->plain_length;
    bool asked =
        b->wanted && (is_asked_for(b, text, length) || is_asked_for(b, text, strlen(text)));
    bool label =
        (equals(text, length, "label") || equals(text, length, "class")) && b->choice.lacks_labels;
    bool image = equals(text, length, "img") || equals(text, length, "image") ||
                 equals(text, length, "jfif") || equals(text, length, "jpe");
    if (!asked && !label && !image)
        return PINFEED_OK;
    uint8_t head[32];
    size_t size = first->offset ? PF_MIN(first->size, sizeof head) : 0;
    PF_TRY(pf_file_read(b->index->shards[b->shard], first->offset, head, size, b->error));
    /* A label may begin like an image, as "BMW" does, but it is text. */
    bool is_media = b->choice.takes_sound
                        ? asked && pf_is_sound(head, size) && first->size > sizeof head
                        : pf_image_type_name(head, size) &&
                              (image || first->size > 256 || memchr(head, '\0', size));
    info->kind = is_media                         ? PF_COLUMN_IMAGE
                 : asked && pf_is_npy(head, size) ? PF_COLUMN_ARRAY
                 : asked || label                 ? PF_COLUMN_LABEL
                                                  : PF_COLUMN_NONE;
    b->index->has_guessed |= info->is_guessed = info->kind != PF_COLUMN_NONE;
    return PINFEED_OK;
}

/* `length` leaves out ".gz". */
static bool is_named(const char *text, size_t length, const char *name) {
    name += *name == '.';
    return equals(text, length, name) || !strcasecmp(text, name);
}

/* Text is taken only if it is asked for. `last` is the suffix's own extension. */
static bool is_text(const builder *b, const char *text, size_t length, const char *last) {
    size_t last_length = (size_t)(text + length - last);
    if (b->wanted)
        return b->choice.member_is_text && is_named(text, length, b->wanted) &&
               (equals(last, last_length, "txt") || equals(last, last_length, "json"));
    for (size_t i = 0; i < b->choice.text_count; i++)
        if (is_named(text, length, b->choice.texts[i]))
            return true;
    return false;
}

static pinfeed_status add_suffix(builder *b, const char *text, const pf_shard_member *first) {
    size_t length = without_gzip(text);
    const char *dot = memrchr(text, '.', length), *last = dot ? dot + 1 : text;
    size_t last_length = (size_t)(text + length - last);
    suffix_info info = {
        .stem_length = dot ? (size_t)(dot - text) : 0, .plain_length = length, .column = NONE};
    char extension[8] = ".";
    memcpy(extension + 1, last, PF_MIN(last_length, sizeof extension - 2));
    info.is_rare = b->choice.takes_sound
                       ? pf_names_a_sound(extension)
                       : pf_has_rare_image_extension(extension, strlen(extension));
    if (is_text(b, text, length, last))
        info.kind = PF_COLUMN_TEXT;
    else if (equals(last, last_length, "cls"))
        info.kind = PF_COLUMN_LABEL;
    else if (equals(last, last_length, "npy"))
        info.kind = PF_COLUMN_ARRAY;
    else if (b->choice.takes_sound ? info.is_rare
                                   : pf_has_image_extension(extension, strlen(extension)) ||
                                         (b->choice.takes_rare_images && info.is_rare))
        info.kind = PF_COLUMN_IMAGE;
    else if (b->choice.guesses)
        PF_TRY(guess_kind(b, text, first, &info));
    info.is_wanted = is_wanted(b, text, &info);
    return pf_bytes_append(&b->suffixes, &info, sizeof info) ? PINFEED_OK : PF_NO_MEMORY(b->error);
}

static bool begin_sample(builder *b, const char *key, size_t length, size_t *sample) {
    pf_shard_index *index = b->index;
    pf_shard_sample added = {index->keys.size, b->shard};
    *sample = index->sample_count++;
    return pf_bytes_append_text(&index->keys, key, length) &&
           pf_bytes_append(&index->samples, &added, sizeof added);
}

/* Members of a key need not be neighbours, since tar adds files in the disk's order. A name that
 * comes again begins a new sample, as when shards were joined. */
static pinfeed_status find_sample(builder *b, const char *name, size_t key_length, size_t earlier,
                                  size_t *sample) {
    int64_t key, known = (int64_t)b->keys.count;
    PF_TRY(pf_names_intern_part(&b->keys, name,
                                b->choice.keys == PF_KEYS_WHOLE ? strlen(name) : key_length, &key,
                                b->error));
    if (key == known && !pf_bytes_append(&b->latest_sample, &(size_t){NONE}, sizeof(size_t)))
        return PF_NO_MEMORY(b->error);
    size_t *latest = (size_t *)b->latest_sample.data + key;
    bool repeated =
        *latest != NONE && earlier != PF_NO_MEMBER && b->places[earlier].sample == *latest;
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

/* NULL if the name has no dot. */
static const char *find_key_end(const builder *b, const char *name) {
    const char *own = pf_own_name(name), *first = strchr(own, '.');
    const char *last =
        b->choice.keys > PF_KEYS_FIRST_DOT ? memrchr(own, '.', without_gzip(own)) : NULL;
    return last ? last : first;
}

static pinfeed_status place_member(builder *b, size_t at) {
    const pf_shard_member *member = pf_shard_member_at(b->members, at);
    const char *name = pf_names_at(&b->members->names, at), *dot = find_key_end(b, name);
    b->places[at] = (place){NONE, NONE};
    if (!dot || member->is_clutter)
        return PINFEED_OK;
    int64_t suffix, known = (int64_t)b->index->suffixes.count;
    PF_TRY(pf_names_intern(&b->index->suffixes, dot + 1, &suffix, b->error));
    if (suffix == known)
        PF_TRY(add_suffix(b, dot + 1, member));
    suffix_info *info = info_of(b, b->places[at].suffix = (size_t)suffix);
    info->count++;
    if (!info->is_wanted)
        return PINFEED_OK;
    if (!member->offset)
        return PF_FAIL(b->error, PINFEED_ERROR_DATA,
                       "%s: %s is a link or a sparse file, so its content is missing; pack the "
                       "shard with tar --dereference, and without --sparse",
                       current_path(b), name);
    return find_sample(b, name, (size_t)(dot - name), member->earlier, &b->places[at].sample);
}

static pinfeed_status refuse_shard(const builder *b) {
    if (b->wanted)
        pf_error_set(b->error, PINFEED_ERROR_DATA, "%s: the shard has no member \"%s\"",
                     current_path(b), b->choice.member);
    else
        pf_error_set(
            b->error, PINFEED_ERROR_DATA,
            "%s: the shard holds no images, sounds, .cls labels or .npy arrays, and text is not "
            "loaded without `tar_text`",
            current_path(b));
    const pf_names *suffixes = &b->index->suffixes;
    for (size_t i = 0; i < PF_MIN(suffixes->count, SUFFIXES_SHOWN); i++)
        pf_error_append(b->error, "%s.%s", i ? ", " : " (it has ", pf_names_at(suffixes, i));
    if (suffixes->count)
        pf_error_append(b->error, "%s)", suffixes->count > SUFFIXES_SHOWN ? ", ..." : "");
    if (suffixes->count && !b->wanted)
        pf_error_append(b->error,
                        "; if a member is one of those by another name, choose it, as in PATH:%s",
                        pf_names_at(suffixes, 0));
    return PINFEED_ERROR_DATA;
}

static pinfeed_status add_shard(builder *b) {
    size_t before = b->index->sample_count;
    size_t first = b->shard ? b->members->ends[b->shard - 1] : 0, end = b->members->ends[b->shard];
    b->index->shards[b->index->shard_count++] = b->members->shards[b->shard].file;
    b->latest_sample.size = 0;
    b->previous_key = -1;
    pf_names_free(&b->keys);
    for (size_t at = first; at < end; at++) {
        if (at % 1024 == 0)
            PF_TRY(pf_progress_step("grouping members", at, b->members->names.count, b->error));
        PF_TRY(place_member(b, at));
    }
    /* Writers leave an empty shard when all its samples fail. */
    return first == end || b->index->sample_count > before ? PINFEED_OK : refuse_shard(b);
}

static bool same_column(const builder *b, size_t one, size_t other) {
    const suffix_info *info = info_of(b, one);
    if (info->kind == PF_COLUMN_TEXT)
        return info->plain_length == info_of(b, other)->plain_length &&
               !strncasecmp(suffix_text(b, one), suffix_text(b, other), info->plain_length);
    return info->kind == info_of(b, other)->kind &&
           info->stem_length == info_of(b, other)->stem_length &&
           !memcmp(suffix_text(b, one), suffix_text(b, other), info->stem_length);
}

static size_t find_column(const builder *b, size_t suffix) {
    for (size_t column = 0; column < b->index->column_count; column++)
        if (same_column(b, suffix, b->index->columns[column].suffix))
            return column;
    return NONE;
}

static pinfeed_status add_column(builder *b, size_t suffix) {
    pf_shard_index *index = b->index;
    const suffix_info *info = info_of(b, suffix);
    if (index->column_count == PF_MAX_SHARD_COLUMNS)
        return PF_FAIL(b->error, PINFEED_ERROR_DATA,
                       "%s: the arrays have more names than the limit of %d; a member's name is "
                       "what follows its first dot, so if keys have dots, use `tar_keys=last-dot`",
                       pf_file_path(index->shards[0]), PF_MAX_SHARD_COLUMNS);
    char *name = info->kind == PF_COLUMN_IMAGE   ? strdup(plain_name(b, info->kind))
                 : info->kind == PF_COLUMN_LABEL ? strdup("label")
                 : info->stem_length ? strndup(suffix_text(b, suffix), info->stem_length)
                 : info->kind == PF_COLUMN_TEXT
                     ? strndup(suffix_text(b, suffix), info->plain_length)
                     : strdup("npy");
    index->columns[index->column_count++] =
        (pf_shard_column){info->kind, name, suffix, info->is_guessed, .is_unusual = true};
    return name ? PINFEED_OK : PF_NO_MEMORY(b->error);
}

/* One image and one label: those with no stem, or else the only ones. */
static pinfeed_status choose_single(builder *b, pf_shard_column_kind kind) {
    size_t chosen = NONE, rival = NONE;
    for (size_t suffix = 0; suffix < b->index->suffixes.count; suffix++) {
        const suffix_info *info = info_of(b, suffix);
        if (info->kind != kind || !info->is_wanted)
            continue;
        if (!info->stem_length)
            return add_column(b, suffix);
        if (chosen == NONE)
            chosen = suffix;
        else if (!same_column(b, suffix, chosen))
            rival = suffix;
    }
    if (rival == NONE)
        return chosen == NONE ? PINFEED_OK : add_column(b, chosen);
    const char *path = pf_file_path(b->index->shards[0]), *first = suffix_text(b, chosen);
    return PF_FAIL(b->error, PINFEED_ERROR_DATA,
                   "%s: samples have both .%s and .%s, since a key ends at its first dot; choose "
                   "one, as in %s:%s, or if keys have dots, use `tar_keys=last-dot`",
                   path, first, suffix_text(b, rival), path, first);
}

static pinfeed_status check_text_is_there(const builder *b, const char *name) {
    for (size_t suffix = 0; suffix < b->index->suffixes.count; suffix++)
        if (is_named(suffix_text(b, suffix), info_of(b, suffix)->plain_length, name))
            return PINFEED_OK;
    pf_error_set(b->error, PINFEED_ERROR_DATA, "%s: `tar_text` names \"%s\", but the members are ",
                 pf_file_path(b->index->shards[0]), name);
    pf_names_append_to_error(&b->index->suffixes, b->error);
    return PINFEED_ERROR_DATA;
}

static pinfeed_status choose_columns(builder *b) {
    for (size_t i = 0; !b->wanted && i < b->choice.text_count; i++)
        PF_TRY(check_text_is_there(b, b->choice.texts[i]));
    b->index->columns = calloc(PF_MAX_SHARD_COLUMNS, sizeof *b->index->columns);
    if (!b->index->columns)
        return PF_NO_MEMORY(b->error);
    PF_TRY(choose_single(b, PF_COLUMN_IMAGE));
    PF_TRY(choose_single(b, PF_COLUMN_LABEL));
    for (size_t suffix = 0; suffix < b->index->suffixes.count; suffix++) {
        suffix_info *info = info_of(b, suffix);
        if ((info->kind == PF_COLUMN_ARRAY || info->kind == PF_COLUMN_TEXT) && info->is_wanted &&
            find_column(b, suffix) == NONE)
            PF_TRY(add_column(b, suffix));
        info->column = info->is_wanted ? find_column(b, suffix) : NONE;
        if (info->column != NONE)
            b->index->columns[info->column].is_unusual &= info->is_guessed || info->is_rare;
    }
    return PINFEED_OK;
}

static void note_rest(builder *b, size_t at) {
    const char *name = pf_names_at(&b->members->names, at);
    size_t suffix = b->places[at].suffix;
    pf_file_role role = pf_role_of_file(name);
    if (role == PF_FILE_ARRAY || (suffix != NONE && info_of(b, suffix)->kind != PF_COLUMN_NONE))
        role = PF_FILE_IMAGE; /* all of these could be read */
    else if (b->choice.takes_sound && (role == PF_FILE_IMAGE || role == PF_FILE_RARE_IMAGE))
        return; /* the sound was asked for in their place */
    pf_tally *rest = &b->index->rest[role];
    if (!rest->count) {
        pf_tally_add(rest, "", name);
        b->index->rest_suffixes[role] = suffix;
    } else {
        rest->count++;
    }
    if (role != PF_FILE_TEXT || suffix == NONE)
        return;
    /* A writer of shards puts a sample's members together. */
    size_t length = (size_t)(find_key_end(b, name) - name) + 1;
    for (size_t other = at ? at - 1 : 1; other <= at + 1 && other < b->members->names.count;
         other += 2)
        if (!strncmp(name, pf_names_at(&b->members->names, other), length)) {
            b->index->text_companions++;
            break;
        }
}

static pinfeed_status fill_cells(builder *b) {
    pf_shard_index *index = b->index;
    index->cells = calloc(index->sample_count, index->column_count * sizeof *index->cells);
    if (!index->cells)
        return PF_NO_MEMORY(b->error);
    for (size_t at = 0; at < b->members->names.count; at++) {
        const pf_shard_member *member = pf_shard_member_at(b->members, at);
        place found = b->places[at];
        size_t column = found.suffix == NONE ? NONE : info_of(b, found.suffix)->column;
        if (column == NONE) {
            if (!member->is_clutter)
                note_rest(b, at);
            continue;
        }
        pf_cell *cell = &index->cells[found.sample * index->column_count + column];
        if (cell->offset) {
            const char *other = suffix_text(b, found.suffix);
            pf_error_set(b->error, PINFEED_ERROR_DATA,
                         "the sample also has .%s; choose one, as in PATH:%s, or make each file a "
                         "sample with `tar_keys=whole`",
                         other, other);
            pf_shard_blame(index, found.sample, column, b->error);
            return PINFEED_ERROR_DATA;
        }
        bool is_held = member->label && index->columns[column].kind == PF_COLUMN_LABEL;
        *cell = (pf_cell){is_held ? member->label : member->offset, is_held,
                          PF_MIN(member->size, ((uint64_t)1 << PF_LARGE_BITS) - 1), found.suffix};
        b->filled_cells++;
    }
    return PINFEED_OK;
}

static pinfeed_status group(builder *b) {
    b->index->shards = calloc(b->members->shard_count, sizeof *b->index->shards);
    b->places = calloc(b->members->names.count + 1, sizeof *b->places);
    if (!b->index->shards || !b->places)
        return PF_NO_MEMORY(b->error);
    for (b->shard = 0; b->shard < b->members->shard_count; b->shard++)
        PF_TRY(add_shard(b));
    if (!b->index->sample_count)
        return PF_FAIL(b->error, PINFEED_ERROR_DATA,
                       "%s: the shard is empty; give one that has samples",
                       pf_file_path(b->index->shards[0]));
    PF_TRY(choose_columns(b));
    if ((b->index->suffixes.count | b->index->shard_count) >> PF_SMALL_BITS)
        return PF_FAIL(b->error, PINFEED_ERROR_DATA,
                       "%s: there are more shards, or kinds of member, than the limit of %d",
                       pf_file_path(b->index->shards[0]), (1 << PF_SMALL_BITS) - 1);
    return fill_cells(b);
}

/* A stem is a field's name if it is a word, or if samples share it. In cat.7.jpg and dog.7.jpg, two
 * share a number, but there are more such numbers than samples. */
static bool names_a_field(const builder *b, size_t suffix) {
    const suffix_info *info = info_of(b, suffix);
    const char *text = suffix_text(b, suffix);
    size_t samples = b->index->sample_count;
    if (*text < '0' || *text > '9')
        return strcspn(text, "0123456789") >= info->stem_length || 2 * info->count > samples;
    return 2 * info->count > samples && info->count > b->index->suffixes.count;
}

static outcome judge(const builder *b, bool built) {
    const pf_shard_index *index = b->index;
    outcome result = {.samples = index->sample_count, .columns = index->column_count};
    result.is_whole = result.has_all_cells =
        built && b->filled_cells == index->sample_count * index->column_count;
    for (size_t suffix = 0; suffix < b->suffixes.size / sizeof(suffix_info); suffix++) {
        const suffix_info *info = info_of(b, suffix);
        if (info->kind == PF_COLUMN_NONE || !info->stem_length)
            continue;
        result.has_stems = true;
        result.stems_name_fields |= names_a_field(b, suffix);
        result.chose_a_stem |= info->column != NONE;
        result.is_whole &= info->column != NONE;
        result.drops_labels |= info->column == NONE && info->kind == PF_COLUMN_LABEL;
    }
    result.is_whole &=
        !result.has_stems || result.stems_name_fields || result.columns <= result.samples;
    return result;
}

/* `index` may hold an earlier attempt. */
static pinfeed_status build(pf_shard_index *index, const pf_shard_members *members,
                            pf_shard_choice choice, outcome *result, pinfeed_error *error) {
    pf_shard_index_free(index);
    index->has_sound = choice.takes_sound;
    builder b = {index, members, choice, choice.member, .error = error};
    if (b.wanted) {
        const char *key = pf_shard_json_key(b.wanted += *b.wanted == '.');
        b.wanted_length = key ? (size_t)(key - 1 - b.wanted) : strlen(b.wanted);
    }
    pinfeed_status status = group(&b);
    *result = judge(&b, status == PINFEED_OK);
    free(b.suffixes.data);
    free(b.places);
    free(b.latest_sample.data);
    pf_names_free(&b.keys);
    return status;
}

static bool is_settled(outcome first) {
    return !first.has_stems || first.is_whole ||
           (first.has_all_cells && first.stems_name_fields && !first.drops_labels);
}

/* Only bad data is a reason to try another way. */
static pinfeed_status unless_bad_data(pinfeed_status status) {
    return status == PINFEED_ERROR_DATA ? PINFEED_OK : status;
}

static bool has_text_and_more(const pf_shard_index *index) {
    size_t texts = 0;
    for (size_t column = 0; column < index->column_count; column++)
        texts += index->columns[column].kind == PF_COLUMN_TEXT;
    return texts && texts < index->column_count;
}

pinfeed_status pf_shard_index_build(pf_shard_index *index, const pf_shard_members *members,
                                    pf_shard_choice choice, pinfeed_error *error) {
    outcome first, last = {0};
    pinfeed_status status = build(index, members, choice, &first, error);
    PF_TRY(unless_bad_data(status));
    if (choice.member && has_text_and_more(index)) {
        /* As in 1.0, "txt" is the stem of KEY.txt.npy, even beside KEY.txt. */
        choice.member_is_text = choice.guesses = false;
        status = build(index, members, choice, &first, error);
        PF_TRY(unless_bad_data(status));
    }
    if (choice.keys != PF_KEYS_AUTO || !first.has_stems ||
        (choice.member ? first.chose_a_stem : is_settled(first)))
        return status;

    /* Keys are judged by all members, whichever is wanted. They end at the last dot if that loses
     * nothing, and does not make a sample of what looks like a field. */
    pf_shard_choice all = choice;
    all.member = NULL;
    if (choice.member)
        PF_TRY(unless_bad_data(build(index, members, all, &first, error)));
    all.keys = PF_KEYS_LAST_DOT;
    if (!is_settled(first))
        PF_TRY(unless_bad_data(build(index, members, all, &last, error)));
    if (last.is_whole &&
        (last.samples == first.samples || last.columns > 1 || !first.stems_name_fields))
        choice.keys = PF_KEYS_LAST_DOT;
    return choice.keys == PF_KEYS_LAST_DOT && !choice.member
               ? PINFEED_OK
               : build(index, members, choice, &last, error);
}
