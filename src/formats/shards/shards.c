/* Tar files: WebDataset shards, or packed folders. Each column of their index is a field of
 * images, labels, arrays or text. */
#include "base/error.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/util.h"
#include "codec/sound/sound.h"
#include "container/tar.h"
#include "formats/sample_array.h"
#include "formats/shards/cell.h"
#include "formats/shards/kept_index.h"
#include "formats/shards/text.h"
#include "source/fields.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FINGERPRINT_ARRAYS = 16, CHECKS_AHEAD = 512 };

typedef struct shards {
    pinfeed_source source;
    pf_shard_index index;
    pinfeed_field *fields; /* one for each column, and then the label that folders give */
    char *given_name;
    pf_shard_labels labels;
    uint64_t *versions; /* of each shard, or 0 */
} shards;

static void clear_reader(pinfeed_source *source, void *reader) {
    (void)source;
    pf_cell_reader_clear(reader);
}

static pf_shard_column_kind kind_of(const shards *self, size_t field) {
    return field < self->index.column_count ? self->index.columns[field].kind : PF_COLUMN_LABEL;
}

static bool has_text(const shards *self) {
    for (size_t column = 0; column < self->index.column_count; column++)
        if (kind_of(self, column) == PF_COLUMN_TEXT)
            return true;
    return false;
}

static bool is_spare_label(const shards *self, size_t field) {
    const pf_shard_index *index = &self->index;
    return field == index->column_count ||
           (kind_of(self, field) == PF_COLUMN_LABEL && index->columns[field].is_guessed &&
            index->column_count > 1);
}

static uint64_t version_of_cell(const shards *self, size_t sample, size_t column) {
    uint64_t shard =
        self->versions[((const pf_shard_sample *)self->index.samples.data)[sample].shard];
    return shard ? pf_derive(shard, pf_shard_cell(&self->index, sample, column)->offset) : 0;
}

static pinfeed_status version_of(pinfeed_source *source, void *reader, size_t field, int64_t index,
                                 uint64_t *version, pinfeed_error *error) {
    (void)reader, (void)error;
    *version = version_of_cell((const shards *)source, (size_t)index, field);
    return PINFEED_OK;
}

static pinfeed_status read_cell(const shards *self, const pf_sample *sample, size_t field,
                                pf_cell_reader *reader, pf_sink *sink, pinfeed_error *error) {
    bool array = kind_of(self, field) == PF_COLUMN_ARRAY;
    pf_encoded content;
    PF_TRY(pf_cell_load(&self->index, (size_t)sample->index, field,
                        array ? SIZE_MAX : sink->wanted_bytes, reader, &content, error));
    sink->version = version_of_cell(self, (size_t)sample->index, field);
    return array ? pf_sample_array_put(&content, &self->fields[field], sink, sample->row, error)
                 : sink->put_encoded(sink, sample->row, &content, error);
}

static pinfeed_status read_text(const shards *self, const pf_sample *sample, size_t field,
                                pf_cell_reader *reader, const pf_request *request,
                                pinfeed_error *error) {
    pf_sink *sink = request->sinks[field];
    pf_encoded content;
    pinfeed_status status =
        pf_cell_load(&self->index, (size_t)sample->index, field, SIZE_MAX, reader, &content, error);
    if (status == PINFEED_OK)
        status = pf_shard_text_put(&content, &self->fields[field], sink, sample->row, error);
    if (status != PINFEED_ERROR_DATA || !self->source.traits.skips_samples ||
        !request->context->skip)
        return status;
    pf_shard_blame(&self->index, (size_t)sample->index, field, error);
    request->context->skip(request->context, sample->row, error);
    pf_put_zeros(sink, &self->fields[field], sample->row);
    return PINFEED_OK;
}

