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

/* Where the next header lies, if this block looks like a plain file's. Else 0. */
enum { PF_TAR_BLOCK = 512 };
uint64_t pf_tar_guess_next(const uint8_t block[PF_TAR_BLOCK], uint64_t position);

typedef struct pf_tar_walker pf_tar_walker;
struct pf_tar_walker {
    pf_file *file;
    /* The range lies within the file. */
    pinfeed_status (*read)(pf_tar_walker *self, uint64_t offset, void *bytes, size_t size,
                           pinfeed_error *error);
    /* The member lasts for the call. */
    pinfeed_status (*visit)(pf_tar_walker *self, const pf_tar_member *member, pinfeed_error *error);
    bool has_end_mark; /* a tar that stops after a whole member is no error, but has none */
};

/* Visits every member from `start` on, which is 0 or the end of a member's last block. */
pinfeed_status pf_tar_walk(pf_tar_walker *walker, uint64_t start, pinfeed_error *error);

#endif
