#include "formats/npz.h"

#include "base/error.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

/* As in NumPy, a member may be named with its suffix too. */
static const char *member_name(const pf_npz *self, const char *given) {
    size_t length = length_without_suffix(given);
    if (pf_archive_find(&self->archive, given) == self->zip.count)
        for (size_t i = 0; i < self->zip.count; i++) {
            const char *name = self->zip.entries[i].name;
            if (strncmp(name, given, length) == 0 && !name[length])
                return name;
        }
    return given;
}

/* So that a refusal does not first inflate the members that do fit. */
static pinfeed_status check_whole_fits(const pf_npz *self, pinfeed_error *error) {
    uint64_t total = 0, left = self->archive.context->budget_left;
    for (size_t i = 0; i < self->zip.count; i++)
        if (self->zip.entries[i].deflated && !pf_add(total, self->zip.entries[i].size, &total))
            total = UINT64_MAX;
    if (total <= left)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_MEMORY,
                   "%s claims %s once inflated, but the memory budget has %s left; raise "
                   "--memory-budget, choose members with PATH:MEMBER, or save it uncompressed, so "
                   "that it is read in place",
                   self->archive.input->path, pf_size_text(total).text, pf_size_text(left).text);
}

static pinfeed_status open_members(pf_npz *self, pf_input *input, pinfeed_source **out,
                                   pinfeed_error *error) {
    PF_TRY(pf_zip_read(&self->zip, input->file, error));
    self->archive.count = self->zip.count;
    for (size_t i = 0; i < self->zip.count; i++) {
        char *name = self->zip.entries[i].name;
        name[length_without_suffix(name)] = '\0';
    }
    if (input->member)
        input->member = member_name(self, input->member);
    else
        PF_TRY(check_whole_fits(self, error));
    if (!input->member && pf_is_scipy_matrix(self))
        return pf_scipy_matrix_open(self, out, error);
    return pf_archive_open(&self->archive, out, error);
}

static bool npz_recognises(const pf_input *input) {
    return pf_is_zip(input->head, input->head_size);
}

static pinfeed_status npz_open(const pf_input *given, size_t count, pf_open_context *context,
                               pinfeed_source **out, pinfeed_error *error) {
    (void)count;
    pf_input input = *given;
    pf_npz self = {.archive = {.input = &input,
                               .context = context,
                               .name = npz_name,
                               .describe = npz_describe,
                               .open = npz_open_member}};
    pinfeed_status status = open_members(&self, &input, out, error);
    pf_zip_end(&self.zip);
    return status;
}

const pf_format pf_npz_format = {.name = "npz", .recognises = npz_recognises, .open = npz_open};
