/* Finding and loading plug-ins. None is ever unloaded: a driver's threads may outlive it. */
#include "base/error.h"
#include "device/activity.h"
#include "device/device.h"
#include "device/registry.h"
#include "device/trial.h"

#include <dirent.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct plugin_search {
    pf_problem_report *report;
    void *user;
    pinfeed_error *error;
} plugin_search;

static pinfeed_status note(const plugin_search *search, const pinfeed_error *problem) {
    if (problem->status == PINFEED_ERROR_MEMORY)
        return PF_NO_MEMORY(search->error);
    return search->report ? search->report(search->user, problem->message, search->error)
                          : PINFEED_OK;
}

/* dlopen() maps segments without looking at the file's size, and then dies of SIGBUS. */
static bool is_truncated(int file, uint64_t size) {
    Elf64_Ehdr header;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false; /* dlopen() explains these */
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t at = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, at) != sizeof segment ||
            segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
            return true;
    }
    return false;
}

static pinfeed_status check_file(const char *path, pinfeed_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return PF_FAIL_ERRNO(error, PINFEED_ERROR_IO, errno, "cannot open it");
    struct stat about;
    bool regular = fstat(file, &about) == 0 && S_ISREG(about.st_mode);
    bool truncated = regular && is_truncated(file, (uint64_t)about.st_size);
    close(file);
    if (!regular || truncated)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it is %s; reinstall or remove it",
                       truncated ? "truncated" : "not a regular file");
    return PINFEED_OK;
}

static pinfeed_status register_file(const char *path, pinfeed_error *error) {
    PF_STARTING_DRIVER(path);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        const char *reason = dlerror();
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it cannot be loaded (%s); rebuild it for this machine, or remove it",
                       reason ? reason : "no reason given");
    }
    const pinfeed_backend *(*query)(uint32_t);
    *(void **)&query = dlsym(library, "pinfeed_backend_query");
    if (!query)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "it does not export pinfeed_backend_query(); export that function, or move "
                       "the file out of this folder");
    const pinfeed_backend *table = query(PINFEED_BACKEND_VERSION);
    if (!table)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it is too new: it offers no table for version %d of the backend interface; "
                       "upgrade pinfeed, or rebuild it against this release's backend.h",
                       PINFEED_BACKEND_VERSION);
    return pf_registry_add(table, path, error);
}

static void load_on_trial(const char *path) {
    register_file(path, NULL);
}

static bool is_loaded(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    return library != NULL;
}

/* Plug-ins that failed their trial, which is not repeated. The newest is first. */
typedef struct failure {
    struct failure *next;
    pinfeed_error problem;
    char path[];
} failure;

static failure *_Atomic failures;

static void remember(const char *path, const pinfeed_error *problem) {
    size_t size = strlen(path) + 1;
    failure *added = malloc(sizeof *added + size);
    if (!added)
        return;
    *added = (failure){failures, *problem};
    memcpy(added->path, path, size);
    while (!atomic_compare_exchange_weak(&failures, &added->next, added)) {
    }
}

const char *pf_plugin_failure(size_t index) {
    const failure *known = failures;
    for (; known && index > 0; index--)
        known = known->next;
    return known ? known->problem.message : NULL;
}

static pinfeed_status load_file(const plugin_search *search, const char *path) {
    for (const failure *known = failures; known; known = known->next)
        if (strcmp(known->path, path) == 0)
            return note(search, &known->problem);
    pinfeed_error problem;
    bool whole = check_file(path, &problem) == PINFEED_OK;
    bool fatal =
        whole && !is_loaded(path) && pf_try_in_child(load_on_trial, path, &problem) != PINFEED_OK;
    if (whole && !fatal && register_file(path, &problem) == PINFEED_OK)
        return PINFEED_OK;
    pf_error_prefix(&problem, "the plug-in %s is ignored", path);
    if (fatal)
        remember(path, &problem);
    return note(search, &problem);
}

static int is_plugin_name(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && extension && strcmp(extension, ".so") == 0;
}

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static pinfeed_status load_folder(const plugin_search *search, const char *folder,
                                  bool may_be_absent) {
    struct dirent **names;
    int count = scandir(folder, &names, is_plugin_name, by_bytes);
    if (count < 0) {
        int code = errno;
        if (code == ENOTDIR && !may_be_absent)
            return load_file(search, folder);
        if (code == ENOENT && may_be_absent)
            return PINFEED_OK;
        pinfeed_error problem;
        pf_error_set_errno(&problem, code == ENOMEM ? PINFEED_ERROR_MEMORY : PINFEED_ERROR_IO, code,
                           "cannot look for plug-ins in %s", folder);
        return note(search, &problem);
    }
    pinfeed_status status = PINFEED_OK;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX + NAME_MAX + 2];
        snprintf(path, sizeof path, "%s/%s", folder, names[i]->d_name);
        if (status == PINFEED_OK)
            status = load_file(search, path);
        free(names[i]);
    }
    free(names);
    return status;
}

static pinfeed_status load_path_entry(const plugin_search *search, const char *entry,
                                      size_t length) {
    char folder[PATH_MAX];
    if (entry[0] == '/' && length < sizeof folder) {
        snprintf(folder, sizeof folder, "%.*s", (int)length, entry);
        return load_folder(search, folder, false);
    }
    pinfeed_error problem;
    pf_error_set(&problem, PINFEED_ERROR_ARGUMENT,
                 "'%.*s' in PINFEED_BACKEND_PATH is ignored; give an absolute path, since plug-ins "
                 "are never loaded from the current folder",
                 length < 256 ? (int)length : 256, entry);
    return note(search, &problem);
}

pinfeed_status pf_plugins_load(pf_problem_report *report, void *user, pinfeed_error *error) {
    const plugin_search search = {report, user, error};
    const char *rest = secure_getenv("PINFEED_BACKEND_PATH");
    while (rest && *rest) {
        size_t length = strcspn(rest, ":");
        if (length > 0)
            PF_TRY(load_path_entry(&search, rest, length));
        rest += length + (rest[length] == ':');
    }
    return load_folder(&search, PF_BACKEND_DIR, true);
}