static pinfeed_status read_fields(pinfeed_source *source, void *reader, const pf_request *request,
                                  pinfeed_error *error) {
    const shards *self = (const shards *)source;
    for (size_t field = 0; field < source->field_count; field++) {
        pf_sink *sink = request->sinks[field];
        if (sink && kind_of(self, field) == PF_COLUMN_LABEL) {
            sink->gather(sink, self->labels.values, sizeof(int64_t), request->samples,
                         request->count);
            continue;
        }
        for (size_t i = 0; sink && i < request->count; i++) {
            const pf_sample *sample = &request->samples[i];
            pinfeed_status status = kind_of(self, field) == PF_COLUMN_TEXT
                                        ? read_text(self, sample, field, reader, request, error)
                                        : read_cell(self, sample, field, reader, sink, error);
            if (status < 0)
                pf_shard_blame(&self->index, (size_t)sample->index, field, error);
            PF_TRY(status);
        }
    }
    return PINFEED_OK;
}

static void hint(pinfeed_source *source, void *reader, const pf_sample *samples, size_t count) {
    (void)reader;
    const pf_shard_index *index = &((shards *)source)->index;
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < index->column_count; column++) {
            size_t sample = (size_t)samples[i].index;
            const pf_cell *cell = pf_shard_cell(index, sample, column);
            if (index->columns[column].kind != PF_COLUMN_LABEL && cell->size)
                pf_file_hint(pf_shard_of(index, sample), cell->offset, cell->size);
        }
}

/* Whether 1.0 read other columns, but not the images. Its state then still fits, unless FIELD= has
 * moved from one of those to the images. */
static bool has_spare_images(const shards *self) {
    const pf_shard_index *index = &self->index;
    if (kind_of(self, 0) != PF_COLUMN_IMAGE || !index->columns[0].is_unusual || self->given_name)
        return false;
    for (size_t column = 1; column < index->column_count; column++)
        if (!index->columns[column].is_unusual && kind_of(self, column) != PF_COLUMN_TEXT)
            return true;
    return false;
}

/* Every member's size and label, and the content of a few. What 1.0 did not read stays out, so
 * that its state still fits. */
static pinfeed_status fingerprint(pinfeed_source *source, uint64_t *hash, pinfeed_error *error) {
    shards *self = (shards *)source;
    const pf_shard_index *index = &self->index;
    size_t spacing = pf_divide_up(index->sample_count, FINGERPRINT_ARRAYS);
    for (size_t sample = 0; sample < index->sample_count; sample++)
        for (size_t column = 0; column < index->column_count; column++) {
            const pf_cell *cell = pf_shard_cell(index, sample, column);
            pf_shard_column_kind kind = index->columns[column].kind;
            if (is_spare_label(self, column) || (!column && source->traits.unhashed_images))
                continue;
            *hash = pf_derive(*hash, kind == PF_COLUMN_LABEL ? (uint64_t)self->labels.values[sample]
                                                             : cell->size);
            if (kind == PF_COLUMN_ARRAY && sample % spacing == 0)
                PF_TRY(pf_file_fingerprint(pf_shard_of(index, sample), cell->offset, cell->size,
                                           hash, error));
        }
    return PINFEED_OK;
}

static bool name_sample(pinfeed_source *source, int64_t sample, pf_bytes *name) {
    const char *key = pf_shard_key(&((shards *)source)->index, (size_t)sample);
    name->size = 0;
    return pf_bytes_append(name, key, strlen(key));
}

static void destroy(pinfeed_source *source) {
    shards *self = (shards *)source;
    pf_shard_index_free(&self->index);
    free(self->fields);
    free(self->given_name);
    free(self->versions);
    pf_shard_labels_free(&self->labels);
    free(self);
}

static const pf_source_ops shards_ops = {.destroy = destroy,
                                         .clear_reader = clear_reader,
                                         .read = read_fields,
                                         .hint = hint,
                                         .fingerprint = fingerprint,
                                         .name_sample = name_sample,
                                         .version_of = version_of};

