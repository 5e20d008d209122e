#include "base/error.h"
#include "source/combine.h"

#include <pinfeed/overwrite.h>

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(const char *path, struct stat *facts) {
    return stat(path, facts) == 0 && S_ISREG(facts->st_mode);
}

pinfeed_status pinfeed_check_file_kind(const char *path, const char *signature, const char *kind,
                                       pinfeed_error *error) {
    if (!path || !signature || !kind)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the path, signature or kind is NULL");
    struct stat facts;
    if (!is_file(path, &facts) || facts.st_size == 0)
        return PINFEED_OK;
    char start[256];
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, start, strnlen(signature, sizeof start));
    int code = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (size < 0)
        return PF_FAIL_ERRNO(error, PINFEED_ERROR_IO, code,
                             "will not overwrite %s, since what it holds cannot be read", path);
    if (memcmp(start, signature, (size_t)size) != 0)
        return PF_FAIL(error, PINFEED_ERROR_IO,
                       "will not overwrite %s: it is not %s, and may be an input; give another "
                       "name, or remove the file first",
                       path, kind);
    return PINFEED_OK;
}

static bool has_origin(const pinfeed_source *source, const void *identity) {
    const pf_identity *origins = source->origins.data;
    for (size_t i = 0; i < source->origins.size / sizeof *origins; i++)
        if (pf_same_identity(origins[i], *(const pf_identity *)identity))
            return true;
    return false;
}

static bool reads_file(const pinfeed_source *source, const void *identity) {
    return has_origin(source, identity) ||
           pf_source_reads_file(source, *(const pf_identity *)identity);
}

/* Leaves that folder in `path`, which is absolute. */
static bool find_input_folder(const pinfeed_source *source, char *path) {
    for (char *slash; (slash = strrchr(path, '/')) && slash[1];) {
        slash[slash == path] = '\0';
        pf_identity folder = pf_identity_of(path);
        if (pf_source_has_part(source, has_origin, &folder))
            return true;
    }
    return false;
}

pinfeed_status pinfeed_check_not_input(const char *path, const pinfeed_source *source,
                                       pinfeed_error *error) {
    if (!path || !source)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "the path or the source is NULL");
    struct stat facts;
    if (!is_file(path, &facts))
        return PINFEED_OK;
    char folder[PATH_MAX];
    if (facts.st_size && realpath(path, folder) && find_input_folder(source, folder))
        return PF_FAIL(error, PINFEED_ERROR_IO,
                       "will not overwrite %s: it lies in the input %s; give a name outside that "
                       "folder",
                       path, folder);
    if (pf_source_has_part(source, reads_file, &(pf_identity){facts.st_dev, facts.st_ino}))
        return PF_FAIL(error, PINFEED_ERROR_IO,
                       "will not overwrite %s: it is an input; give another name", path);
    return PINFEED_OK;
}
