#include "storage/file.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/util.h"
#include "storage/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 4096, NEIGHBOUR_GAP = 4096 };
/* Saved state depends on these. */
enum { HASH_WHOLE_UP_TO = 1 << 20, HASH_PIECES = 32, HASH_PIECE = 4096 };

typedef enum storage {
    STORAGE_READ,
    STORAGE_MAPPED,
    STORAGE_OWNED,
    STORAGE_BORROWED,
    STORAGE_SLICE
} storage;

struct pf_file {
    atomic_size_t references;
    storage storage;
    int descriptor; /* or -1 */
    const uint8_t *data;
    uint64_t size;
    pf_mapping mapping;
    pf_file *whole; /* of a slice */
    uint64_t start;
    char *absolute_path; /* to open it again, wherever the program has moved */
    dev_t device;
    ino_t inode;
    struct timespec modified;
    char path[];
};

/* The limit is the process's, so the count is too. */
static atomic_size_t descriptors;

static bool take_one(atomic_size_t *count, size_t limit) {
    if (atomic_fetch_add(count, 1) < limit)
        return true;
    atomic_fetch_sub(count, 1);
    return false;
}

static size_t descriptor_allowance(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) ? 0 : PF_MIN(limit.rlim_cur / 4, MOST_DESCRIPTORS);
}

static pf_file *new_file(const char *path, storage kind, const void *data, uint64_t size) {
    size_t length = strlen(path) + 1;
    pf_file *file = calloc(1, sizeof *file + length);
    if (!file)
        return NULL;
    atomic_init(&file->references, 1);
    file->storage = kind;
    file->descriptor = -1;
    file->data = data;
    file->size = size;
    memcpy(file->path, path, length);
    return file;
}

static pinfeed_status cannot_open(const char *path, int code, pinfeed_error *error) {
    pf_error_set_errno(error, pf_io_status(code), code, "cannot open %s", path);
    pf_error_append(error, code == EMFILE   ? "; raise the limit with ulimit -n"
                           : code == EACCES ? "; check its permissions"
                                            : "; check the path");
    return pf_io_status(code);
}

/* O_NONBLOCK, because opening a FIFO would wait for a writer. */
static int open_descriptor(const char *path, struct stat *facts) {
    int descriptor;
    do
        descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    while (descriptor < 0 && errno == EINTR);
    if (descriptor >= 0 && fstat(descriptor, facts) != 0) {
        int code = errno;
        close(descriptor);
        errno = code;
        return -1;
    }
    return descriptor;
}

static bool try_to_map(pf_file *file, int descriptor) {
    if (file->size == 0) {
        file->storage = STORAGE_BORROWED;
        file->data = (const uint8_t *)"";
        return true;
    }
    if (!pf_mapping_open(&file->mapping, descriptor, file->size))
        return false;
    file->storage = STORAGE_MAPPED;
    file->data = file->mapping.data;
    return true;
}

static pinfeed_status not_regular(const char *path, mode_t mode, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_IO,
                   "%s is %s, not a regular file; samples are read in any order, so save the data "
                   "to a file",
                   path,
                   S_ISDIR(mode)    ? "a folder"
                   : S_ISFIFO(mode) ? "a pipe"
                   : S_ISSOCK(mode) ? "a socket"
                                    : "a device");
}

pinfeed_status pf_file_open(const char *path, pinfeed_io io, pf_file **out, pinfeed_error *error) {
    *out = NULL;
    /* Look first: merely opening a device can have effects. */
    struct stat facts;
    if (stat(path, &facts) != 0)
        return cannot_open(path, errno, error);
    if (!S_ISREG(facts.st_mode))
        return not_regular(path, facts.st_mode, error);
    int descriptor = open_descriptor(path, &facts);
    if (descriptor < 0)
        return cannot_open(path, errno, error);

    pinfeed_status status = PINFEED_OK;
    pf_file *file = new_file(path, STORAGE_READ, NULL, (uint64_t)facts.st_size);
    if (!file) {
        status = PF_NO_MEMORY(error);
    } else if (!S_ISREG(facts.st_mode)) {
        status = not_regular(path, facts.st_mode, error);
    } else if (io == PINFEED_IO_READ || !try_to_map(file, descriptor)) {
        file->device = facts.st_dev;
        file->inode = facts.st_ino;
        file->modified = facts.st_mtim;
        if (take_one(&descriptors, descriptor_allowance()))
            file->descriptor = descriptor;
        else if (!(file->absolute_path = realpath(path, NULL)))
            status = cannot_open(path, errno, error);
    }
    if (!file || file->descriptor < 0)
        close(descriptor);
    if (status == PINFEED_OK)
        *out = file;
    else
        pf_file_release(file);
    return status;
}

