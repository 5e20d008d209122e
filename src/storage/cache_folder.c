/* All files lie in one private folder for each user, inside the one that was asked for. Only files
 * whose names have the form of an entry are ever counted or deleted.
 *
 * The file "ledger" holds the bytes in use, and its first bytes carry the locks. Bytes are entered
 * before they are written, so a killed process can only leave the count too high. A count that
 * passes the limit is taken afresh from the files. */
#include "storage/cache_folder.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/sized.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/util.h"

#include <pinfeed/cache.h>

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A writer shares WRITING while it writes, so that a recount sees all that has been entered. */
enum { COUNTING, WRITING, FIRST_KEY_LOCK };
enum { BLOCK = 4096, KEY_DIGITS = 32, NAME_ROOM = KEY_DIGITS + 3 };
/* A stopped process may hold a lock for ever. */
#define LOCK_PATIENCE (2 * PF_SECOND)
/* After a failure, writing rests for this long, plus ten times what the attempt took. */
#define REST (2 * PF_SECOND)
/* An entry's time of use is this exact. It spares a write for each read. */
#define USE_GRAIN PF_SECOND

struct pf_cache_folder {
    uint64_t limit;                  /* UINT64_MAX: by the disk */
    uint64_t created;                /* on the files' clock */
    _Atomic uint64_t rests_until[2]; /* for blobs, and for data */
    char path[];
};

typedef struct entry {
    uint64_t used;
    uint64_t bytes;
    char name[NAME_ROOM];
} entry;

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * PF_SECOND + (uint64_t)time.tv_nsec;
}

pinfeed_status pf_cache_folder_create(const pinfeed_settings *settings, pf_cache_folder **out,
                                      pinfeed_error *error) {
    *out = NULL;
    const char *base = pinfeed_settings_text(settings, "cache_dir"), *below = "";
    if ((!base || !*base) && !(base = pf_variable("PINFEED_CACHE_DIR"))) {
        base = pf_variable("XDG_CACHE_HOME");
        bool has_xdg = base && *base == '/'; /* its specification ignores a relative path */
        base = has_xdg ? base : pf_variable("HOME");
        below = has_xdg ? "/pinfeed" : "/.cache/pinfeed";
    }
    char here[PATH_MAX] = "";
    if (base && *base == '~' && (!base[1] || base[1] == '/')) { /* no shell has expanded it */
        below = base + 1;
        base = pf_variable("HOME");
    }
    if (!base || (*base != '/' && !getcwd(here, sizeof here)))
        return PINFEED_OK;
    size_t room = strlen(here) + strlen(base) + strlen(below) + 64;
    pf_cache_folder *self = *out = calloc(1, sizeof *self + room);
    if (!self)
        return PF_NO_MEMORY(error);
    snprintf(self->path, room, "%s%s%s%s/pinfeed-%u", here, *here ? "/" : "", base, below,
             (unsigned)geteuid());
    self->limit = pinfeed_settings_given(settings, "cache_size")
                      ? pinfeed_settings_whole(settings, "cache_size")
                      : UINT64_MAX;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    self->created = nanoseconds(now);
    return PINFEED_OK;
}

void pf_cache_folder_destroy(pf_cache_folder *folder) {
    free(folder);
}

/* Opening. */

/* Another user could forge an entry, checksum and all. */
static int keep_if_private(int descriptor, mode_t type, struct stat *facts) {
    if (descriptor < 0 || (!fstat(descriptor, facts) && facts->st_uid == geteuid() &&
                           (facts->st_mode & (S_IFMT | 077)) == type))
        return descriptor;
    close(descriptor);
    errno = EPERM;
    return -1;
}

static int open_file(int directory, const char *name, int flags, struct stat *facts) {
    return keep_if_private(
        openat(directory, name, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0600),
        S_IFREG, facts);
}

static void make_folders(const char *whole) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/", whole) >= (int)sizeof path)
        return;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
}

static int open_directory(const pf_cache_folder *self, bool makes) {
    struct stat facts;
    int directory = open(self->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    if (directory >= 0 || errno != ENOENT || !makes)
        return keep_if_private(directory, S_IFDIR, &facts);
    make_folders(self->path);
    return open_directory(self, false);
}

static void name_entry(char name[NAME_ROOM], pf_cache_key key, pf_entry_kind kind) {
    snprintf(name, NAME_ROOM, "%016" PRIx64 "%016" PRIx64 ".%c", key.words[0], key.words[1], kind);
}

static bool is_entry(const char *name) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS && strlen(name) == NAME_ROOM - 1 &&
           name[KEY_DIGITS] == '.' && strchr("bfd", name[KEY_DIGITS + 1]);
}