static pinfeed_status check_cell(shards *self, size_t sample, size_t column,
                                 const pinfeed_settings *settings, pf_cell_reader *reader,
                                 pinfeed_error *error) {
    if (sample % 64 == 0)
        PF_TRY(pf_progress_step("checking samples", sample, self->index.sample_count, error));
    pf_shard_column_kind kind = kind_of(self, column);
    if (!pf_shard_cell(&self->index, sample, column)->offset)
        return (kind == PF_COLUMN_IMAGE || kind == PF_COLUMN_TEXT) &&
                       pinfeed_settings_whole(settings, "on_error") == PINFEED_ON_ERROR_SKIP
                   ? PINFEED_OK
                   : pf_cell_missing(error);
    if (kind == PF_COLUMN_LABEL)
        return pf_shard_labels_read(&self->labels, &self->index, sample, column, reader, error);
    if (kind == PF_COLUMN_TEXT)
        return pf_shard_text_survey(&self->index, sample, column, reader, &self->fields[column],
                                    error);
    bool surveys = kind == PF_COLUMN_ARRAY && pf_sample_arrays_may_vary(settings);
    if (kind != PF_COLUMN_ARRAY || (sample && !surveys))
        return PINFEED_OK;
    pf_encoded content;
    PF_TRY(pf_cell_load(&self->index, sample, column, SIZE_MAX, reader, &content, error));
    return surveys
               ? pf_sample_array_survey(&content, !sample, settings, &self->fields[column], error)
               : pf_sample_array_describe(&content, &self->fields[column], error);
}

/* Of the members that check_cell() will read from a remote shard. */
static void hint_checks(const shards *self, size_t sample, const pinfeed_settings *settings) {
    const pf_shard_index *index = &self->index;
    for (size_t column = 0; sample < index->sample_count && column < index->column_count;
         column++) {
        const pf_cell *cell = pf_shard_cell(index, sample, column);
        pf_shard_column_kind kind = kind_of(self, column);
        if (kind == PF_COLUMN_LABEL ? !cell->is_held
            : kind == PF_COLUMN_TEXT
                ? pf_shard_cell_is_gzipped(index, cell)
                : kind == PF_COLUMN_ARRAY && pf_sample_arrays_may_vary(settings))
            pf_file_hint(pf_shard_of(index, sample), cell->offset, cell->size);
    }
}

static pinfeed_status check_cells(shards *self, const pf_shard_members *members,
                                  const pinfeed_settings *settings, pinfeed_error *error) {
    pf_cell_reader reader = {.labels = members->labels.data};
    pinfeed_status status = PINFEED_OK;
    size_t hinted = self->source.traits.hints == PF_HINTS_ALWAYS ? 0 : SIZE_MAX;
    for (size_t sample = 0; sample < self->index.sample_count && status == PINFEED_OK; sample++) {
        while (hinted < sample + CHECKS_AHEAD)
            hint_checks(self, hinted++, settings);
        for (size_t column = 0; column < self->index.column_count && status == PINFEED_OK;
             column++) {
            status = check_cell(self, sample, column, settings, &reader, error);
            if (status != PINFEED_OK)
                pf_shard_blame(&self->index, sample, column, error);
        }
    }
    clear_reader(&self->source, &reader);
    return status;
}

