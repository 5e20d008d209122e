/* A loader's state, as a tuple and as a file. */
#include "native.h"

/* The version, and then the members from `seed` on, which are all of one type. */
enum { PLAIN_MEMBERS = 6, MIXTURE_MEMBERS = 11 };

static uint64_t *member_at(pinfeed_state *state, Py_ssize_t at) {
    return (uint64_t *)((char *)state + offsetof(pinfeed_state, seed)) + at;
}

PyObject *pf_state_tuple(const pinfeed_state *given) {
    pinfeed_state state = *given;
    Py_ssize_t count =
        state.mix_sources ? MIXTURE_MEMBERS + (Py_ssize_t)state.mix_sources : PLAIN_MEMBERS;
    PyObject *tuple = PyTuple_New(1 + count);
    for (Py_ssize_t i = 0; tuple && i <= count; i++) {
        PyObject *value =
            PyLong_FromUnsignedLongLong(i ? *member_at(&state, i - 1) : state.version);
        if (value)
            PyTuple_SetItem(tuple, i, value);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

int pf_read_state(PyObject *tuple, void *out) {
    pinfeed_state *state = out;
    Py_ssize_t count = PyTuple_Size(tuple) - 1;
    if (count < PLAIN_MEMBERS || count > MIXTURE_MEMBERS + PINFEED_MIX_MAX_SOURCES) {
        PyErr_SetString(PyExc_TypeError, "this is not the tuple of a state");
        return 0;
    }
    *state = (pinfeed_state){.struct_size = sizeof *state};
    for (Py_ssize_t i = 0; i <= count; i++) {
        unsigned long long value;
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "K", &value))
            return 0;
        if (i)
            *member_at(state, i - 1) = value;
        else
            state->version = (uint32_t)value;
    }
    return 1;
}

static PyObject *save_state(PyObject *Py_UNUSED(module), PyObject *arguments) {
    pinfeed_state state;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O&y", pf_read_state, &state, &path))
        return NULL;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = pinfeed_state_save(&state, path, &error));
    return pf_none_or_raise(status, &error);
}

static PyObject *load_state(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    pinfeed_state state = {.struct_size = sizeof state};
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = pinfeed_state_load(path, &state, &error));
    return status == PINFEED_OK ? pf_state_tuple(&state) : pf_raise(&error);
}

static PyObject *check_trace_path(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    pinfeed_error error;
    return pf_none_or_raise(
        pinfeed_check_file_kind(path, PINFEED_TRACE_SIGNATURE, "a trace", &error), &error);
}

PyMethodDef pf_state_functions[] = {
    {"check_trace_path", check_trace_path, METH_VARARGS, NULL},
    {"save_state", save_state, METH_VARARGS, NULL},
    {"load_state", load_state, METH_VARARGS, NULL},
    {0},
};
