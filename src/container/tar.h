/* The members of a tar file: V7, ustar, GNU or pax. */
#ifndef PF_CONTAINER_TAR_H
#define PF_CONTAINER_TAR_H

#include "storage/file.h"

typedef enum pf_tar_kind {
    PF_TAR_FILE,
    PF_TAR_FOLDER,
    PF_TAR_HARD_LINK,
    PF_TAR_NO_CONTENT /* a symbolic link, a device, or a sparse file: its bytes are not here */
} pf_tar_kind;

typedef struct pf_tar_member {
    pf_tar_kind kind;
    const char *name;
    const char *target; /* of a link */
    uint64_t offset;    /* the content lies within the file */
    uint64_t size;
} pf_tar_member;

bool pf_is_tar(const uint8_t *head, size_t size);
/* A tar without members is only its end mark, so it is told by its name as well. */
bool pf_is_empty_tar(const char *path, const uint8_t *head, size_t size);

/* Visits every member, which lasts for the call. A tar that stops after a whole member is no
 * error, but has no end mark. */
typedef pinfeed_status pf_tar_visitor(void *user, const pf_tar_member *member);
pinfeed_status pf_tar_walk(pf_file *file, pf_tar_visitor *visit, void *user, bool *has_end_mark,
                           pinfeed_error *error);

#endif
