/* A batch. Every view of it holds a reference, so its slot is released with the last of them. */
#include "native.h"

#include <structmember.h>

void pf_unlink(pf_link *link) {
    if (!link->next)
        return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    *link = (pf_link){0};
}

/* Returns false if the consumer's queue gave no usable event. */
static bool release_after_fence(pf_py_batch *self) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *marker = PyObject_CallNoArgs(self->fence);
    PyObject *number = marker ? PyObject_GetAttrString(marker, "int_ptr") : NULL;
    void *event = number ? PyLong_AsVoidPtr(number) : NULL;
    bool released = event && pinfeed_batch_release_after(self->handle, event, NULL) == PINFEED_OK;
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        PyErr_SetInterrupt(); /* Ctrl-C landed in the fence: hand it on to the program */
    PyErr_Clear();
    Py_XDECREF(number);
    Py_XDECREF(marker);
    PyErr_Restore(type, value, traceback);
    return released;
}

static void end_batch(void *batch) {
    pinfeed_batch_release(batch);
}

static void release(pf_py_batch *self) {
    if (pf_is_framework(pinfeed_batch_get_info(self->handle)->device)) {
        pf_end_safely(end_batch, self->handle, NULL);
        return;
    }
    if (self->fence && release_after_fence(self))
        return;
    /* Without an event the buffers must never be written again. OpenCL frees a buffer only once
     * the commands that use it are over, so detaching is enough; failing that, they leak. */
    if (!self->fence || pinfeed_batch_detach(self->handle, NULL) == PINFEED_OK)
        pinfeed_batch_release(self->handle);
}

static void batch_dealloc(pf_py_batch *self) {
    pf_unlink(&self->link);
    if (self->handle && !pf_inherited(&self->object))
        release(self);
    Py_XDECREF(self->fence);
    Py_TYPE(self)->tp_free(self);
}

PyObject *pf_tensor_tuple(const pinfeed_tensor *tensor) {
    return Py_BuildValue("NsNN", pf_text(tensor->name), pinfeed_dtype_name(tensor->dtype),
                         pf_shape_tuple(tensor->shape, tensor->ndim),
                         PyLong_FromVoidPtr(tensor->handle));
}

static const pinfeed_tensor *find_tensor(pf_py_batch *self, Py_ssize_t index) {
    const pinfeed_tensor *tensor = pinfeed_batch_field(self->handle, (size_t)index);
    if (!tensor && !PyErr_Occurred())
        PyErr_SetString(PyExc_IndexError, "the batch has no such field");
    return tensor;
}

static PyObject *batch_field(pf_py_batch *self, PyObject *index) {
    const pinfeed_tensor *tensor = find_tensor(self, PyLong_AsSsize_t(index));
    return tensor ? pf_tensor_tuple(tensor) : NULL;
}

static PyObject *batch_read(pf_py_batch *self, PyObject *arguments) {
    Py_ssize_t index;
    Py_buffer out;
    if (pf_refuse_inherited(&self->object) || !PyArg_ParseTuple(arguments, "nw*", &index, &out))
        return NULL;
    const pinfeed_tensor *tensor = find_tensor(self, index);
    pinfeed_error error;
    pinfeed_status status = PINFEED_OK;
    if (tensor)
        PF_WITHOUT_GIL(status = pinfeed_batch_read(self->handle, tensor->name, out.buf,
                                                   (size_t)out.len, &error));
    PyBuffer_Release(&out);
    return tensor ? pf_none_or_raise(status, &error) : NULL;
}

static PyObject *batch_info(pf_py_batch *self, PyObject *Py_UNUSED(arguments)) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(self->handle);
    return Py_BuildValue("KKII", (unsigned long long)info->epoch,
                         (unsigned long long)info->position, info->rows, info->samples);
}

static PyObject *batch_indices(pf_py_batch *self, PyObject *Py_UNUSED(arguments)) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(self->handle);
    return PyByteArray_FromStringAndSize((const char *)info->indices,
                                         (Py_ssize_t)(info->rows * sizeof *info->indices));
}

static PyObject *batch_padding(pf_py_batch *self, PyObject *Py_UNUSED(arguments)) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(self->handle);
    return PyByteArray_FromStringAndSize((const char *)info->padding, info->rows);
}

static PyMethodDef batch_methods[] = {
    {"field", (PyCFunction)batch_field, METH_O, NULL},
    {"read", (PyCFunction)batch_read, METH_VARARGS, NULL},
    {"info", (PyCFunction)batch_info, METH_NOARGS, NULL},
    {"indices", (PyCFunction)batch_indices, METH_NOARGS, NULL},
    {"padding", (PyCFunction)batch_padding, METH_NOARGS, NULL},
    {0},
};

static PyMemberDef batch_members[] = {
    {.name = "fence", .type = T_OBJECT, .offset = offsetof(pf_py_batch, fence)},
    {0},
};

PyTypeObject pf_batch_type = {
    PF_TYPE("Batch", pf_py_batch),
    .tp_dealloc = (destructor)batch_dealloc,
    .tp_methods = batch_methods,
    .tp_members = batch_members,
};