static pinfeed_status name_fields(shards *self, const pf_input *input, pinfeed_error *error) {
    pinfeed_source *source = &self->source;
    const pf_shard_column *columns = self->index.columns;
    pinfeed_field_kind media = self->index.has_sound ? PF_FIELD_ENCODED_SOUND : PF_FIELD_ENCODED;
    for (size_t field = 0; field < self->index.column_count; field++)
        self->fields[field] =
            PINFEED_FIELD(.kind =
                              columns[field].kind == PF_COLUMN_IMAGE ? media : PINFEED_FIELD_DENSE,
                          .name = columns[field].name, .dtype = PINFEED_INT64);
    for (size_t field = 0; field < self->index.column_count; field++)
        if (columns[field].kind == PF_COLUMN_TEXT)
            self->fields[field] =
                PINFEED_FIELD(.kind = PINFEED_FIELD_SEQUENCE, .name = columns[field].name,
                              .dtype = PINFEED_UINT8, .ndim = 1, .role = PINFEED_ROLE_TEXT);
    if (input->field) {
        /* FIELD= names the image, or else the first array, or else the label. */
        self->given_name = strdup(input->field);
        if (!self->given_name)
            return PF_NO_MEMORY(error);
        self->fields[columns[0].kind == PF_COLUMN_LABEL && source->field_count > 1].name =
            self->given_name;
    }
    for (size_t field = 0; field < source->field_count; field++) {
        const char *name = self->fields[field].name;
        if (pf_field_position(source, name) != field ||
            pf_check_field_name(name, error) != PINFEED_OK)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s: a member cannot be the field \"%s\", since that name is taken or "
                           "reserved; choose the members one by one, as in FIELD=PATH:MEMBER",
                           input->path, name);
    }
    return PINFEED_OK;
}

/* For samples that have no label of their own: the classes of their folders, or of their tars. */
static pinfeed_status find_classes(shards *self, const pf_shard_members *members,
                                   const pf_input *input, pf_open_context *context,
                                   pinfeed_error *error) {
    if (pinfeed_settings_whole(context->settings, "label_by_tar"))
        return pf_shard_labels_from_tars(&self->labels, &self->index, error);
    if (self->index.column_count > 1 || pf_reads_as_1_0(context) ||
        pinfeed_settings_whole(context->settings, "ignore_tar_folders"))
        return PINFEED_OK;
    PF_TRY(pf_shard_labels_from_folders(&self->labels, &self->index, members, &context->warnings,
                                        error));
    if (self->labels.classes.count || !pf_shards_look_like_classes(&self->index))
        return PINFEED_OK;
    return pf_warn(&context->warnings, error,
                   "%s: there are no labels, but each tar's files are named after it, such as %s; "
                   "if each tar is a class, give `label_by_tar`",
                   input->path, pf_shard_key(&self->index, 0));
}

static pinfeed_status add_labels(shards *self, const pf_shard_members *members,
                                 const pf_input *input, pf_open_context *context,
                                 pinfeed_error *error) {
    pinfeed_source *source = &self->source;
    bool by_tar = pinfeed_settings_whole(context->settings, "label_by_tar") && !input->member;
    bool is_labelled = input->is_labelled;
    for (size_t field = 0; field < source->field_count; field++)
        is_labelled |=
            kind_of(self, field) == PF_COLUMN_LABEL || !strcmp(self->fields[field].name, "label");
    if (by_tar && is_labelled)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s: its samples have labels already; leave out `label_by_tar`",
                       input->path);
    pf_label_origin origin = input->member || by_tar ? PF_LABELS_UNDOUBTED : PF_LABELS_FROM_TEXT;
    if (!is_labelled && !input->member) {
        PF_TRY(find_classes(self, members, input, context, error));
        origin = by_tar ? origin : PF_LABELS_FROM_FOLDERS;
        if (self->labels.classes.count)
            self->fields[source->field_count++] =
                PINFEED_FIELD(.name = "label", .dtype = PINFEED_INT64);
    }
    size_t field = 0;
    while (field < source->field_count && kind_of(self, field) != PF_COLUMN_LABEL)
        field++;
    source->traits.has_spare_label =
        !by_tar && field < source->field_count && is_spare_label(self, field);
    if (field < source->field_count)
        PF_TRY(pf_shard_labels_describe(&self->labels, &self->index, origin, &self->fields[field],
                                        &context->warnings, error));
    if (input->has_member_read)
        return PINFEED_OK;
    return pf_shard_warn_of_rest(&self->index, input->path,
                                 input->is_labelled || field < source->field_count ||
                                     has_text(self),
                                 &context->warnings, error);
}

enum { USUAL_ROLES = 1u << PF_FILE_IMAGE | 1u << PF_FILE_ARRAY };

