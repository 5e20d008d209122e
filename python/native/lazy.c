/* Arrays that a Python object reads on demand. pinfeed/_lazy.py describes that object. */
#include "native.h"

/* An exception is no fault of a device here. */
static pinfeed_status of_data(pinfeed_status status) {
    return status == PINFEED_ERROR_DEVICE ? PINFEED_ERROR_DATA : status;
}

static unsigned long long address(const void *pointer) {
    return (uintptr_t)pointer;
}

static pinfeed_status read_rows(void *reader, const int64_t *rows, size_t count,
                                const int64_t *start, const int64_t *size, void *out,
                                pinfeed_error *error) {
    return of_data(pf_call_method(reader, "read", NULL, NULL, error, "(KnKKK)", address(rows),
                                  (Py_ssize_t)count, address(start), address(size), address(out)));
}

static pinfeed_status pick(void *reader, const int64_t *places, size_t count, void *out,
                           pinfeed_error *error) {
    return of_data(pf_call_method(reader, "pick", NULL, NULL, error, "(KnK)", address(places),
                                  (Py_ssize_t)count, address(out)));
}

static PyObject *lazy_source(PyObject *Py_UNUSED(module), PyObject *arguments) {
    pinfeed_lazy_array array = {.struct_size = sizeof array, .read = read_rows, .pick = pick};
    const char *dtype;
    PyObject *shape, *reader;
    pf_py_source *stored = NULL;
    if (!PyArg_ParseTuple(arguments, "ysO!O|O!", &array.name, &dtype, &PyTuple_Type, &shape,
                          &reader, pf_source_type.object, &stored))
        return NULL;
    int ndim = pf_read_shape(shape, array.shape, PINFEED_MAX_DIMS);
    if (ndim < 0)
        return NULL;
    array.ndim = (uint32_t)ndim;
    array.dtype = pinfeed_dtype_from_name(dtype);
    array.user = reader;
    array.source = stored ? stored->handle : NULL;
    pinfeed_source *handle;
    pinfeed_error error;
    pinfeed_status status = pinfeed_source_from_lazy_array(&array, &handle, &error);
    return pf_wrap_source(status, handle, arguments, &error);
}

PyMethodDef pf_lazy_functions[] = {
    {"lazy_source", lazy_source, METH_VARARGS, NULL},
    {0},
};
