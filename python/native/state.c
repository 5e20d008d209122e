/* A loader's state, as a tuple and as a file. */
#include "native.h"

PyObject *pf_state_tuple(const pinfeed_state *state) {
    return Py_BuildValue("IKKKKKK", state->version, (unsigned long long)state->seed,
                         (unsigned long long)state->epoch, (unsigned long long)state->position,
                         (unsigned long long)state->source_length,
                         (unsigned long long)state->data_fingerprint,
                         (unsigned long long)state->order_fingerprint);
}

int pf_read_state(PyObject *tuple, void *state) {
    unsigned version;
    unsigned long long seed, epoch, position, length, data, order;
    if (!PyArg_ParseTuple(tuple, "IKKKKKK", &version, &seed, &epoch, &position, &length, &data,
                          &order))
        return 0;
    *(pinfeed_state *)state = (pinfeed_state){
        .struct_size = sizeof(pinfeed_state),
        .version = version,
        .seed = seed,
        .epoch = epoch,
        .position = position,
        .source_length = length,
        .data_fingerprint = data,
        .order_fingerprint = order,
    };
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
