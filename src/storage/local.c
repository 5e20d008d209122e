/* Local files, mapped or read. Its session is the working folder, as it was at the start.
 *
 * A mapped file keeps no descriptor. A bounded number of the files that are read keep theirs; the
 * rest are opened for each read, and refused if they are no longer the same file. A brief file's
 * handle is its descriptor, so that loading a sample allocates nothing. */
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/util.h"
#include "storage/mapping.h"

#include <pinfeed/storage.h>

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 4096 };

typedef struct local_file {
    pf_mapping mapping;
    int descriptor;      /* or -1 */
    char *absolute_path; /* to open it again, wherever the program has moved */
    struct stat facts;
} local_file;

/* The limit is the process's, so the count is too. */
static atomic_size_t descriptors;

static bool leads_nowhere(int code) {
    return code == ENOENT || code == ENOTDIR || code == ENAMETOOLONG;
}

/* A sample that cannot be reached is bad data. For a folder, that would hide what it holds. */
static pinfeed_status fail(int code, bool is_sample, pinfeed_error *error) {
    bool absent = leads_nowhere(code) || (is_sample && (code == EACCES || code == ELOOP));
    pinfeed_status status = absent ? PINFEED_ERROR_DATA : pf_io_status(code);
    return PF_FAIL(error, status, "%s%s", strerror(code),
                   code == EMFILE   ? "; raise the limit with ulimit -n"
                   : code == EACCES ? "; check its permissions"
                   : absent         ? "; check the path"
                                    : "");
}

static pinfeed_status local_connect(void *user, const pinfeed_settings *settings, void **session,
                                    pinfeed_error *error) {
    (void)user, (void)settings;
    char here[PATH_MAX + 1] = "";
    if (getcwd(here, PATH_MAX))
        memcpy(here + strlen(here), "/", 2);
    *session = strdup(*here == '/' ? here : "");
    return *session ? PINFEED_OK : PF_NO_MEMORY(error);
}

static pinfeed_path_info describe(const struct stat *facts) {
    return (pinfeed_path_info){.kind = S_ISREG(facts->st_mode)   ? PINFEED_PATH_FILE
                                       : S_ISDIR(facts->st_mode) ? PINFEED_PATH_FOLDER
                                                                 : PINFEED_PATH_OTHER,
                               .identity = {facts->st_dev, facts->st_ino}};
}

static pinfeed_status local_stat(void *session, const char *path, pinfeed_path_info *info,
                                 pinfeed_error *error) {
    (void)session;
    struct stat facts;
    if (stat(path, &facts) != 0)
        return fail(errno, false, error);
    *info = describe(&facts);
    return PINFEED_OK;
}

static pinfeed_status visit_entries(DIR *stream, pinfeed_visit_entry *visit, void *listing,
                                    pinfeed_error *error) {
    for (const struct dirent *entry; (errno = 0, entry = readdir(stream));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        pinfeed_path_info info = {.kind = PINFEED_PATH_FILE};
        struct stat facts = {0};
        if (entry->d_type != DT_REG) {
            if (fstatat(dirfd(stream), entry->d_name, &facts, 0) != 0 && !leads_nowhere(errno) &&
                errno != ELOOP && errno != EACCES)
                break;
            info = describe(&facts);
        }
        PF_TRY(visit(listing, entry->d_name, &info, error));
    }
    return errno ? fail(errno, false, error) : PINFEED_OK;
}

static pinfeed_status local_list(void *session, const char *folder, pinfeed_visit_entry *visit,
                                 void *listing, pinfeed_error *error) {
    (void)session;
    DIR *stream = opendir(*folder ? folder : ".");
    if (!stream)
        return fail(errno, false, error);
    pinfeed_status status = visit_entries(stream, visit, listing, error);
    closedir(stream);
    return status;
}

