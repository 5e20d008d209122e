#include "container/hdf5/library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define QUOTE(name) #name

/* The build writes this: the soname that matches hdf5.h. */
extern const char pf_hdf5_soname[];

pf_hdf5_library pf_hdf5;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool loaded, handler_saved;
static H5E_auto2_t saved_handler;
static void *saved_handler_data;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void release_lock(void) {
    pthread_mutex_unlock(&lock);
}

/* After a damaged file, libhdf5's own exit handler may complain. This one runs before it. */
static void silence_at_exit(void) {
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    pf_hdf5.H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    release_lock();
}

static void *find_symbol(void *library, const char *name, const char **missing) {
    void *symbol = dlsym(library, name);
    if (!symbol)
        *missing = name;
    return symbol;
}

static hid_t find_id(void *library, const char *name, const char **missing) {
    /* A program that links to this same library may hold the live copy of the variable. */
    bool is_global = dlsym(RTLD_DEFAULT, "H5open") == dlsym(library, "H5open");
    const hid_t *id = find_symbol(is_global ? RTLD_DEFAULT : library, name, missing);
    return id ? *id : -1;
}

static pinfeed_status load(pinfeed_error *error) {
    void *library = dlopen(pf_hdf5_soname, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s", PF_HDF5_LIBDIR, pf_hdf5_soname);
        library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    if (!library)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "reading .h5ad needs %s (%s); install libhdf5-dev", pf_hdf5_soname,
                       dlerror());
    const char *missing = NULL;
#define FIND(name) pf_hdf5.name = (__typeof__(name) *)find_symbol(library, QUOTE(name), &missing);
    PF_HDF5_FUNCTIONS(FIND)
    pf_hdf5.set_file_locking =
        (__typeof__(pf_hdf5.set_file_locking))dlsym(library, "H5Pset_file_locking");
    if (!missing) {
        if (pf_hdf5.H5open() < 0)
            return PF_FAIL(error, PINFEED_ERROR_SYSTEM, "%s failed to start", pf_hdf5_soname);
        pf_hdf5.file_access = find_id(library, "H5P_CLS_FILE_ACCESS_ID_g", &missing);
        pf_hdf5.link_access = find_id(library, "H5P_CLS_LINK_ACCESS_ID_g", &missing);
        pf_hdf5.int64 = find_id(library, "H5T_NATIVE_INT64_g", &missing);
        pf_hdf5.object_reference = find_id(library, "H5T_STD_REF_OBJ_g", &missing);
    }
    if (missing)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s lacks %s; build pinfeed again with the installed libhdf5-dev",
                       pf_hdf5_soname, missing);
    if (atexit(silence_at_exit) != 0 || pthread_atfork(take_lock, release_lock, release_lock) != 0)
        return PF_NO_MEMORY(error);
    loaded = true;
    return PINFEED_OK;
}

pinfeed_status pf_hdf5_enter(pinfeed_error *error) {
    take_lock();
    pinfeed_status status = loaded ? PINFEED_OK : load(error);
    if (status != PINFEED_OK) {
        release_lock();
        return status;
    }
    /* A handler that was set through the old interface cannot be saved, so it stays. */
    handler_saved = pf_hdf5.H5Eget_auto2(H5E_DEFAULT, &saved_handler, &saved_handler_data) >= 0;
    if (handler_saved)
        pf_hdf5.H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    errno = 0;
    return PINFEED_OK;
}

void pf_hdf5_leave(void) {
    pf_hdf5.H5Eclear2(H5E_DEFAULT);
    if (handler_saved)
        pf_hdf5.H5Eset_auto2(H5E_DEFAULT, saved_handler, saved_handler_data);
    release_lock();
}

static herr_t append_first_reason(unsigned depth, const H5E_error2_t *reason, void *error) {
    if (depth == 0 && reason->desc)
        pf_error_append(error, " (libhdf5: %s)", reason->desc);
    return 0;
}

bool pf_hdf5_explain(const char *what, pinfeed_error *error) {
    bool starved = errno == ENOMEM;
    if (starved)
        pf_error_set(error, PINFEED_ERROR_MEMORY, "out of memory, or a damaged size in the file");
    else
        pf_error_set(error, PINFEED_ERROR_DATA, "%s", what);
    pf_hdf5.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, append_first_reason, error);
    return starved;
}