pinfeed_status pf_file_from_memory(const char *name, void *bytes, size_t size, pf_file **out,
                                   pinfeed_error *error) {
    *out = bytes ? new_file(name, STORAGE_OWNED, bytes, size)
                 : new_file(name, STORAGE_BORROWED, "", 0);
    if (*out)
        return PINFEED_OK;
    free(bytes);
    return PF_NO_MEMORY(error);
}

pinfeed_status pf_file_borrow(const char *name, const void *bytes, size_t size, pf_file **out,
                              pinfeed_error *error) {
    *out = new_file(name, STORAGE_BORROWED, bytes ? bytes : "", size);
    return *out ? PINFEED_OK : PF_NO_MEMORY(error);
}

pinfeed_status pf_file_slice(pf_file *file, uint64_t offset, uint64_t size, const char *name,
                             pf_file **out, pinfeed_error *error) {
    *out = NULL;
    PF_TRY(pf_file_check_range(file, offset, size, error));
    if (!(*out = new_file(name, STORAGE_SLICE, file->data ? file->data + offset : NULL, size)))
        return PF_NO_MEMORY(error);
    (*out)->whole = pf_file_retain(file);
    (*out)->start = offset;
    return PINFEED_OK;
}

pf_file *pf_file_retain(pf_file *file) {
    if (file)
        atomic_fetch_add(&file->references, 1);
    return file;
}

void pf_file_release(pf_file *file) {
    if (!file || atomic_fetch_sub(&file->references, 1) != 1)
        return;
    if (file->storage == STORAGE_MAPPED) {
        pf_mapping_close(&file->mapping);
    } else if (file->storage == STORAGE_OWNED) {
        free((void *)file->data);
    } else if (file->descriptor >= 0) {
        close(file->descriptor);
        atomic_fetch_sub(&descriptors, 1);
    }
    pf_file_release(file->whole);
    free(file->absolute_path);
    free(file);
}

const char *pf_file_path(const pf_file *file) {
    return file->path;
}

uint64_t pf_file_size(const pf_file *file) {
    return file->size;
}

const uint8_t *pf_file_data(const pf_file *file) {
    return file->data;
}

uint64_t pf_file_held_bytes(const pf_file *file) {
    return file->storage == STORAGE_OWNED || (file->whole && pf_file_held_bytes(file->whole))
               ? file->size
               : 0;
}

static pinfeed_status borrow_descriptor(const pf_file *file, int *out, pinfeed_error *error) {
    *out = file->descriptor;
    if (*out >= 0)
        return PINFEED_OK;
    struct stat facts;
    *out = open_descriptor(file->absolute_path, &facts);
    if (*out < 0)
        return cannot_open(file->path, errno, error);
    if (facts.st_dev == file->device && facts.st_ino == file->inode &&
        (uint64_t)facts.st_size == file->size && facts.st_mtim.tv_sec == file->modified.tv_sec &&
        facts.st_mtim.tv_nsec == file->modified.tv_nsec)
        return PINFEED_OK;
    close(*out);
    return PF_FAIL(error, PINFEED_ERROR_IO,
                   "%s was %s while in use; leave files unchanged during a run", file->path,
                   (uint64_t)facts.st_size < file->size ? "truncated or replaced"
                                                        : "changed or replaced");
}

static void return_descriptor(const pf_file *file, int descriptor) {
    if (descriptor != file->descriptor)
        close(descriptor);
}

pinfeed_status pf_file_check_range(const pf_file *file, uint64_t offset, uint64_t size,
                                   pinfeed_error *error) {
    if (offset <= file->size && size <= file->size - offset)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is truncated: it has %" PRIu64 " bytes, but should hold %" PRIu64
                   " from byte %" PRIu64 " on; copy or write it again",
                   file->path, file->size, size, offset);
}

pinfeed_status pf_file_check_whole(const pf_file *file, pinfeed_error *error) {
    while (file->whole)
        file = file->whole;
    if (file->storage != STORAGE_MAPPED || pf_mapping_is_whole(&file->mapping))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_IO,
                   "%s was truncated or changed while in use; leave files unchanged during a run",
                   file->path);
}

