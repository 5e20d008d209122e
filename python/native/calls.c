/* The library's calls into Python, from any thread.
 *
 * On the main thread a signal's handler may raise in the middle of one. The library would take that
 * for a fault of the data or the device, so the exception is kept here until the library returns.
 */
#include "native.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_TRIES = 8 }; /* or a driver that always calls sys.exit() would never end */

typedef struct exception {
    PyObject *type, *value, *traceback;
} exception;

typedef struct entry {
    PyGILState_STATE gil;
    exception unwinding; /* the caller's */
} entry;

static _Thread_local unsigned calls_under_way;
static _Thread_local exception interruption; /* only the main thread ever has one */

static bool enter(entry *saved) {
    if (!Py_IsInitialized())
        return false;
    saved->gil = PyGILState_Ensure();
    PyErr_Fetch(&saved->unwinding.type, &saved->unwinding.value, &saved->unwinding.traceback);
    calls_under_way++;
    return true;
}

static void leave(const entry *saved) {
    calls_under_way--;
    PyErr_Restore(saved->unwinding.type, saved->unwinding.value, saved->unwinding.traceback);
    PyGILState_Release(saved->gil);
}

bool pf_in_call_from_library(void) {
    return calls_under_way > 0;
}

static bool is_main_thread(void) {
    return syscall(SYS_gettid) == getpid();
}

bool pf_raise_interruption(void) {
    if (!interruption.type || calls_under_way)
        return false;
    PyErr_Restore(interruption.type, interruption.value, interruption.traceback);
    interruption = (exception){0};
    return true;
}

/* For a call of the library that succeeds in spite of the interruption. */
static int raise_later(void *Py_UNUSED(nothing)) {
    if (interruption.type && calls_under_way)
        Py_AddPendingCall(raise_later, NULL);
    return pf_raise_interruption() ? -1 : 0;
}

static void keep_exception(void) {
    if (interruption.type) {
        PyErr_Clear();
        return;
    }
    PyErr_Fetch(&interruption.type, &interruption.value, &interruption.traceback);
    Py_AddPendingCall(raise_later, NULL);
}

bool pf_keep_interruption(void) {
    if (!PyErr_Occurred() || PyErr_ExceptionMatches(PyExc_Exception) || !is_main_thread())
        return false;
    keep_exception();
    return true;
}

bool pf_wait_goes_on(void) {
    entry saved;
    if (is_main_thread() && enter(&saved)) {
        if (PyErr_CheckSignals() < 0)
            keep_exception();
        leave(&saved);
    }
    return !interruption.type;
}

static pinfeed_status take_exception(pinfeed_error *error) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    const char *name = PyExceptionClass_Name(type);
    PyObject *text = PyObject_Str(value);
    const char *message = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    snprintf(error->message, sizeof error->message, "%s: %s", name, message ? message : "");
    error->status = strstr(name, "MemoryError") ? PINFEED_ERROR_MEMORY : PINFEED_ERROR_DEVICE;
    PyErr_Clear();
    Py_XDECREF(text);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    return error->status;
}

static pinfeed_status refuse(pinfeed_error *error, const char *reason) {
    snprintf(error->message, sizeof error->message, "%s", reason);
    return error->status = PINFEED_ERROR_USAGE;
}

static pinfeed_status call(void *object, const char *name, bool repeats, pf_result_reader *read,
                           void *out, pinfeed_error *error, const char *format, va_list values) {
    entry saved;
    if (!enter(&saved))
        return refuse(error, "Python is exiting");
    PyObject *arguments = Py_VaBuildValue(format, values), *result = NULL;
    PyObject *method = arguments ? PyObject_GetAttrString(object, name) : NULL;
    int tries = repeats ? MOST_TRIES : !interruption.type;
    for (bool is_due = method; is_due && tries--;)
        is_due = !(result = PyObject_Call(method, arguments, NULL)) && pf_keep_interruption();
    if (result && read)
        read(result, out);
    else
        Py_XDECREF(result);
    pinfeed_status status = PyErr_Occurred() ? take_exception(error)
                            : result         ? PINFEED_OK
                                             : refuse(error, "the call was interrupted");
    Py_XDECREF(method);
    Py_XDECREF(arguments);
    leave(&saved);
    return status;
}

pinfeed_status pf_call_method(void *object, const char *name, pf_result_reader *read, void *out,
                              pinfeed_error *error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    pinfeed_status status = call(object, name, false, read, out, error, format, values);
    va_end(values);
    return status;
}

pinfeed_status pf_call_driver(void *object, const char *name, pf_result_reader *read, void *out,
                              pinfeed_error *error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    pinfeed_status status = call(object, name, true, read, out, error, format, values);
    va_end(values);
    return status;
}

void pf_drop_reference(void *object) {
    entry saved;
    if (enter(&saved)) {
        Py_DECREF((PyObject *)object);
        leave(&saved);
    }
}

typedef struct ending {
    void (*end)(void *handle);
    void *handle;
    PyObject *kept;
} ending;

static int end_now(void *pending) {
    ending task = *(ending *)pending;
    free(pending);
    pf_end_safely(task.end, task.handle, task.kept);
    Py_XDECREF(task.kept);
    return 0;
}

void pf_end_safely(void (*end)(void *handle), void *handle, PyObject *kept) {
    if (!calls_under_way) {
        PF_WITHOUT_GIL(end(handle));
        return;
    }
    Py_XINCREF(kept); /* if the ending cannot be queued, both leak */
    ending *task = malloc(sizeof *task);
    if (!task)
        return;
    *task = (ending){end, handle, kept};
    if (Py_AddPendingCall(end_now, task) < 0)
        free(task);
}
