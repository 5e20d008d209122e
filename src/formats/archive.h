/* Choosing among the named arrays of an archive. */
#ifndef PF_FORMATS_ARCHIVE_H
#define PF_FORMATS_ARCHIVE_H

#include "formats/array.h"

typedef struct pf_archive pf_archive;

/* A format embeds this as its first member. Errors from its functions name the file. */
struct pf_archive {
    const pf_input *input;
    pf_open_context *context;
    size_t count;
    const char *(*name)(const pf_archive *archive, size_t member);
    /* Fills in the dtype and shape, at a small cost. PINFEED_ERROR_UNSUPPORTED stands for a member
     * that is not a numeric array. */
    pinfeed_status (*describe)(const pf_archive *archive, size_t member, pf_stored *array,
                               pinfeed_error *error);
    pinfeed_status (*open)(const pf_archive *archive, size_t member, const char *field,
                           pinfeed_source **out, pinfeed_error *error);
};

/* The last member of that name, or `count`. */
size_t pf_archive_find(const pf_archive *archive, const char *name);

/* Opens the input's member, or else every member as a field of its name. */
pinfeed_status pf_archive_open(const pf_archive *archive, pinfeed_source **out,
                               pinfeed_error *error);

#endif
