/* libhdf5, loaded on first use: it brings dozens of libraries with it, which would slow the start
 * of every program that reads other formats. */
#ifndef PF_CONTAINER_HDF5_LIBRARY_H
#define PF_CONTAINER_HDF5_LIBRARY_H

#include <pinfeed/core.h>

#include <hdf5.h>

/* hdf5.h turns some of these names into those of a version, here and wherever they are used. */
// clang-format off
#define PF_HDF5_FUNCTIONS(X)                                                                       \
    X(H5open) X(H5free_memory) X(H5Eget_auto2) X(H5Eset_auto2) X(H5Eclear2) X(H5Ewalk2)            \
    X(H5Pcreate) X(H5Pclose) X(H5Pset_fapl_stdio) X(H5Pset_fapl_core) X(H5Pset_file_image)         \
    X(H5Pset_file_image_callbacks) X(H5Pset_elink_cb) X(H5Fopen) X(H5Fclose) X(H5Lexists)          \
    X(H5Literate_by_name) X(H5Oexists_by_name) X(H5Gget_objinfo) X(H5Aexists_by_name)              \
    X(H5Aopen_by_name) X(H5Aclose) X(H5Aget_type) X(H5Aget_space) X(H5Aread) X(H5Sclose)           \
    X(H5Sget_simple_extent_npoints) X(H5Tclose) X(H5Tget_class) X(H5Tget_size)                     \
    X(H5Tis_variable_str)
// clang-format on

typedef struct pf_hdf5_library {
#define PF_DECLARE(name) __typeof__(name) *(name);
    PF_HDF5_FUNCTIONS(PF_DECLARE)
#undef PF_DECLARE
    herr_t (*set_file_locking)(hid_t list, hbool_t lock, hbool_t best_effort); /* or NULL */
    hid_t file_access, link_access, int64, object_reference;
} pf_hdf5_library;

/* Valid between the next two calls. */
extern pf_hdf5_library pf_hdf5;

/* Takes the one lock, and turns libhdf5's printing off. */
pinfeed_status pf_hdf5_enter(pinfeed_error *error);
/* Restores the program's error handler, and unlocks. */
void pf_hdf5_leave(void);
/* Fills `error` with libhdf5's reason for the call that just failed. True if it lacked memory. */
bool pf_hdf5_explain(const char *what, pinfeed_error *error);

#endif