static pf_entry_kind kind_of(const entry *one) {
    return (pf_entry_kind)one->name[KEY_DIGITS + 1];
}

int pf_cache_folder_read(pf_cache_folder *folder, pf_cache_key key, pf_entry_kind kind,
                         uint64_t *size) {
    char path[PATH_MAX];
    if (strlen(folder->path) + 1 + NAME_ROOM > sizeof path)
        return -1;
    name_entry(stpcpy(stpcpy(path, folder->path), "/"), key, kind);
    struct stat facts;
    int descriptor = open_file(AT_FDCWD, path, O_RDONLY, &facts);
    if (descriptor < 0)
        return -1;
    if (nanoseconds(facts.st_mtim) + USE_GRAIN < folder->created)
        futimens(descriptor, NULL);
    *size = (uint64_t)facts.st_size;
    return descriptor;
}

/* Locks. They belong to the open file, so they hold between threads too. */

static bool try_lock(int ledger, short type, uint64_t byte) {
    struct flock range = {.l_type = type, .l_start = (off_t)byte, .l_len = 1};
    /* A file system without locks costs only the count's exactness. */
    return !fcntl(ledger, F_OFD_SETLK, &range) || (errno != EAGAIN && errno != EACCES);
}

static bool lock(int ledger, short type, uint64_t byte) {
    uint64_t deadline = pf_now() + LOCK_PATIENCE;
    for (long nap = 50000; !try_lock(ledger, type, byte); nap = PF_MIN(2 * nap, 5000000)) {
        if (pf_now() > deadline)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
    }
    return true;
}

static int open_ledger(int directory) {
    struct stat facts;
    return directory < 0 ? -1 : open_file(directory, "ledger", O_RDWR | O_CREAT, &facts);
}

/* Closing is not enough, since a forked child may have a copy of the descriptor. */
void pf_cache_folder_unlock(int descriptor) {
    if (descriptor < 0)
        return;
    fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    close(descriptor);
}

bool pf_cache_folder_lock(pf_cache_folder *folder, pf_cache_key key, int *descriptor) {
    int directory = open_directory(folder, true);
    *descriptor = open_ledger(directory);
    if (directory >= 0)
        close(directory);
    if (*descriptor < 0 || try_lock(*descriptor, F_WRLCK, FIRST_KEY_LOCK + (key.words[0] >> 2)))
        return true;
    close(*descriptor);
    *descriptor = -1;
    return false;
}

/* Counting, and making room. */

/* False with errno set. */
static bool list_entries(int directory, pf_bytes *entries) {
    int copy = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = copy < 0 ? NULL : fdopendir(copy);
    if (!stream) {
        if (copy >= 0)
            close(copy);
        return false;
    }
    for (const struct dirent *found; (errno = 0, found = readdir(stream));) {
        struct stat facts;
        if (!is_entry(found->d_name) ||
            fstatat(directory, found->d_name, &facts, AT_SYMLINK_NOFOLLOW) ||
            !S_ISREG(facts.st_mode))
            continue;
        entry one = {nanoseconds(facts.st_mtim), (uint64_t)facts.st_blocks * 512, ""};
        memcpy(one.name, found->d_name, NAME_ROOM);
        if (!pf_bytes_append(entries, &one, sizeof one)) {
            errno = ENOMEM;
            break;
        }
    }
    int code = errno;
    closedir(stream);
    errno = code;
    return !code;
}

static uint64_t limit_of(const pf_cache_folder *self, int directory, uint64_t in_use) {
    struct statvfs disk;
    if (self->limit != UINT64_MAX)
        return self->limit;
    return fstatvfs(directory, &disk) ? 0 : ((uint64_t)disk.f_bavail * disk.f_frsize + in_use) / 4;
}

/* Drafts that nobody is writing go first, and blobs last: each byte of those saves the most. */
static int compare_worth(const void *first, const void *second) {
    const entry *a = first, *b = second;
    const char *order = "dfb";
    if (kind_of(a) != kind_of(b))
        return (int)(strchr(order, (int)kind_of(a)) - strchr(order, (int)kind_of(b)));
    return (a->used > b->used) - (a->used < b->used);
}