typedef struct contents {
    unsigned roles;     /* a bit for each; what may be an image by another name is a rare one */
    bool has_labels;    /* in .cls members */
    bool lacks_decoder; /* this build, for one of the sounds */
} contents;

static void note_member(const char *own_name, contents *found) {
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%s", own_name);
    if (pf_has_extension(name, ".gz"))
        *strrchr(name, '.') = '\0';
    pf_file_role role =
        pf_has_extension(name, ".img.image.jfif.jpe") ? PF_FILE_RARE_IMAGE : pf_role_of_file(name);
    found->roles |= 1u << role;
    found->has_labels |= pf_has_extension(name, ".cls");
    found->lacks_decoder |= role == PF_FILE_SOUND && !pf_has_sound_decoder(name, strlen(name));
}

/* An image or an array settles every choice that depends on this. */
static contents find_contents(const pf_shard_members *members) {
    contents found = {0};
    for (size_t at = 0; at < members->names.count && !(found.roles & USUAL_ROLES); at++)
        note_member(pf_own_name(pf_names_at(&members->names, at)), &found);
    return found;
}

static bool has_sound_option(const pinfeed_settings *settings) {
    return pinfeed_settings_whole(settings, "sample_rate") ||
           pinfeed_settings_whole(settings, "mono") ||
           pinfeed_settings_real(settings, "duration") != 0 ||
           pinfeed_settings_real(settings, "max_duration") != 0;
}

static bool names_sound(const char *member) {
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, ".%s", member);
    if (pf_has_extension(name, ".gz"))
        *strrchr(name, '.') = '\0';
    return !strcmp(member, "audio") || pf_names_a_sound(name);
}

/* Rare images, and then sound, count by themselves only where there is no other kind of sample. */
static void choose_media(const pf_shard_members *members, const pf_input *input,
                         const pf_open_context *context, pf_shard_choice *choice) {
    contents found = find_contents(members);
    unsigned roles = found.roles;
    /* 1.0 gave such a tar's labels, so sound must neither take their name nor fail the open. */
    bool is_for_labels = found.has_labels && !input->member &&
                         (input->field || input->is_joined || found.lacks_decoder) &&
                         !has_sound_option(context->settings);
    bool is_open = !pf_reads_as_1_0(context) && !(roles & USUAL_ROLES);
    choice->takes_rare_images = is_open || pinfeed_settings_whole(context->settings, "all_images");
    choice->takes_sound =
        (is_open && !is_for_labels && roles & 1u << PF_FILE_SOUND &&
         !(roles & 1u << PF_FILE_RARE_IMAGE)) ||
        (choice->member ? names_sound(choice->member)
                        : pinfeed_settings_whole(context->settings, "prefer_audio"));
}

/* Makes a source of the index, but for what only the members' content tells. */
static pinfeed_status describe(shards *self, const pf_input *input,
                               const pinfeed_settings *settings, pinfeed_error *error) {
    pinfeed_source *source = &self->source;
    const pf_shard_index *index = &self->index;
    source->fields = self->fields = calloc(index->column_count + 1, sizeof *self->fields);
    self->versions = calloc(index->shard_count, sizeof *self->versions);
    if (!self->fields || !self->versions)
        return PF_NO_MEMORY(error);
    for (size_t shard = 0; shard < index->shard_count; shard++)
        self->versions[shard] = pf_file_version(index->shards[shard]);
    const pf_shard_sample *samples = index->samples.data;
    for (size_t sample = 0; sample < index->sample_count; sample++)
        if (!sample || samples[sample].shard != samples[sample - 1].shard)
            PF_TRY(pf_source_keep_file(source, pf_shard_of(index, sample), (int64_t)sample, error));
    source->shelf = pf_shelf_of(pf_file_disk_cache(input->file), input->path,
                                input[index->shard_count - 1].path, input->member);
    source->length = (int64_t)index->sample_count;
    source->field_count = index->column_count;
    PF_TRY(name_fields(self, input, error));
    source->traits.unhashed_images = has_spare_images(self);
    source->traits.skips_samples =
        has_text(self) && pinfeed_settings_whole(settings, "on_error") == PINFEED_ON_ERROR_SKIP;
    return PINFEED_OK;
}