pinfeed_status pf_file_read(pf_file *file, uint64_t offset, void *bytes, size_t size,
                            pinfeed_error *error) {
    PF_TRY(pf_file_check_range(file, offset, size, error));
    if (size == 0)
        return PINFEED_OK;
    if (file->data) {
        memcpy(bytes, file->data + offset, size);
        return PINFEED_OK;
    }
    if (file->whole)
        return pf_file_read(file->whole, file->start + offset, bytes, size, error);
    int descriptor;
    PF_TRY(borrow_descriptor(file, &descriptor, error));
    pinfeed_status status = PINFEED_OK;
    for (size_t done = 0; done < size && status == PINFEED_OK;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            status = PF_FAIL(error, PINFEED_ERROR_IO,
                             "%s was truncated while in use; leave files unchanged during a run",
                             file->path);
        else if (errno != EINTR)
            status = PF_FAIL_ERRNO(error, pf_io_status(errno), errno,
                                   "cannot read %s at byte %" PRIu64, file->path, offset + done);
    }
    return_descriptor(file, descriptor);
    return status;
}

pinfeed_status pf_file_view(pf_file *file, uint64_t offset, size_t size, const uint8_t **bytes,
                            void **copy, pinfeed_error *error) {
    *bytes = NULL;
    *copy = NULL;
    PF_TRY(pf_file_check_range(file, offset, size, error));
    if (file->data) {
        *bytes = file->data + offset;
        return PINFEED_OK;
    }
    void *room = malloc(PF_MAX(size, 1));
    if (!room)
        return PF_NO_MEMORY(error);
    pinfeed_status status = pf_file_read(file, offset, room, size, error);
    if (status == PINFEED_OK)
        *bytes = *copy = room;
    else
        free(room);
    return status;
}

void pf_file_fault_in(const pf_file *file, uint64_t offset, size_t size) {
    if (file->data && pf_file_check_range(file, offset, size, NULL) == PINFEED_OK)
        pf_fault_in(file->data + offset, size);
}

pf_hint_use pf_file_hint_use(const pf_file *file) {
    if (file->whole)
        return pf_file_hint_use(file->whole);
    return file->storage <= STORAGE_MAPPED ? PF_HINTS_WHEN_COLD : PF_HINTS_NEVER;
}

uint64_t pf_disk_reads(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) ? 0 : (uint64_t)(usage.ru_inblock + usage.ru_majflt);
}

void pf_file_hint(pf_file *file, uint64_t offset, size_t size) {
    if (offset >= file->size || size == 0)
        return;
    uint64_t end = offset + PF_MIN(size, file->size - offset);
    int descriptor;
    if (file->whole) {
        pf_file_hint(file->whole, file->start + offset, end - offset);
    } else if (file->storage == STORAGE_MAPPED) {
        pf_mapping_read_ahead(&file->mapping, offset, end);
    } else if (file->storage == STORAGE_READ &&
               borrow_descriptor(file, &descriptor, NULL) == PINFEED_OK) {
        for (; offset < end; offset += PF_AHEAD_STEP)
            posix_fadvise(descriptor, (off_t)offset, (off_t)PF_MIN(end - offset, PF_AHEAD_STEP),
                          POSIX_FADV_WILLNEED);
        return_descriptor(file, descriptor);
    }
}

void pf_hints_add(pf_hints *ahead, uint64_t offset, uint64_t size) {
    if (ahead->end > ahead->start && offset <= ahead->end + NEIGHBOUR_GAP &&
        offset + size + NEIGHBOUR_GAP >= ahead->start) {
        ahead->start = PF_MIN(ahead->start, offset);
        ahead->end = PF_MAX(ahead->end, offset + size);
        return;
    }
    pf_hints_flush(ahead);
    ahead->start = offset;
    ahead->end = offset + size;
}

void pf_hints_flush(pf_hints *ahead) {
    pf_file_hint(ahead->file, ahead->start, ahead->end - ahead->start);
    ahead->start = ahead->end = 0;
}

pinfeed_status pf_file_fingerprint(pf_file *file, uint64_t offset, uint64_t size, uint64_t *hash,
                                   pinfeed_error *error) {
    PF_TRY(pf_file_check_range(file, offset, size, error));
    *hash = pf_derive(*hash, size);
    bool whole = size <= HASH_WHOLE_UP_TO;
    uint64_t pieces = whole ? pf_divide_up(size, HASH_PIECE) : HASH_PIECES;
    for (uint64_t i = 0; i < pieces; i++) {
        uint64_t at = whole ? i * HASH_PIECE
                            : (uint64_t)((__uint128_t)(size - HASH_PIECE) * i / (HASH_PIECES - 1));
        uint8_t piece[HASH_PIECE];
        size_t length = PF_MIN(size - at, sizeof piece);
        PF_TRY(pf_file_read(file, offset + at, piece, length, error));
        *hash = pf_hash_bytes(*hash, piece, length);
    }
    return PINFEED_OK;
}