static pinfeed_status check_regular(mode_t mode, pinfeed_error *error) {
    if (S_ISREG(mode))
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "it is %s, not a regular file; samples are read in any order, so save the data "
                   "to a file",
                   S_ISDIR(mode)    ? "a folder"
                   : S_ISFIFO(mode) ? "a pipe"
                   : S_ISSOCK(mode) ? "a socket"
                                    : "a device");
}

/* O_NONBLOCK, because opening a FIFO would wait for a writer. */
static pinfeed_status open_regular(const char *path, bool is_sample, int *descriptor,
                                   struct stat *facts, pinfeed_error *error) {
    do
        *descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    while (*descriptor < 0 && errno == EINTR);
    if (*descriptor < 0)
        return fail(errno, is_sample, error);
    pinfeed_status status = fstat(*descriptor, facts) != 0 ? fail(errno, is_sample, error)
                                                           : check_regular(facts->st_mode, error);
    if (status != PINFEED_OK)
        close(*descriptor);
    return status;
}

/* Samples are opened long after the inputs, and a relative path must outlive a chdir(). */
static pinfeed_status open_sample(const pinfeed_stored_file *file, int *descriptor,
                                  struct stat *facts, pinfeed_error *error) {
    const char *start = *file->path == '/' ? "" : file->session;
    char path[PATH_MAX];
    if (strlen(start) + strlen(file->path) >= sizeof path)
        return fail(ENAMETOOLONG, true, error);
    stpcpy(stpcpy(path, start), file->path);
    return open_regular(path, true, descriptor, facts, error);
}

/* A write in the clock tick of the last one would leave the times as they are, so a file has no
 * version until that tick is over. Some file systems tick in whole seconds, or in two. */
static uint64_t version_of(const struct stat *facts) {
    struct timespec now, changed = facts->st_ctim;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    if (changed.tv_nsec ? now.tv_sec < changed.tv_sec ||
                              (now.tv_sec == changed.tv_sec && now.tv_nsec <= changed.tv_nsec)
                        : now.tv_sec <= changed.tv_sec + 2)
        return 0;
    const int64_t parts[] = {(int64_t)facts->st_dev, (int64_t)facts->st_ino, facts->st_size,
                             facts->st_mtim.tv_sec,  facts->st_mtim.tv_nsec, changed.tv_sec,
                             changed.tv_nsec};
    return pf_hash_bytes(0, parts, sizeof parts) | 1;
}

static size_t descriptor_allowance(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) ? 0 : PF_MIN(limit.rlim_cur / 4, MOST_DESCRIPTORS);
}

static pinfeed_status open_to_keep(pinfeed_stored_file *file, local_file *own,
                                   pinfeed_error *error) {
    /* Look first: merely opening a device can have effects. */
    if (stat(file->path, &own->facts) != 0)
        return fail(errno, false, error);
    PF_TRY(check_regular(own->facts.st_mode, error));
    int descriptor;
    PF_TRY(open_regular(file->path, false, &descriptor, &own->facts, error));
    file->size = (uint64_t)own->facts.st_size;
    file->version = version_of(&own->facts);
    own->descriptor = -1;
    pinfeed_status status = PINFEED_OK;
    bool maps =
        file->io == PINFEED_IO_AUTO ? pf_mapping_pays(file->size) : file->io != PINFEED_IO_READ;
    if (maps && file->size && pf_mapping_open(&own->mapping, descriptor, file->size))
        file->data = own->mapping.data;
    else if (pf_take_one(&descriptors, descriptor_allowance()))
        own->descriptor = descriptor;
    else if (!(own->absolute_path = realpath(file->path, NULL)))
        status = fail(errno, false, error);
    if (own->descriptor < 0)
        close(descriptor);
    return status;
}

static pinfeed_status local_open(pinfeed_stored_file *file, pinfeed_error *error) {
    if (file->brief) {
        int descriptor = -1;
        struct stat facts = {0};
        PF_TRY(open_sample(file, &descriptor, &facts, error));
        file->size = (uint64_t)facts.st_size;
        file->version = version_of(&facts);
        file->handle = (void *)(intptr_t)descriptor; /* NOLINT(performance-no-int-to-ptr) */
        return PINFEED_OK;
    }
    if (!(file->handle = calloc(1, sizeof(local_file))))
        return PF_NO_MEMORY(error);
    pinfeed_status status = open_to_keep(file, file->handle, error);
    if (status != PINFEED_OK)
        free(file->handle);
    return status;
}