/* An epoch reads everything once, so data that pushed out this run's own would all be gone before
 * its next use. Keeping the first that came serves the cache's share of every epoch. */
static bool may_go(const pf_cache_folder *self, const entry *one, pf_entry_kind newcomer) {
    return newcomer != PF_ENTRY_DATA || kind_of(one) == PF_ENTRY_DRAFT ||
           one->used + USE_GRAIN < self->created;
}

/* Recounts, and if `bytes` do not fit, frees a tenth of the limit more than they need. */
static bool make_room(const pf_cache_folder *self, int directory, pf_entry_kind kind,
                      uint64_t bytes, uint64_t *in_use) {
    pf_bytes list = {0};
    bool listed = list_entries(directory, &list);
    entry *entries = list.data;
    size_t count = listed ? list.size / sizeof *entries : 0;
    *in_use = 0;
    for (size_t i = 0; i < count; i++)
        *in_use += entries[i].bytes;
    uint64_t limit = limit_of(self, directory, *in_use);
    if (count && bytes <= limit && *in_use + bytes > limit - limit / 20) {
        qsort(entries, count, sizeof *entries, compare_worth);
        for (size_t i = 0; i < count && limit - limit / 10 < *in_use + bytes; i++)
            if (may_go(self, &entries[i], kind) && !unlinkat(directory, entries[i].name, 0))
                *in_use -= entries[i].bytes;
    }
    free(entries);
    return listed;
}

static bool write_count(int ledger, uint64_t in_use) {
    const uint64_t record[2] = {in_use, pf_derive(0, in_use)};
    return pwrite(ledger, record, sizeof record, 0) == sizeof record;
}

static bool read_count(int ledger, uint64_t *in_use) {
    uint64_t record[2];
    bool is_sound = pread(ledger, record, sizeof record, 0) == sizeof record &&
                    record[1] == pf_derive(0, record[0]);
    *in_use = is_sound ? record[0] : 0;
    return is_sound;
}

uint64_t pf_cache_folder_room(pf_cache_folder *folder) {
    int directory = open_directory(folder, true), ledger = open_ledger(directory);
    uint64_t in_use, room = 0;
    if (ledger >= 0) {
        read_count(ledger, &in_use);
        room = limit_of(folder, directory, in_use);
        close(ledger);
    }
    if (directory >= 0)
        close(directory);
    return room;
}

/* Leaves the ledger with a share of WRITING. */
static bool enter_bytes(const pf_cache_folder *self, int directory, int ledger, pf_entry_kind kind,
                        uint64_t bytes) {
    if (!lock(ledger, F_WRLCK, COUNTING))
        return false;
    uint64_t in_use;
    bool fits = read_count(ledger, &in_use) && in_use + bytes <= limit_of(self, directory, in_use);
    if (!fits) {
        if (!lock(ledger, F_WRLCK, WRITING) || !make_room(self, directory, kind, bytes, &in_use))
            return false;
        fits = in_use + bytes <= limit_of(self, directory, in_use);
    }
    return write_count(ledger, in_use + (fits ? bytes : 0)) && fits &&
           lock(ledger, F_RDLCK, WRITING) && try_lock(ledger, F_UNLCK, COUNTING);
}

/* Writing. */

static bool write_entry(int directory, pf_cache_key key, pf_entry_kind kind, pf_entry_writer *write,
                        const void *user) {
    char name[NAME_ROOM], draft[NAME_ROOM];
    name_entry(name, key, kind);
    uint64_t thread = (uint64_t)syscall(SYS_gettid);
    name_entry(draft, pf_key_with_number(pf_key_with_number(key, pf_now()), thread),
               PF_ENTRY_DRAFT);
    bool drafts = kind == PF_ENTRY_BLOB;
    struct stat facts;
    int descriptor = open_file(directory, drafts ? draft : name,
                               O_WRONLY | O_CREAT | (drafts ? O_EXCL : 0), &facts);
    if (descriptor < 0)
        return false;
    bool written = write(descriptor, user);
    written &= !close(descriptor);
    if (!drafts || (written && !renameat(directory, draft, directory, name)))
        return written;
    unlinkat(directory, draft, 0);
    return false;
}