static pinfeed_status fill(shards *self, const pf_shard_members *members, const pf_input *input,
                           bool guesses, pf_open_context *context, pinfeed_error *error) {
    const pf_shard_index *index = &self->index;
    pf_shard_choice choice = {input->member,
                              (pf_shard_keys)pinfeed_settings_whole(context->settings, "tar_keys"),
                              guesses, !input->is_labelled,

                              .member_is_text = pf_shard_asks_for_text(input)};
    choice.texts = pinfeed_settings_texts(context->settings, "tar_text", &choice.text_count);
    choose_media(members, input, context, &choice);
    if (choice.keys == PF_KEYS_AUTO && pf_reads_as_1_0(context))
        choice.keys = PF_KEYS_FIRST_DOT;
    PF_TRY(pf_shard_index_build(&self->index, members, choice, error));
    self->labels.takes_names = input->member;
    self->labels.json_key = pf_shard_json_key(input->member);
    if (!(self->labels.values = calloc(index->sample_count, sizeof(int64_t))))
        return PF_NO_MEMORY(error);
    PF_TRY(describe(self, input, context->settings, error));
    pinfeed_status status = check_cells(self, members, context->settings, error);
    if (status == PINFEED_ERROR_DATA && index->rest[PF_FILE_RARE_IMAGE].count)
        pf_error_append(error, "; `all_images` reads members such as %s too",
                        index->rest[PF_FILE_RARE_IMAGE].example);
    if (status == PINFEED_ERROR_DATA && index->rest[PF_FILE_IMAGE].count && !input->member)
        pf_error_append(error,
                        "; if %s is left out only because its key has dots, use "
                        "`tar_keys=last-dot`",
                        index->rest[PF_FILE_IMAGE].example);
    return status;
}

static shards *create(void) {
    shards *self = calloc(1, sizeof *self);
    if (self) {
        pf_source_init(&self->source, &shards_ops, "tar");
        self->source.reader_bytes = sizeof(pf_cell_reader);
    }
    return self;
}

/* *guesses stays true only if a guess was made. */
static pinfeed_status try_open(pf_shard_members *members, const pf_index_place *place,
                               bool *guesses, pf_open_context *context, pinfeed_source **out,
                               pinfeed_error *error) {
    shards *self = create();
    if (!self)
        return PF_NO_MEMORY(error);
    pf_bytes blob = {0};
    pinfeed_status status = fill(self, members, members->shards, *guesses, context, error);
    *guesses = self->index.has_guessed;
    if (status == PINFEED_OK) {
        /* Before the labels are numbered afresh; but it is kept only if they can be. */
        pf_kept_index_pack(
            place, &(pf_kept_index){members, &self->index, &self->labels, self->fields}, &blob);
        status = add_labels(self, members, members->shards, context, error);
    }
    if (status == PINFEED_OK && blob.size)
        pf_disk_cache_put(place->cache, place->key, blob.data, blob.size);
    free(blob.data);
    return pf_source_finish(&self->source, status, out);
}

/* A guess at an unusual member never keeps the usual ones from being read. */
static pinfeed_status open_members(pf_shard_members *members, const pf_index_place *place,
                                   pf_open_context *context, pinfeed_source **out,
                                   pinfeed_error *error) {
    bool guesses = !pf_reads_as_1_0(context);
    pinfeed_status status = try_open(members, place, &guesses, context, out, error);
    if (status != PINFEED_ERROR_DATA || !guesses)
        return status;
    pinfeed_error first = *error;
    guesses = false;
    status = try_open(members, place, &guesses, context, out, error);
    return status == PINFEED_ERROR_DATA && members->shards->member ? pf_error_copy(error, &first)
                                                                   : status;
}

