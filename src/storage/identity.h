/* What all the names of one local file or folder have in common. */
#ifndef PF_STORAGE_IDENTITY_H
#define PF_STORAGE_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct pf_identity {
    uint64_t device;
    uint64_t inode;
} pf_identity;

/* Zero for a path that leads to nothing local, such as a URL. */
static inline pf_identity pf_identity_of(const char *path) {
    struct stat facts;
    return stat(path, &facts) ? (pf_identity){0} : (pf_identity){facts.st_dev, facts.st_ino};
}

static inline bool pf_same_identity(pf_identity a, pf_identity b) {
    return a.inode && a.inode == b.inode && a.device == b.device;
}

#endif