bool pf_cache_folder_write(pf_cache_folder *folder, pf_cache_key key, pf_entry_kind kind,
                           uint64_t bytes, uint64_t end, pf_entry_writer *write, const void *user) {
    _Atomic uint64_t *rests_until = &folder->rests_until[kind == PF_ENTRY_DATA];
    uint64_t began = pf_now();
    bytes = pf_round_up(bytes, BLOCK);
    struct rlimit file_size; /* a write past it would end the process */
    if (began < *rests_until || bytes > folder->limit || getrlimit(RLIMIT_FSIZE, &file_size) ||
        file_size.rlim_cur < PF_MAX(end, BLOCK))
        return false;
    int directory = open_directory(folder, true), ledger = open_ledger(directory);
    bool written = ledger >= 0 && enter_bytes(folder, directory, ledger, kind, bytes) &&
                   write_entry(directory, key, kind, write, user);
    /* A folder that was deleted just now is made again by the next write. */
    bool may_pass = errno == ENOENT && directory >= 0;
    pf_cache_folder_unlock(ledger);
    if (directory >= 0)
        close(directory);
    if (!written && !may_pass)
        *rests_until = began + REST + 11 * (pf_now() - began);
    return written;
}

/* Showing and clearing. */

static pinfeed_status cannot(const char *verb, const pf_cache_folder *self, pinfeed_error *error) {
    if (errno == EPERM || errno == ELOOP)
        return PF_FAIL(error, PINFEED_ERROR_IO,
                       "%s is not private to this user, so nothing is cached there; remove it, or "
                       "give another `cache_dir`",
                       self->path);
    int code = errno;
    return PF_FAIL_ERRNO(error, pf_io_status(code), code, "cannot %s the cache in %s", verb,
                         self->path);
}

/* The disk that the folder would be made on. */
static uint64_t limit_while_absent(const pf_cache_folder *self) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", self->path);
    int directory = -1;
    for (char *slash; directory < 0 && (slash = strrchr(path, '/'));) {
        *slash = '\0';
        directory = open(*path ? path : "/", O_PATH | O_CLOEXEC);
    }
    uint64_t limit = limit_of(self, directory, 0);
    if (directory >= 0)
        close(directory);
    return limit;
}

static pinfeed_status survey(const pf_cache_folder *folder, bool clears, pinfeed_cache_info *usage,
                             pinfeed_error *error) {
    snprintf(usage->folder, sizeof usage->folder, "%s", folder->path);
    int directory = open_directory(folder, false);
    if (directory < 0 && errno != ENOENT)
        return cannot("open", folder, error);
    if (directory < 0) {
        usage->limit_bytes = limit_while_absent(folder);
        return PINFEED_OK;
    }
    pf_bytes list = {0};
    pinfeed_status status =
        list_entries(directory, &list) ? PINFEED_OK : cannot("list", folder, error);
    const entry *entries = list.data;
    for (size_t i = 0; i < list.size / sizeof *entries && status == PINFEED_OK; i++) {
        bool is_data = kind_of(&entries[i]) == PF_ENTRY_DATA;
        *(is_data ? &usage->data_bytes : &usage->index_bytes) += entries[i].bytes;
        if (clears && unlinkat(directory, entries[i].name, 0) && errno != ENOENT)
            status = cannot("clear", folder, error);
    }
    if (clears)
        unlinkat(directory, "ledger", 0);
    usage->limit_bytes =
        limit_of(folder, directory, clears ? 0 : usage->data_bytes + usage->index_bytes);
    close(directory);
    free(list.data);
    return status;
}

static pinfeed_status report(const pinfeed_settings *settings, bool clears, pinfeed_cache_info *out,
                             pinfeed_error *error) {
    pf_cache_folder *folder;
    PF_TRY(pf_cache_folder_create(settings, &folder, error));
    if (!folder)
        return PF_FAIL(error, PINFEED_ERROR_IO,
                       "there is no disk cache, since $HOME is not set; give `cache_dir`");
    pinfeed_cache_info info = {0};
    pinfeed_status status = survey(folder, clears, &info, error);
    pf_cache_folder_destroy(folder);
    return status != PINFEED_OK || (clears && !out)
               ? status
               : pf_sized_export(out, &info, sizeof info, "pinfeed_cache_info", error);
}

pinfeed_status pinfeed_cache_get_info(const pinfeed_settings *settings, pinfeed_cache_info *info,
                                      pinfeed_error *error) {
    return report(settings, false, info, error);
}

pinfeed_status pinfeed_cache_clear(const pinfeed_settings *settings, pinfeed_cache_info *cleared,
                                   pinfeed_error *error) {
    return report(settings, true, cleared, error);
}
