/* A storage of one's own: data://NAME is NAME in a folder that an option gives. An object store's
 * client would take the place of the system calls.
 *
 *     custom_storage --data_root=/mnt/datasets data://flowers/train --random_resized_crop=224 */
#include "print_batches.h"

#include <pinfeed/pinfeed.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const pinfeed_option options[] = {
    PINFEED_OPTION(TEXT, "data_root", .default_value = ".", .placeholder = "DIR",
                   .help = "the folder that data:// stands for"),
};

/* A session is a DIR of the root, and a file's handle is a FILE. */

static pinfeed_status fail(pinfeed_error *error) {
    pinfeed_status status =
        errno == ENOENT || errno == ENOTDIR ? PINFEED_ERROR_DATA : PINFEED_ERROR_IO;
    snprintf(error->message, sizeof error->message, "%s", strerror(errno));
    return status;
}

static const char *name_of(const char *path) {
    path += strlen("data://");
    return *path ? path : ".";
}

static pinfeed_status connect_root(void *user, const pinfeed_settings *settings, void **session,
                                   pinfeed_error *error) {
    (void)user;
    *session = opendir(pinfeed_settings_text(settings, "data_root"));
    return *session ? PINFEED_OK : fail(error);
}

static void disconnect_root(void *session) {
    closedir(session);
}

static pinfeed_status describe(DIR *folder, const char *name, pinfeed_path_info *info,
                               pinfeed_error *error) {
    struct stat facts;
    if (fstatat(dirfd(folder), name, &facts, 0) != 0)
        return fail(error);
    *info = (pinfeed_path_info){S_ISDIR(facts.st_mode) ? PINFEED_PATH_FOLDER : PINFEED_PATH_FILE,
                                .identity = {facts.st_dev, facts.st_ino}};
    return PINFEED_OK;
}

static pinfeed_status stat_path(void *session, const char *path, pinfeed_path_info *info,
                                pinfeed_error *error) {
    return describe(session, name_of(path), info, error);
}

static pinfeed_status list_folder(void *session, const char *path, pinfeed_visit_entry *visit,
                                  void *listing, pinfeed_error *error) {
    int descriptor = openat(dirfd(session), name_of(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder)
        return fail(error);
    pinfeed_status status = PINFEED_OK;
    for (struct dirent *entry; status == PINFEED_OK && (entry = readdir(folder));) {
        pinfeed_path_info info = {.kind = PINFEED_PATH_OTHER}; /* as for a link to nowhere */
        if (entry->d_name[0] != '.' &&
            (status = describe(folder, entry->d_name, &info, error)) != PINFEED_ERROR_IO)
            status = visit(listing, entry->d_name, &info, error);
    }
    closedir(folder);
    return status;
}

static pinfeed_status open_file(pinfeed_stored_file *file, pinfeed_error *error) {
    int descriptor = openat(dirfd(file->session), name_of(file->path), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || !(file->handle = fdopen(descriptor, "rb")))
        return fail(error);
    file->size = (uint64_t)lseek(descriptor, 0, SEEK_END);
    return PINFEED_OK;
}

static void close_file(pinfeed_stored_file *file) {
    fclose(file->handle);
}

static pinfeed_status read_range(const pinfeed_stored_file *file, uint64_t offset, void *bytes,
                                 size_t size, pinfeed_error *error) {
    for (size_t done = 0; done < size;) {
        errno = EIO; /* for a file that has become shorter */
        ssize_t got =
            pread(fileno(file->handle), (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            return fail(error);
        done += (size_t)got;
    }
    return PINFEED_OK;
}

int main(int argc, char **argv) {
    pinfeed_error error;
    if (pinfeed_storage_register(PINFEED_STORAGE(.scheme = "data", .options = options,
                                                 .option_count = 1, .connect = connect_root,
                                                 .disconnect = disconnect_root, .stat = stat_path,
                                                 .list = list_folder, .open = open_file,
                                                 .close = close_file, .read = read_range),
                                 &error) != PINFEED_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return print_batches(argc, argv);
}
