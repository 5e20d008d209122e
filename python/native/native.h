/* What the files of the pinfeed._native extension share. pinfeed/_native.pyi lists what it exports.
 * From Python 3.11 on it is compiled against the limited API, so that one wheel serves them all.
 */
#ifndef PF_PYTHON_NATIVE_H
#define PF_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pinfeed/pinfeed.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Waits are cut into slices this long, so that Ctrl-C is seen between them. */
#define PF_WAIT_SLICE_MS 25

#define PF_WITHOUT_GIL(...)                                                                        \
    do {                                                                                           \
        PyThreadState *saved_thread = PyEval_SaveThread();                                         \
        __VA_ARGS__;                                                                               \
        PyEval_RestoreThread(saved_thread);                                                        \
    } while (0)

/* A type, as its file describes it. Python cannot call one that has no `create`. */
typedef struct pf_type {
    const char *name;
    int size;
    newfunc create;
    destructor destroy; /* ends with pf_free_object() */
    PyMethodDef *methods;
    PyGetSetDef *properties;
    struct PyMemberDef *members;
    int (*get_buffer)(PyObject *self, Py_buffer *view, int flags);
    PyTypeObject *object; /* made on import, and never freed */
} pf_type;

#define PF_TYPE(short_name, object) .name = "pinfeed._native." short_name, .size = sizeof(object)

/* The start of every object that owns a handle. A child of fork() must leave the handle alone. */
typedef struct pf_object {
    PyObject base;
    unsigned generation;
} pf_object;

typedef struct pf_py_device {
    pf_object object;
    pinfeed_device *handle;
} pf_py_device;

typedef struct pf_py_settings {
    PyObject base;
    pinfeed_settings *handle;
    PyObject *watcher; /* or NULL */
} pf_py_settings;

typedef struct pf_py_source {
    pf_object object;
    pinfeed_source *handle;
    PyObject *borrowed; /* whatever the handle points into */
} pf_py_source;

/* Links the batches that still occupy a slot of their loader's ring, oldest first. */
typedef struct pf_link {
    struct pf_link *previous, *next;
} pf_link;

/* Python sees it only through holds, each of which keeps some of its fields. */
typedef struct pf_py_batch {
    pf_object object;
    pinfeed_batch *handle;
    pf_link link;
    uint64_t serial;
    PyObject *fence; /* called on release; returns an object whose `int_ptr` is an event */
    bool has_left_ring;
    size_t *holds; /* for each field */
    bool *keep;    /* room for a flag for each */
} pf_py_batch;

extern pf_type pf_device_type, pf_pinned_type, pf_inherited_type, pf_buffer_type, pf_event_type,
    pf_view_type, pf_settings_type, pf_source_type, pf_loader_type, pf_order_type, pf_batch_type,
    pf_hold_type;
extern PyMethodDef pf_cache_functions[];
extern PyMethodDef pf_device_functions[], pf_source_functions[], pf_state_functions[],
    pf_export_functions[], pf_error_functions[], pf_settings_functions[], pf_framework_functions[],
    pf_step_functions[], pf_lazy_functions[], pf_table_functions[], pf_storage_functions[];

/* Call it once, before the first object is made. False when out of memory. */
bool pf_count_forks(void);
/* A zeroed object that begins with pf_object. */
void *pf_new_object(PyTypeObject *type);
void pf_free_object(void *self);
/* Stores a new reference to `value`, which may be NULL, and then drops the old one. */
void pf_replace(PyObject **place, PyObject *value);
bool pf_inherited(const pf_object *object);
/* Raises, and returns true, in a child of the process that made the object. */
bool pf_refuse_inherited(const pf_object *object);

/* Both raise the status's exception and return NULL. */
PyObject *pf_raise(const pinfeed_error *error);
PyObject *pf_raise_text(pinfeed_status status, const char *message);
PyObject *pf_none_or_raise(pinfeed_status status, const pinfeed_error *error);

/* Names from files need not be UTF-8. */
PyObject *pf_text(const char *text);
/* Borrows the strings of a tuple of bytes. End the result with PyMem_Free(). */
const char **pf_read_texts(PyObject *tuple);
PyObject *pf_shape_tuple(const int64_t *shape, size_t ndim);
/* Reads a tuple of at most `capacity` integers. Returns their count, or -1. */
int pf_read_shape(PyObject *tuple, int64_t *shape, size_t capacity);

/* Where a memoryview's elements lie, for as long as it lives. */
typedef struct pf_view {
    const void *data;
    size_t element_bytes;
    uint32_t ndim;
    int64_t shape[PINFEED_MAX_DIMS], strides[PINFEED_MAX_DIMS];
} pf_view;
/* An "O&" converter, to a pf_view. */
int pf_read_view(PyObject *memoryview, void *view);

/* Raises for a failure. `borrowed`, or NULL, is whatever the handle points into. */
PyObject *pf_wrap_source(pinfeed_status status, pinfeed_source *handle, PyObject *borrowed,
                         const pinfeed_error *error);
/* Takes over the caller's reference. */
PyObject *pf_wrap_device(pinfeed_device *handle);
const char *pf_transfer_name(pinfeed_transfer transfer);
PyObject *pf_tensor_tuple(const pinfeed_tensor *tensor);
void pf_unlink(pf_link *link);
/* A hold on every field of a new batch. It takes over the reference. */
PyObject *pf_hold_batch(pf_py_batch *batch);
/* For pinfeed_batch_keep_fields(): the fields that have a hold. NULL if the others may still be in
 * use, so that the loader must not write to them. */
const bool *pf_fields_to_keep(pf_py_batch *batch);
/* Notes that the batch is detached or has lost its loader. From now on a field is freed with its
 * last hold. */
void pf_batch_left_ring(pf_py_batch *batch);

bool pf_is_framework(const pinfeed_device *device);

/* Whether the library is calling Python on this thread, where the garbage collector may run. */
bool pf_in_call_from_library(void);
/* It runs with the GIL, and takes over the result's reference. */
typedef void pf_result_reader(PyObject *result, void *out);
/* For the library, on any thread. `read` may be NULL. `format` is Py_BuildValue()'s, for a tuple.
 * From an interruption until the library returns, it fails with PINFEED_ERROR_USAGE. */
pinfeed_status pf_call_method(void *object, const char *name, pf_result_reader *read, void *out,
                              pinfeed_error *error, const char *format, ...);
/* The same, but an interrupted call is repeated, since a device that has failed stays so. */
pinfeed_status pf_call_driver(void *object, const char *name, pf_result_reader *read, void *out,
                              pinfeed_error *error, const char *format, ...);
/* An interruption is what is raised on the main thread and is no Exception, as on Ctrl-C or
 * sys.exit(). If one is set, this clears it and returns true; the program gets it later. */
bool pf_keep_interruption(void);
/* Raises the one that was kept and returns true, unless the library is still on the stack. */
bool pf_raise_interruption(void);
/* For a wait in the library. It runs signals' handlers, and keeps whatever they raise. */
bool pf_wait_goes_on(void);
/* On any thread. */
void pf_drop_reference(void *object);
/* Ends a handle without the GIL. Inside a call from the library, that could wait for the very
 * thread or lock that made the call, so the main thread does it later; `kept` lives until then. */
void pf_end_safely(void (*end)(void *handle), void *handle, PyObject *kept);

PyObject *pf_step_tuple(const pinfeed_step *step, const int64_t *indices);
PyObject *pf_state_tuple(const pinfeed_state *state);
/* An "O&" converter, to a pinfeed_state. */
int pf_read_state(PyObject *tuple, void *state);

#endif
