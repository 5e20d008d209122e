/* What all of the types use: the guard against fork(), exceptions, texts and shapes. */
#include "native.h"

#include <pthread.h>

static unsigned generation; /* the forks between the first process and this one */

static PyObject *make_error; /* from a status and a message */

static void count_fork(void) {
    generation++;
}

bool pf_count_forks(void) {
    return pthread_atfork(NULL, NULL, count_fork) == 0;
}

void *pf_new_object(PyTypeObject *type) {
    pf_object *object = (pf_object *)PyType_GenericAlloc(type, 0);
    if (object)
        object->generation = generation;
    return object;
}

void pf_free_object(void *self) {
    PyObject *type = (PyObject *)Py_TYPE((PyObject *)self);
    PyObject_Free(self);
    Py_DECREF(type);
}

void pf_replace(PyObject **place, PyObject *value) {
    PyObject *old = *place;
    *place = Py_XNewRef(value);
    Py_XDECREF(old);
}

bool pf_inherited(const pf_object *object) {
    return object->generation != generation;
}

bool pf_refuse_inherited(const pf_object *object) {
    if (!pf_inherited(object))
        return false;
    pf_raise_text(PINFEED_ERROR_USAGE,
                  "this was created before fork(), and threads and devices do not survive a fork; "
                  "create it in the child, or use multiprocessing's \"spawn\" start method");
    return true;
}

PyObject *pf_text(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

PyObject *pf_raise_text(pinfeed_status status, const char *message) {
    PyObject *exception = PyObject_CallFunction(make_error, "iy", (int)status, message);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

PyObject *pf_raise(const pinfeed_error *error) {
    if (PyErr_Occurred() || pf_raise_interruption()) /* by a signal's handler */
        return NULL;
    return pf_raise_text(error->status, error->message);
}

PyObject *pf_none_or_raise(pinfeed_status status, const pinfeed_error *error) {
    return status == PINFEED_OK ? Py_NewRef(Py_None) : pf_raise(error);
}

const char **pf_read_texts(PyObject *tuple) {
    const char **texts = PyMem_Calloc((size_t)PyTuple_Size(tuple), sizeof *texts);
    if (!texts)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; texts && i < PyTuple_Size(tuple); i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &texts[i])) {
            PyMem_Free(texts);
            texts = NULL;
        }
    return texts;
}

PyObject *pf_shape_tuple(const int64_t *shape, size_t ndim) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)ndim);
    for (size_t axis = 0; tuple && axis < ndim; axis++) {
        PyObject *length = PyLong_FromLongLong(shape[axis]);
        if (length)
            PyTuple_SetItem(tuple, (Py_ssize_t)axis, length);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

int pf_read_shape(PyObject *tuple, int64_t *shape, size_t capacity) {
    Py_ssize_t ndim = PyTuple_Size(tuple);
    if (ndim > (Py_ssize_t)capacity) {
        PyErr_Format(PyExc_ValueError, "%zd axes are too many: at most %zu fit", ndim, capacity);
        return -1;
    }
    for (Py_ssize_t axis = 0; axis < ndim; axis++) {
        shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(tuple, axis));
        if (shape[axis] == -1 && PyErr_Occurred())
            return -1;
    }
    return (int)ndim;
}

int pf_read_view(PyObject *memoryview, void *view) {
    Py_buffer buffer;
    if (!PyMemoryView_Check(memoryview)) {
        PyErr_SetString(PyExc_TypeError, "an array must arrive as a memoryview");
        return 0;
    }
    if (PyObject_GetBuffer(memoryview, &buffer, PyBUF_RECORDS_RO) < 0)
        return 0;
    pf_view *out = view;
    *out = (pf_view){.data = buffer.buf,
                     .element_bytes = (size_t)buffer.itemsize,
                     .ndim = (uint32_t)buffer.ndim};
    for (int axis = 0; axis < buffer.ndim && axis < PINFEED_MAX_DIMS; axis++) {
        out->shape[axis] = buffer.shape[axis];
        out->strides[axis] = buffer.strides[axis];
    }
    PyBuffer_Release(&buffer);
    return 1;
}

static PyObject *raise_with(PyObject *Py_UNUSED(module), PyObject *function) {
    pf_replace(&make_error, function);
    Py_RETURN_NONE;
}

PyMethodDef pf_error_functions[] = {{"raise_with", raise_with, METH_O, NULL}, {0}};
