#include "formats/npz_archive.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_HEADER_BYTES = 4096 };

static const char *npz_name(const pf_archive *archive, size_t member) {
    return ((const pf_npz *)archive)->zip.entries[member].name;
}

static pinfeed_status check_size(const pf_npy_header *header, uint64_t size, pinfeed_error *error) {
    uint64_t needed = header->array.offset + header->data_bytes;
    if (needed == size)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "it is truncated or damaged: it has %" PRIu64
                   " bytes, but its header describes %" PRIu64 "; write it again",
                   size, needed);
}

static pinfeed_status peek_header(const pf_npz *self, size_t member, uint8_t *head,
                                  pf_npy_header *header, pinfeed_error *error) {
    const pf_zip_entry *entry = &self->zip.entries[member];
    size_t size = USUAL_HEADER_BYTES;
    PF_TRY(pf_zip_peek(&self->zip, entry, head, &size, error));
    if (pf_npy_header_size(head, size) > size) {
        size = PF_NPY_MOST_HEADER_BYTES;
        PF_TRY(pf_zip_peek(&self->zip, entry, head, &size, error));
    }
    pinfeed_status status =
        pf_is_npy(head, size)
            ? pf_npy_parse(head, size, header, error)
            : PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                      "it is not an .npy array, so the archive is damaged or not from numpy.savez; "
                      "unzip other kinds first");
    if (status == PINFEED_OK)
        status = check_size(header, entry->size, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "%s:%.200s", self->archive.input->path, entry->name);
    return status;
}

static pinfeed_status npz_describe(const pf_archive *archive, size_t member, pf_stored *array,
                                   pinfeed_error *error) {
    uint8_t *head = malloc(PF_NPY_MOST_HEADER_BYTES);
    if (!head)
        return PF_NO_MEMORY(error);
    pf_npy_header header = {0};
    pinfeed_status status = peek_header((const pf_npz *)archive, member, head, &header, error);
    free(head);
    *array = header.array;
    return status;
}

pinfeed_status pf_npz_load(const pf_npz *npz, size_t member, pf_npy_header *header,
                           pinfeed_error *error) {
    *header = (pf_npy_header){0};
    pf_file *file;
    PF_TRY(pf_zip_extract(&npz->zip, &npz->zip.entries[member], &npz->archive.context->budget_left,
                          &file, error));
    pinfeed_status status = pf_npy_read_header(file, 0, pf_file_size(file), header, error);
    if (status == PINFEED_OK)
        status = check_size(header, pf_file_size(file), error);
    if (status != PINFEED_OK) {
        pf_error_prefix(error, "%s", pf_file_path(file));
        pf_file_release(file);
        header->array.file = NULL;
    }
    return status;
}

static pinfeed_status npz_open_member(const pf_archive *archive, size_t member, const char *field,
                                      pinfeed_source **out, pinfeed_error *error) {
    pf_npy_header header;
    PF_TRY(pf_npz_load((const pf_npz *)archive, member, &header, error));
    pinfeed_status status =
        pf_array_open(&header.array, header.data_bytes, field, "npz", archive->context, out, error);
    pf_file_release(header.array.file);
    return status;
}

static size_t length_without_suffix(const char *name) {
    size_t length = strlen(name);
    return length > 4 && strcmp(name + length - 4, ".npy") == 0 ? length - 4 : length;
}

const char *pf_npz_member_name(const pf_npz *self, const char *given) {
    size_t length = length_without_suffix(given);
    if (pf_archive_find(&self->archive, given) == self->zip.count)
        for (size_t i = 0; i < self->zip.count; i++) {
            const char *name = self->zip.entries[i].name;
            if (strncmp(name, given, length) == 0 && !name[length])
                return name;
        }
    return given;
}

pinfeed_status pf_npz_begin(pf_npz *npz, const pf_input *input, pf_open_context *context,
                            pinfeed_error *error) {
    npz->archive = (pf_archive){input, context, .name = npz_name, .describe = npz_describe,
                                .open = npz_open_member};
    PF_TRY(pf_zip_read(&npz->zip, input->file, error));
    npz->archive.count = npz->zip.count;
    for (size_t i = 0; i < npz->zip.count; i++) {
        char *name = npz->zip.entries[i].name;
        name[length_without_suffix(name)] = '\0';
    }
    return PINFEED_OK;
}
