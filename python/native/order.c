/* An order without a source. It is plain memory, so it also serves a child of fork(). */
#include "native.h"

typedef struct order_object {
    PyObject base;
    pinfeed_order *handle;
} order_object;

static PyObject *order_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(names)) {
    long long samples;
    pf_py_settings *settings;
    if (!PyArg_ParseTuple(arguments, "LO!", &samples, pf_settings_type.object, &settings))
        return NULL;
    order_object *self = (order_object *)PyType_GenericAlloc(type, 0);
    pinfeed_error error;
    if (self &&
        pinfeed_order_create_with(samples, settings->handle, &self->handle, &error) != PINFEED_OK) {
        Py_DECREF((PyObject *)self);
        return pf_raise(&error);
    }
    return (PyObject *)self;
}

static void order_dealloc(order_object *self) {
    pinfeed_order_destroy(self->handle);
    pf_free_object(self);
}

PyObject *pf_step_tuple(const pinfeed_step *step, const int64_t *indices) {
    return Py_BuildValue("NIK", pf_shape_tuple(indices, step->rows), step->samples,
                         (unsigned long long)step->end);
}

/* Returns None at the end of an epoch. */
static PyObject *order_step(order_object *self, PyObject *arguments) {
    unsigned long long epoch, position;
    if (!PyArg_ParseTuple(arguments, "KK", &epoch, &position))
        return NULL;
    pinfeed_step step = {.struct_size = sizeof step};
    if (pinfeed_order_step(self->handle, epoch, position, &step, NULL, NULL) != PINFEED_OK)
        Py_RETURN_NONE;
    int64_t *indices = PyMem_Calloc(step.rows, sizeof *indices);
    if (!indices)
        return PyErr_NoMemory();
    pinfeed_order_step(self->handle, epoch, position, &step, indices, NULL);
    PyObject *result = pf_step_tuple(&step, indices);
    PyMem_Free(indices);
    return result;
}

static PyObject *order_info(order_object *self, PyObject *Py_UNUSED(arguments)) {
    return Py_BuildValue("{sLsL}", "epoch_samples",
                         (long long)pinfeed_order_epoch_samples(self->handle), "epoch_batches",
                         (long long)pinfeed_order_epoch_batches(self->handle));
}

static PyObject *order_get_state(order_object *self, PyObject *Py_UNUSED(arguments)) {
    pinfeed_state state = {.struct_size = sizeof state};
    pinfeed_error error;
    pinfeed_status status = pinfeed_order_get_state(self->handle, &state, &error);
    return status == PINFEED_OK ? pf_state_tuple(&state) : pf_raise(&error);
}

static PyObject *order_follow_state(order_object *self, PyObject *tuple) {
    pinfeed_state state;
    pinfeed_error error;
    if (!pf_read_state(tuple, &state))
        return NULL;
    return pf_none_or_raise(pinfeed_order_follow_state(self->handle, &state, &error), &error);
}

/* These have the names of a loader's, so that either can plan a run. */
static PyMethodDef order_methods[] = {
    {"step", (PyCFunction)order_step, METH_VARARGS, NULL},
    {"info", (PyCFunction)order_info, METH_NOARGS, NULL},
    {"get_state", (PyCFunction)order_get_state, METH_NOARGS, NULL},
    {"set_state", (PyCFunction)order_follow_state, METH_O, NULL},
    {0},
};

pf_type pf_order_type = {
    PF_TYPE("Order", order_object),
    .create = order_new,
    .destroy = (destructor)order_dealloc,
    .methods = order_methods,
};
