#include "formats/shards/index.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *pf_shard_json_key(const char *member) {
    const char *found = member ? strstr(member, "json/") : NULL;
    return found ? found + 5 : NULL;
}

pinfeed_status pf_shard_warn_of_rest(const pf_shard_index *index, const char *path, bool has_labels,
                                     pf_warnings *warnings, pinfeed_error *error) {
    const pf_tally *usable = &index->rest[PF_FILE_IMAGE], *other = &index->rest[PF_FILE_OTHER];
    const pf_tally *text = &index->rest[PF_FILE_TEXT];
    if (usable->count)
        PF_TRY(pf_warn(
            warnings, error,
            "%s: further images, sounds or labels are left out: %zu, such as %s; add them as a "
            "field with NAME=%s:%s, or as samples with `tar_keys=last-dot`",
            path, usable->count, usable->example, path,
            pf_names_at(&index->suffixes, index->rest_suffixes[PF_FILE_IMAGE])));
    const pf_tally *rare = &index->rest[PF_FILE_RARE_IMAGE];
    if (rare->count)
        PF_TRY(pf_warn(warnings, error, PF_RARE_IMAGES_LEFT_OUT, path, rare->count, rare->example));
    const pf_tally *sounds = &index->rest[PF_FILE_SOUND];
    if (sounds->count)
        PF_TRY(pf_warn(warnings, error, PF_SOUNDS_LEFT_OUT, path, sounds->count, sounds->example,
                       path));
    if (other->count)
        PF_TRY(pf_warn(warnings, error,
                       "%s: members of an unknown kind are left out: %zu, such as %s; if they are "
                       "images or labels, add them with NAME=%s:SUFFIX",
                       path, other->count, other->example, path));
    if (!text->count || has_labels)
        return PINFEED_OK;
    return pf_warn(warnings, error,
                   "%s: there are no labels, and text members are left out: %zu, such as %s; if "
                   "each sample has its label in one, add label=%s:txt or label=%s:json/KEY, and "
                   "for captions, `tar_text=txt`",
                   path, text->count, text->example, path, path);
}

void pf_shard_index_free(pf_shard_index *index) {
    for (size_t i = 0; i < index->column_count; i++)
        free(index->columns[i].name);
    free((void *)index->shards);
    if (!index->kept) {
        free(index->samples.data);
        free(index->keys.data);
        free(index->cells);
    }
    free(index->kept);
    pf_names_free(&index->suffixes);
    free(index->columns);
    *index = (pf_shard_index){.has_guessed = index->has_guessed};
}

static const pf_shard_sample *sample_at(const pf_shard_index *index, size_t sample) {
    return (const pf_shard_sample *)index->samples.data + sample;
}

const char *pf_shard_key(const pf_shard_index *index, size_t sample) {
    return (const char *)index->keys.data + sample_at(index, sample)->key;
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
                    pf_shard_key(index, sample), pf_names_at(&index->suffixes, suffix));
}
