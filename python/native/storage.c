/* The storage for every scheme that the library lacks, which pinfeed/_fsspec.py reads. It also lets
 * Ctrl-C end a wait of the main thread in any storage. */
#include "native.h"

/* A call's result is None while it goes on, and else a status with a message or a value. */
typedef struct answer {
    bool (*take)(PyObject *value, void *target);
    void *target;
    pinfeed_error *error;
    pinfeed_status status;
    bool is_ready;
} answer;

static void take_answer(PyObject *result, void *user) {
    answer *out = user;
    int status;
    PyObject *value;
    const char *message;
    if ((out->is_ready = result != Py_None) && PyArg_ParseTuple(result, "iO", &status, &value)) {
        if ((out->status = (pinfeed_status)status) == PINFEED_OK)
            out->take(value, out->target);
        else if (PyArg_Parse(value, "y", &message))
            snprintf(out->error->message, sizeof out->error->message, "%s", message);
    }
    Py_DECREF(result);
}

static void take_object(PyObject *result, void *out) {
    *(void **)out = result;
}

/* Python's own failure, as when it is out of threads, is no device's. */
static pinfeed_status as_own(pinfeed_status status) {
    return status == PINFEED_ERROR_DEVICE ? PINFEED_ERROR_SYSTEM : status;
}

/* The method runs on a thread of its own, so that this one can give up waiting. */
static pinfeed_status ask(void *session, const char *method, const char *path, uint64_t offset,
                          uint64_t size, answer out) {
    void *call = NULL;
    pinfeed_status status =
        pf_call_method(session, "begin", take_object, &call, out.error, "(syKK)", method, path,
                       (unsigned long long)offset, (unsigned long long)size);
    while (status == PINFEED_OK && !out.is_ready &&
           (status = pinfeed_storage_check_wait(out.error)) == PINFEED_OK)
        status = pf_call_method(call, "poll", take_answer, &out, out.error, "()");
    if (call)
        pf_drop_reference(call);
    return status == PINFEED_OK ? out.status : as_own(status);
}

static pinfeed_status start_session(void *make, const pinfeed_settings *Py_UNUSED(settings),
                                    void **session, pinfeed_error *error) {
    return as_own(pf_call_method(make, "__call__", take_object, session, error, "()"));
}

/* It is never longer than it was. */
static bool take_input(PyObject *value, void *input) {
    const char *text;
    return PyArg_Parse(value, "y", &text) && memcpy(input, text, strnlen(text, strlen(input)) + 1);
}

static pinfeed_status admit(void *session, char *input, size_t Py_UNUSED(capacity),
                            pinfeed_error *error) {
    return ask(session, "admit", input, 0, 0, (answer){take_input, input, .error = error});
}

typedef struct facts {
    int is_folder;
    unsigned long long size, version;
} facts;

static bool take_facts(PyObject *value, void *target) {
    facts *out = target;
    return PyArg_ParseTuple(value, "pKK", &out->is_folder, &out->size, &out->version);
}

static pinfeed_status stat_path(void *session, const char *path, pinfeed_path_info *info,
                                pinfeed_error *error) {
    facts found = {0};
    pinfeed_status status =
        ask(session, "stat", path, 0, 0, (answer){take_facts, &found, .error = error});
    info->kind = found.is_folder ? PINFEED_PATH_FOLDER : PINFEED_PATH_FILE;
    return status;
}

static pinfeed_status open_file(pinfeed_stored_file *file, pinfeed_error *error) {
    facts found = {0};
    pinfeed_status status =
        ask(file->session, "open", file->path, 0, 0, (answer){take_facts, &found, .error = error});
    file->size = found.size;
    file->version = found.version;
    return status;
}

typedef struct room {
    char *bytes; /* or NULL, to allocate them */
    size_t size;
} room;

static bool take_bytes(PyObject *value, void *target) {
    room *out = target;
    const char *bytes;
    Py_ssize_t size;
    if (!PyArg_Parse(value, "y#", &bytes, &size))
        return false;
    if (!out->bytes && !(out->bytes = malloc((out->size = (size_t)size) + 1)))
        return PyErr_NoMemory();
    if ((size_t)size != out->size)
        return PyErr_Format(PyExc_ValueError, "%zd bytes came for %zu", size, out->size);
    return memcpy(out->bytes, bytes, out->size);
}

static pinfeed_status read_range(const pinfeed_stored_file *file, uint64_t offset, void *bytes,
                                 size_t size, pinfeed_error *error) {
    return ask(file->session, "read", file->path, offset, size,
               (answer){take_bytes, &(room){bytes, size}, .error = error});
}

/* Each name comes with a NUL after it, and "d" for a folder or "f" before it. */
static pinfeed_status list_folder(void *session, const char *folder, pinfeed_visit_entry *visit,
                                  void *listing, pinfeed_error *error) {
    room names = {0};
    pinfeed_status status =
        ask(session, "list", folder, 0, 0, (answer){take_bytes, &names, .error = error});
    for (size_t at = 0; status == PINFEED_OK && at < names.size;
         at += strlen(names.bytes + at) + 1) {
        pinfeed_path_info info = {.kind = names.bytes[at] == 'd' ? PINFEED_PATH_FOLDER
                                                                 : PINFEED_PATH_FILE};
        status = visit(listing, names.bytes + at + 1, &info, error);
    }
    free(names.bytes);
    return status;
}

static PyObject *read_urls_with(PyObject *Py_UNUSED(module), PyObject *make_session) {
    pinfeed_error error;
    pinfeed_storage_on_wait(pf_wait_goes_on);
    return pf_none_or_raise(
        pinfeed_storage_register(
            PINFEED_STORAGE(.scheme = PINFEED_ANY_SCHEME, .user = Py_NewRef(make_session),
                            .connect = start_session, .disconnect = pf_drop_reference,
                            .admit = admit, .stat = stat_path, .list = list_folder,
                            .open = open_file, .read = read_range),
            &error),
        &error);
}

PyMethodDef pf_storage_functions[] = {{"read_urls_with", read_urls_with, METH_O, NULL}, {0}};
