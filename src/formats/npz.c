/* NumPy's .npz: an archive of arrays, or one of SciPy's sparse matrices. */
#include "base/error.h"
#include "base/util.h"
#include "formats/scipy.h"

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
                   "`memory_budget`, choose members with PATH:MEMBER, or save it uncompressed, so "
                   "that it is read in place",
                   self->archive.input->path, pf_size_text(total).text, pf_size_text(left).text);
}

static pinfeed_status open_members(pf_npz *self, pf_input *input, pinfeed_source **out,
                                   pinfeed_error *error) {
    if (input->member)
        input->member = pf_npz_member_name(self, input->member);
    else
        PF_TRY(check_whole_fits(self, error));
    if (!input->member && pf_is_scipy_matrix(self))
        return pf_scipy_matrix_open(self, out, error);
    return pf_archive_open(&self->archive, out, error);
}

static bool npz_recognises(const pf_input *input) {
    return pf_is_zip(input->head, input->head_size);
}

static void npz_look_ahead(const pf_input *input) {
    enum { MOST_MEMBERS = 8 };
    if (!npz_recognises(input))
        return;
    pf_zip zip;
    pinfeed_error ignored;
    uint8_t head[16];
    size_t count = pf_zip_read(&zip, input->file, &ignored) == PINFEED_OK ? zip.count : 0;
    for (size_t i = 0; i < PF_MIN(count, MOST_MEMBERS); i++)
        pf_zip_peek(&zip, &zip.entries[i], head, &(size_t){sizeof head}, &ignored);
    pf_zip_end(&zip);
}

static pinfeed_status npz_open(const pf_input *given, size_t count, pf_open_context *context,
                               pinfeed_source **out, pinfeed_error *error) {
    (void)count;
    pf_input input = *given;
    pf_npz self;
    pinfeed_status status = pf_npz_begin(&self, &input, context, error);
    if (status == PINFEED_OK)
        status = open_members(&self, &input, out, error);
    pf_zip_end(&self.zip);
    return status;
}

const pf_format pf_npz_format = {
    .name = "npz", .recognises = npz_recognises, .open = npz_open, .look_ahead = npz_look_ahead};
