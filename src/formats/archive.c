#include "formats/archive.h"

#include "base/dtype.h"
#include "base/error.h"
#include "source/combine.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 1024, MOST_DESCRIBED = 24, ROOM_FOR_ONE_MEMBER = 200 };

size_t pf_archive_find(const pf_archive *archive, const char *name) {
    for (size_t member = archive->count; member-- > 0;)
        if (strcmp(archive->name(archive, member), name) == 0)
            return member;
    return archive->count;
}

static void append_description(const pf_archive *archive, size_t member, pinfeed_error *error) {
    pf_stored array;
    pinfeed_error problem;
    pinfeed_status status = archive->describe(archive, member, &array, &problem);
    if (status == PINFEED_OK)
        pf_error_append(error, " %s %.60s", pinfeed_dtype_name(array.dtype),
                        pf_shape_text(array.shape, array.ndim).text);
    else if (status == PINFEED_ERROR_UNSUPPORTED)
        pf_error_append(error, " (not usable)");
}

/* Ends the message in `error` with the remedy, and as many members as fit. */
static pinfeed_status offer_members(const pf_archive *archive, pinfeed_error *error) {
    pf_error_append(error, "; choose with [FIELD=]PATH:MEMBER from: ");
    size_t member = 0;
    for (; member < archive->count &&
           strlen(error->message) + ROOM_FOR_ONE_MEMBER < sizeof error->message;
         member++) {
        pf_error_append(error, "%s%.90s", member ? ", " : "", archive->name(archive, member));
        if (archive->count <= MOST_DESCRIBED)
            append_description(archive, member, error);
    }
    if (member < archive->count)
        pf_error_append(error, " and %zu more", archive->count - member);
    return error->status;
}

static pinfeed_status check_member(const pf_archive *archive, size_t member, const char *field,
                                   int64_t *length, pinfeed_error *error) {
    const char *path = archive->input->path, *name = archive->name(archive, member);
    pf_stored array;
    pinfeed_status status = archive->describe(archive, member, &array, error);
    if (status != PINFEED_OK)
        return status == PINFEED_ERROR_UNSUPPORTED ? offer_members(archive, error) : status;
    if (array.ndim == 0) {
        pf_error_set(error, PINFEED_ERROR_DATA,
                     "%s:%.200s is a scalar, with no axis that counts the samples", path, name);
        return offer_members(archive, error);
    }
    if (!field[0] || strcmp(field, "index") == 0) {
        pf_error_set(error, PINFEED_ERROR_DATA,
                     "%s has a member named '%s', which is reserved, so it needs another FIELD",
                     path, name);
        return offer_members(archive, error);
    }
    *length = array.shape[0];
    return PINFEED_OK;
}

static pinfeed_status open_one(const pf_archive *archive, size_t member, pinfeed_source **out,
                               pinfeed_error *error) {
    const pf_input *input = archive->input;
    const char *field = input->field ? input->field : archive->name(archive, member);
    int64_t length;
    PF_TRY(check_member(archive, member, field, &length, error));
    return archive->open(archive, member, field, out, error);
}

/* Before anything is inflated. */
static pinfeed_status check_all(const pf_archive *archive, pinfeed_error *error) {
    const pf_input *input = archive->input;
    if (input->field) {
        pf_error_set(error, PINFEED_ERROR_DATA, "%s has %zu members, and '%s=' can name only one",
                     input->path, archive->count, input->field);
        return offer_members(archive, error);
    }
    if (archive->count > MOST_FIELDS) {
        pf_error_set(error, PINFEED_ERROR_DATA, "%s has %zu members, past the limit of %d fields",
                     input->path, archive->count, MOST_FIELDS);
        return offer_members(archive, error);
    }
    int64_t first_length = 0, length = 0;
    for (size_t member = 0; member < archive->count; member++) {
        PF_TRY(check_member(archive, member, archive->name(archive, member), &length, error));
        if (member == 0)
            first_length = length;
        if (length != first_length) {
            pf_error_set(error, PINFEED_ERROR_DATA,
                         "the members of %s have unequal lengths, so they cannot all be fields",
                         input->path);
            return offer_members(archive, error);
        }
    }
    return PINFEED_OK;
}

static pinfeed_status open_all(const pf_archive *archive, pinfeed_source **out,
                               pinfeed_error *error) {
    PF_TRY(check_all(archive, error));
    pinfeed_source **sources = calloc(archive->count, sizeof *sources);
    if (!sources)
        return PF_NO_MEMORY(error);
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; i < archive->count && status == PINFEED_OK; i++)
        status = archive->open(archive, i, archive->name(archive, i), &sources[i], error);
    if (status == PINFEED_OK) {
        status = pinfeed_source_join(sources, archive->count, out, error);
        if (status != PINFEED_OK)
            pf_error_prefix(error, "%s", archive->input->path);
    }
    pf_release_sources(sources, archive->count);
    return status;
}

pinfeed_status pf_archive_open(const pf_archive *archive, pinfeed_source **out,
                               pinfeed_error *error) {
    const pf_input *input = archive->input;
    if (archive->count == 0)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "%s is empty: it has no arrays; write it again",
                       input->path);
    if (!input->member)
        return archive->count == 1 ? open_one(archive, 0, out, error)
                                   : open_all(archive, out, error);
    size_t member = pf_archive_find(archive, input->member);
    if (member < archive->count)
        return open_one(archive, member, out, error);
    pf_error_set(error, PINFEED_ERROR_DATA, "%s has no member '%.200s'", input->path,
                 input->member);
    return offer_members(archive, error);
}