static pinfeed_status warn_of_unended(const pf_tally *unended, pf_open_context *context,
                                      pinfeed_error *error) {
    if (!unended->count)
        return PINFEED_OK;
    return pf_warn(&context->warnings, error,
                   "tars with no end mark: %zu, such as %s; their members are whole, but if they "
                   "were truncated rather than left unclosed, later samples are missing",
                   unended->count, unended->example);
}

/* PINFEED_END if the cache has no index of these shards that is fit for use. */
static pinfeed_status recall(shards *self, pf_shard_members *members, const pf_index_place *place,
                             pf_open_context *context, pinfeed_error *error) {
    pinfeed_field fields[PF_MAX_SHARD_COLUMNS];
    if (!pf_kept_index_load(place, &(pf_kept_index){members, &self->index, &self->labels, fields}))
        return PINFEED_END;
    PF_TRY(describe(self, members->shards, context->settings, error));
    for (size_t column = 0; column < self->index.column_count; column++)
        if (!pf_kept_index_shape(kind_of(self, column), &fields[column], &self->fields[column]))
            return PINFEED_END;
    PF_TRY(warn_of_unended(&members->unended, context, error));
    return add_labels(self, members, members->shards, context, error);
}

static pinfeed_status open_kept(const pf_input *inputs, size_t count, const pf_index_place *place,
                                pf_open_context *context, pinfeed_source **out,
                                pinfeed_error *error) {
    pf_shard_members members = {inputs, .shard_count = count};
    shards *self = create();
    if (!self)
        return PF_NO_MEMORY(error);
    pinfeed_status status = recall(self, &members, place, context, error);
    pf_shard_members_free(&members);
    return pf_source_finish(&self->source, status, out);
}

static pinfeed_status open_shards(const pf_input *inputs, size_t count, pf_open_context *context,
                                  pinfeed_source **out, pinfeed_error *error) {
    pf_index_place place = pf_kept_index_place(inputs, count, context->settings);
    pinfeed_status status =
        place.cache ? open_kept(inputs, count, &place, context, out, error) : PINFEED_END;
    if (status != PINFEED_END && status != PINFEED_ERROR_DATA)
        return status;
    pf_shard_members members = {0};
    status = pf_shard_members_list(&members, inputs, count, pf_reads_as_1_0(context), error);
    const pf_tally *unended = &members.unended;
    if (status == PINFEED_OK)
        status = warn_of_unended(unended, context, error);
    if (status == PINFEED_OK)
        status = open_members(&members, &place, context, out, error);
    if (status == PINFEED_ERROR_DATA && unended->count)
        pf_error_append(error, ". %s has no end mark, so it may be truncated", unended->example);
    pf_shard_members_free(&members);
    return status;
}

static const pinfeed_option schema[] = {
    PINFEED_OPTION(BOOL, "ignore_tar_folders", .topic = "files",
                   .help = "take no labels from the folders in a tar"),
    PINFEED_OPTION(BOOL, "label_by_tar", .topic = "files",
                   .help = "make each tar a class, named after its file"),
    PINFEED_OPTION(NAMES, "tar_text", .topic = "files", .placeholder = "SUFFIX,...",
                   .help = "take these members of a shard as text, such as txt,json"),
    PINFEED_OPTION(CHOICE, "tar_keys", .topic = "files", .choices = "auto|first-dot|last-dot|whole",
                   .default_value = "auto",
                   .help =
                       "where the key that makes a tar's members one sample ends in their names"),
};

static bool recognises(const pf_input *input) {
    return input->file && (pf_is_tar(input->head, input->head_size) ||
                           pf_is_empty_tar(input->path, input->head, input->head_size));
}

const pf_format pf_shards_format = {.name = "tar",
                                    .options = schema,
                                    .option_count = PF_COUNT(schema),
                                    .recognises = recognises,
                                    .open = open_shards,
                                    .ignores_head = true,
                                    .opens_many = true,
                                    .holds_images = true};
