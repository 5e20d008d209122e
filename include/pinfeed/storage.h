/* Storages: where the bytes of inputs come from.
 *
 * A path that begins with "SCHEME://" belongs to the storage of that scheme, and any other to the
 * local files. Every format reads through the storage, so a new one serves them all. */
#ifndef PINFEED_STORAGE_H
#define PINFEED_STORAGE_H

#include <pinfeed/core.h>
#include <pinfeed/options.h>
#include <pinfeed/source.h>

PINFEED_BEGIN_DECLS

typedef enum pinfeed_path_kind PINFEED_OPEN {
    PINFEED_PATH_FILE = 0,
    PINFEED_PATH_FOLDER = 1,
    PINFEED_PATH_OTHER = 2 /* such as a pipe, or a link that leads nowhere */
} pinfeed_path_kind;

/* It never grows. */
typedef struct pinfeed_path_info {
    pinfeed_path_kind kind;
    uint32_t reserved;
    /* Zero, unless links can lead to one folder by two paths. Then it tells folders apart. */
    uint64_t identity[2];
} pinfeed_path_info;

/* Takes one entry of a folder, by its own name. A storage stops at a failure, and returns it. */
typedef pinfeed_status pinfeed_visit_entry(void *listing, const char *name,
                                           const pinfeed_path_info *info, pinfeed_error *error);

/* An open file. The library owns it, and it stays in place until it is closed. */
typedef struct pinfeed_stored_file {
    /* The library sets these. */
    void *session;
    const char *path; /* with its scheme */
    pinfeed_io io;
    bool brief; /* it is read once and closed, as each image of a folder is */
    uint8_t reserved[3];

    /* open() sets these. */
    uint64_t size;
    const void *data; /* optional: all of the content, which then needs no read() */
    void *handle;     /* for the storage's own use */
    /* Optional. It differs whenever the content at this path does, and every read() gives that
     * content or fails. With 0, nothing of the file is kept on disk for a later run. */
    uint64_t version;
} pinfeed_stored_file;

/* Every function may run on several threads at once, and for one file. To fail, write the cause
 * into `error`, without the path, and return a negative status: PINFEED_ERROR_DATA if nothing
 * usable is at the path, and PINFEED_ERROR_IO for a failure that may pass. */
typedef struct pinfeed_storage {
    uint32_t struct_size;
    uint32_t option_count;
    const char *scheme; /* "s3" for s3://bucket/key; or PINFEED_ANY_SCHEME */
    const pinfeed_option *options;
    void *user;

    /* Optional pair. Inputs that are opened together share a session, which ends after their last
     * file is closed. Without these, the session is `user`. */
    pinfeed_status (*connect)(void *user, const pinfeed_settings *settings, void **session,
                              pinfeed_error *error);
    void (*disconnect)(void *session);

    /* `info` starts zeroed. */
    pinfeed_status (*stat)(void *session, const char *path, pinfeed_path_info *info,
                           pinfeed_error *error);
    /* Optional; folders and patterns need it. Visits the entries in any order. The folder's path
     * ends with a slash. */
    pinfeed_status (*list)(void *session, const char *folder, pinfeed_visit_entry *visit,
                           void *listing, pinfeed_error *error);

    pinfeed_status (*open)(pinfeed_stored_file *file, pinfeed_error *error);
    /* Optional. It is not called if open() failed. */
    void (*close)(pinfeed_stored_file *file);
    /* Fills all of `bytes`, from a range within the file. Optional if open() always sets `data`. */
    pinfeed_status (*read)(const pinfeed_stored_file *file, uint64_t offset, void *bytes,
                           size_t size, pinfeed_error *error);
    /* Optional. The range will be read soon: begin to fetch it, without waiting. A brief file is
     * hinted before it is opened, and the range may then reach past its end. */
    void (*hint)(const pinfeed_stored_file *file, uint64_t offset, uint64_t size);
    /* Optional. Asked after `data` was used: false if it may have changed or been cut short. */
    bool (*is_whole)(const pinfeed_stored_file *file);

    /* Optional, for URLs that may hold credentials. It gets each input as it was typed, from the
     * scheme on, before any other call does. It keeps the secrets in the session, and rewrites the
     * input without them, in up to `capacity` bytes. The library then uses only that spelling. */
    pinfeed_status (*admit)(void *session, char *input, size_t capacity, pinfeed_error *error);
} pinfeed_storage;

/* For a storage that gets the URLs of every scheme that no other has. */
#define PINFEED_ANY_SCHEME "*"

#define PINFEED_STORAGE(...) PINFEED_SIZED(pinfeed_storage, __VA_ARGS__)

/* Adds a storage for the life of the process, ahead of any that has its scheme. The struct is
 * copied, but what it points to must stay valid. Safe on any thread. Its options are in the
 * settings that are created afterwards. */
PINFEED_API pinfeed_status pinfeed_storage_register(const pinfeed_storage *storage,
                                                    pinfeed_error *error);

/* A storage's function that waits asks this ten times a second, on the thread that called it, and
 * returns a failure as it is. It fails once the opening is cancelled, or the loader stops. */
PINFEED_API pinfeed_status pinfeed_storage_check_wait(pinfeed_error *error);
/* From now on, each thread that waits in a storage also asks `goes_on`, ten times a second. With
 * false, its call fails with PINFEED_ERROR_USAGE. It lets a language's runtime see its signals. */
PINFEED_API void pinfeed_storage_on_wait(bool (*goes_on)(void));

PINFEED_END_DECLS

#endif
