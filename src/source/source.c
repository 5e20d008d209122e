#include "source/source.h"

#include "base/progress.h"
#include "base/util.h"

#include <stdlib.h>

typedef struct kept_file {
    pf_file *file;
    int64_t first_sample;
} kept_file;

static size_t count_files(const pinfeed_source *source) {
    return source->files.size / sizeof(kept_file);
}

pinfeed_status pf_source_keep_file(pinfeed_source *source, pf_file *file, int64_t first_sample,
                                   pinfeed_error *error) {
    const kept_file *files = source->files.data;
    for (size_t at = count_files(source); at-- && files[at].first_sample == first_sample;)
        if (files[at].file == file)
            return PINFEED_OK;
    if (!pf_bytes_append(&source->files, &(kept_file){file, first_sample}, sizeof(kept_file)))
        return PF_NO_MEMORY(error);
    pf_file_retain(file);
    source->traits.hints = PF_MAX(source->traits.hints, pf_file_hint_use(file));
    return PINFEED_OK;
}

void pf_source_inherit_traits(pinfeed_source *source, const pinfeed_source *part) {
    pf_source_traits *traits = &source->traits;
    traits->costly_samples |= part->traits.costly_samples;
    traits->costly_readers |= part->traits.costly_readers;
    traits->decodes_images |= part->traits.decodes_images;
    traits->decodes_sound |= part->traits.decodes_sound;
    traits->has_spare_label |= part->traits.has_spare_label;
    traits->side_effects |= part->traits.side_effects;
    traits->skips_samples |= part->traits.skips_samples;
    traits->moves_pixels |= part->traits.moves_pixels;
    traits->follows_images |= part->traits.follows_images;
    traits->is_packed |= part->traits.is_packed;
    traits->cuts_documents |= part->traits.cuts_documents;
    traits->altered_mask = traits->altered_mask ? traits->altered_mask : part->traits.altered_mask;
    traits->encoded_bytes = PF_MAX(traits->encoded_bytes, part->traits.encoded_bytes);
    traits->hints = PF_MAX(traits->hints, part->traits.hints);
    if (!traits->tail) {
        traits->tail = part->traits.tail;
        traits->tail_hash = part->traits.tail_hash;
    }
    traits->mixture = traits->mixture ? traits->mixture : part->traits.mixture;
    if (!traits->lists_contents)
        traits->lists_contents = part->traits.lists_contents;
}

pinfeed_status pf_source_create_reader(pinfeed_source *source, void **reader,
                                       pinfeed_error *error) {
    *reader = source->reader_bytes ? calloc(1, source->reader_bytes) : NULL;
    if (!*reader)
        return source->reader_bytes ? PF_NO_MEMORY(error) : PINFEED_OK;
    pinfeed_status status =
        source->ops->start_reader ? source->ops->start_reader(source, *reader, error) : PINFEED_OK;
    if (status != PINFEED_OK) {
        pf_source_destroy_reader(source, *reader);
        *reader = NULL;
    }
    return status;
}

void pf_source_destroy_reader(pinfeed_source *source, void *reader) {
    if (reader && source->ops->clear_reader)
        source->ops->clear_reader(source, reader);
    free(reader);
}

static pinfeed_status check_files_of(const pinfeed_source *source, int64_t sample,
                                     pinfeed_error *error) {
    const kept_file *files = source->files.data;
    size_t last = 0;
    for (size_t count = count_files(source); count > 1; count -= count / 2)
        last += files[last + count / 2].first_sample <= sample ? count / 2 : 0;
    for (size_t at = last + 1; at-- && files[at].first_sample == files[last].first_sample;)
        PF_TRY(pf_file_check_whole(files[at].file, error));
    return PINFEED_OK;
}

pinfeed_status pf_source_read(pinfeed_source *source, void *reader, const pf_request *request,
                              pinfeed_error *error) {
    PF_TRY(pf_progress_check(error));
    pinfeed_status status = source->ops->read(source, reader, request, error);
    size_t count = count_files(source);
    if (!count)
        return status;
    /* Lost bytes read as zeros, so they are also the true cause of data that seems damaged. */
    bool same_files = ((const kept_file *)source->files.data)[count - 1].first_sample == 0;
    for (size_t i = 0; i < (same_files ? PF_MIN(request->count, 1) : request->count); i++)
        PF_TRY(check_files_of(source, request->samples[i].index, error));
    return status;
}

uint64_t pf_source_held_bytes(pinfeed_source *source) {
    uint64_t bytes = source->ops->held_bytes ? source->ops->held_bytes(source) : 0;
    for (size_t i = 0; i < count_files(source); i++)
        bytes += pf_file_held_bytes(((const kept_file *)source->files.data)[i].file);
    return bytes;
}

bool pf_source_reads_file(const pinfeed_source *source, pf_identity file) {
    const kept_file *files = source->files.data;
    for (size_t i = 0; i < count_files(source); i++)
        if (pf_same_identity(pf_identity_of(pf_file_path(files[i].file)), file))
            return true;
    return source->ops->opens_file && source->ops->opens_file(source, file);
}

pinfeed_source *pinfeed_source_retain(pinfeed_source *source) {
    if (source)
        atomic_fetch_add(&source->references, 1);
    return source;
}

static void destroy(pinfeed_source *source) {
    kept_file *files = source->files.data;
    size_t count = count_files(source);
    pf_warnings_clear(&source->warnings);
    free(source->origins.data);
    pf_disk_cache_release(source->shelf.cache);
    for (size_t i = 0; i < source->remotes.size / sizeof(pf_storage *); i++)
        pf_storage_release(((pf_storage **)source->remotes.data)[i]);
    free(source->remotes.data);
    source->ops->destroy(source);
    for (size_t i = 0; i < count; i++)
        pf_file_release(files[i].file);
    free(files);
}

void pinfeed_source_release(pinfeed_source *source) {
    while (source && atomic_fetch_sub(&source->references, 1) == 1) {
        pinfeed_source *spine = pinfeed_source_retain(source->spine);
        destroy(source);
        source = spine;
    }
}

const char *pinfeed_source_take_warning(pinfeed_source *source) {
    return source ? pf_warnings_take(&source->warnings) : NULL;
}

pinfeed_status pinfeed_source_list_contents(pinfeed_source *source, pinfeed_contents_visitor *visit,
                                            void *user, pinfeed_error *error) {
    if (!source || !visit)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the source or the function is NULL");
    pinfeed_source *part = source->traits.lists_contents;
    pinfeed_error cause;
    if (part && part->ops->list_contents(part, visit, user, &cause) != PINFEED_OK)
        return pf_error_copy(error, &cause);
    return PINFEED_OK;
}

int64_t pinfeed_source_length(const pinfeed_source *source) {
    return source ? source->length : 0;
}

const char *pinfeed_source_format(const pinfeed_source *source) {
    return source ? source->format : NULL;
}

size_t pinfeed_source_field_count(const pinfeed_source *source) {
    return source ? source->field_count : 0;
}

const pinfeed_field *pinfeed_source_field(const pinfeed_source *source, size_t index) {
    return source && index < source->field_count ? &source->fields[index] : NULL;
}