/* -1 if it has none. */
static int kept_descriptor(const pinfeed_stored_file *file) {
    return file->brief ? (int)(intptr_t)file->handle : ((local_file *)file->handle)->descriptor;
}

static void local_close(pinfeed_stored_file *file) {
    if (kept_descriptor(file) >= 0)
        close(kept_descriptor(file));
    if (file->brief)
        return;
    local_file *own = file->handle;
    if (file->data)
        pf_mapping_close(&own->mapping);
    if (own->descriptor >= 0)
        atomic_fetch_sub(&descriptors, 1);
    free(own->absolute_path);
    free(own);
}

static pinfeed_status changed(const char *how, pinfeed_error *error) {
    return PF_FAIL(error, PINFEED_ERROR_IO,
                   "the file was %s while in use; leave files unchanged during a run", how);
}

/* Close the descriptor unless it is the kept one. */
static pinfeed_status borrow_descriptor(const pinfeed_stored_file *file, int *out,
                                        pinfeed_error *error) {
    if ((*out = kept_descriptor(file)) >= 0)
        return PINFEED_OK;
    const local_file *own = file->handle;
    struct stat now, then = own->facts;
    PF_TRY(open_regular(own->absolute_path, false, out, &now, error));
    if (now.st_dev == then.st_dev && now.st_ino == then.st_ino && now.st_size == then.st_size &&
        now.st_mtim.tv_sec == then.st_mtim.tv_sec && now.st_mtim.tv_nsec == then.st_mtim.tv_nsec)
        return PINFEED_OK;
    close(*out);
    return changed(now.st_size < then.st_size ? "truncated or replaced" : "changed or replaced",
                   error);
}

static pinfeed_status local_read(const pinfeed_stored_file *file, uint64_t offset, void *bytes,
                                 size_t size, pinfeed_error *error) {
    int descriptor;
    PF_TRY(borrow_descriptor(file, &descriptor, error));
    pinfeed_status status = PINFEED_OK;
    for (size_t done = 0; done < size && status == PINFEED_OK;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            status = changed("truncated", error);
        else if (errno != EINTR)
            status = fail(errno, false, error);
    }
    if (descriptor != kept_descriptor(file))
        close(descriptor);
    return status;
}

static void local_hint(const pinfeed_stored_file *file, uint64_t offset, uint64_t size) {
    if (file->data) {
        pf_mapping_read_ahead(&((local_file *)file->handle)->mapping, offset, offset + size);
        return;
    }
    int descriptor;
    struct stat facts = {.st_size = (off_t)file->size};
    if ((file->brief ? open_sample(file, &descriptor, &facts, NULL)
                     : borrow_descriptor(file, &descriptor, NULL)) != PINFEED_OK)
        return;
    for (uint64_t end = PF_MIN(offset + size, (uint64_t)facts.st_size); offset < end;
         offset += PF_AHEAD_STEP)
        posix_fadvise(descriptor, (off_t)offset, (off_t)PF_MIN(end - offset, PF_AHEAD_STEP),
                      POSIX_FADV_WILLNEED);
    if (file->brief || descriptor != kept_descriptor(file))
        close(descriptor);
}

static bool local_is_whole(const pinfeed_stored_file *file) {
    return pf_mapping_is_whole(&((const local_file *)file->handle)->mapping);
}

const pinfeed_storage pf_local_storage = {.connect = local_connect,
                                          .disconnect = free,
                                          .stat = local_stat,
                                          .list = local_list,
                                          .open = local_open,
                                          .close = local_close,
                                          .read = local_read,
                                          .hint = local_hint,
                                          .is_whole = local_is_whole};
