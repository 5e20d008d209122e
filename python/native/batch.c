/* A batch, and the holds on it. Every view of a field has a hold on that field alone, and the slot
 * is released with the last hold. */
#include "native.h"

typedef struct hold_object {
    PyObject base;
    pf_py_batch *batch;
    PyObject *fields; /* a tuple of their numbers, or NULL for all */
} hold_object;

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
    pf_keep_interruption();
    PyErr_Clear();
    Py_XDECREF(number);
    Py_XDECREF(marker);
    PyErr_Restore(type, value, traceback);
    return released;
}

static void end_batch(void *batch) {
    pinfeed_batch_release(batch);
}

/* A framework's arrays have memory of their own, and no hold. */
static bool is_for_framework(const pf_py_batch *self) {
    return pf_is_framework(pinfeed_batch_get_info(self->handle)->device);
}

static void release(pf_py_batch *self) {
    if (is_for_framework(self)) {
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
    PyMem_Free(self->holds);
    pf_free_object(self);
}

pf_type pf_batch_type = {
    PF_TYPE("Slot", pf_py_batch),
    .destroy = (destructor)batch_dealloc,
};

static size_t count_fields(const pf_py_batch *self) {
    return pinfeed_batch_get_info(self->handle)->field_count;
}

static const bool *held_fields(pf_py_batch *self) {
    for (size_t i = 0; i < count_fields(self); i++)
        self->keep[i] = self->holds[i];
    return self->keep;
}

const bool *pf_fields_to_keep(pf_py_batch *batch) {
    return batch->fence || is_for_framework(batch) ? NULL : held_fields(batch);
}

/* A fence is no obstacle, since OpenCL frees a buffer only once the commands on it are over. */
static void free_unheld_fields(pf_py_batch *self) {
    if (self->has_left_ring && !pf_inherited(&self->object) && !is_for_framework(self))
        pinfeed_batch_keep_fields(self->handle, held_fields(self), NULL);
}

void pf_batch_left_ring(pf_py_batch *batch) {
    pf_unlink(&batch->link);
    batch->has_left_ring = true;
    free_unheld_fields(batch);
}

static void count_holds(const hold_object *self, int change) {
    size_t count = self->fields ? (size_t)PyTuple_Size(self->fields) : count_fields(self->batch);
    for (size_t i = 0; i < count; i++) {
        size_t field =
            self->fields ? PyLong_AsSize_t(PyTuple_GetItem(self->fields, (Py_ssize_t)i)) : i;
        self->batch->holds[field] += (size_t)change;
    }
}

static PyObject *new_hold(pf_py_batch *batch, PyObject *fields) {
    hold_object *self = PyObject_New(hold_object, pf_hold_type.object);
    if (self) {
        self->batch = (pf_py_batch *)Py_NewRef((PyObject *)batch);
        self->fields = Py_XNewRef(fields);
        count_holds(self, 1);
    }
    return (PyObject *)self;
}

PyObject *pf_hold_batch(pf_py_batch *batch) {
    size_t count = count_fields(batch);
    PyObject *hold = NULL;
    if ((batch->holds = PyMem_Calloc(count, sizeof *batch->holds + sizeof *batch->keep))) {
        batch->keep = (bool *)(batch->holds + count);
        hold = new_hold(batch, NULL);
    } else {
        PyErr_NoMemory();
    }
    Py_DECREF((PyObject *)batch);
    return hold;
}

static void hold_dealloc(hold_object *self) {
    count_holds(self, -1);
    if (Py_REFCNT((PyObject *)self->batch) > 1)
        free_unheld_fields(self->batch);
    Py_DECREF((PyObject *)self->batch);
    Py_XDECREF(self->fields);
    pf_free_object(self);
}

PyObject *pf_tensor_tuple(const pinfeed_tensor *tensor) {
    return Py_BuildValue("NsNN", pf_text(tensor->name), pinfeed_dtype_name(tensor->dtype),
                         pf_shape_tuple(tensor->shape, tensor->ndim),
                         PyLong_FromVoidPtr(tensor->handle));
}

static const pinfeed_tensor *find_tensor(hold_object *self, Py_ssize_t index) {
    const pinfeed_tensor *tensor = pinfeed_batch_field(self->batch->handle, (size_t)index);
    if (tensor && self->batch->holds[index])
        return tensor;
    if (!PyErr_Occurred())
        PyErr_SetString(PyExc_IndexError, "the batch has no such field");
    return NULL;
}

static PyObject *batch_field(hold_object *self, PyObject *index) {
    const pinfeed_tensor *tensor = find_tensor(self, PyLong_AsSsize_t(index));
    return tensor ? pf_tensor_tuple(tensor) : NULL;
}

static PyObject *batch_texts(hold_object *self, PyObject *index) {
    Py_ssize_t field = PyLong_AsSsize_t(index);
    const pinfeed_batch *batch = self->batch->handle;
    size_t size;
    if (!find_tensor(self, field))
        return NULL;
    if (!pinfeed_batch_text(batch, (size_t)field, 0, &size))
        Py_RETURN_NONE;
    uint32_t rows = pinfeed_batch_get_info(batch)->rows;
    PyObject *texts = PyList_New(rows);
    for (uint32_t row = 0; texts && row < rows; row++) {
        const char *bytes = pinfeed_batch_text(batch, (size_t)field, row, &size);
        PyObject *text = PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)size, "surrogateescape");
        if (text)
            PyList_SetItem(texts, row, text);
        else
            Py_CLEAR(texts);
    }
    return texts;
}

static PyObject *batch_only(hold_object *self, PyObject *fields) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(fields); i++)
        if (!find_tensor(self, PyLong_AsSsize_t(PyTuple_GetItem(fields, i))))
            return NULL;
    return new_hold(self->batch, fields);
}

static PyObject *batch_read(hold_object *self, PyObject *arguments) {
    Py_ssize_t index;
    Py_buffer out;
    if (pf_refuse_inherited(&self->batch->object) ||
        !PyArg_ParseTuple(arguments, "nw*", &index, &out))
        return NULL;
    const pinfeed_tensor *tensor = find_tensor(self, index);
    pinfeed_error error;
    pinfeed_status status = PINFEED_OK;
    if (tensor)
        PF_WITHOUT_GIL(status = pinfeed_batch_read(self->batch->handle, tensor->name, out.buf,
                                                   (size_t)out.len, &error));
    PyBuffer_Release(&out);
    return tensor ? pf_none_or_raise(status, &error) : NULL;
}

static PyObject *batch_info(hold_object *self, PyObject *Py_UNUSED(arguments)) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(self->batch->handle);
    return Py_BuildValue("KKII", (unsigned long long)info->epoch,
                         (unsigned long long)info->position, info->rows, info->samples);
}

static PyObject *batch_indices(hold_object *self, PyObject *Py_UNUSED(arguments)) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(self->batch->handle);
    return PyByteArray_FromStringAndSize((const char *)info->indices,
                                         (Py_ssize_t)(info->rows * sizeof *info->indices));
}

static PyObject *batch_padding(hold_object *self, PyObject *Py_UNUSED(arguments)) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(self->batch->handle);
    return PyByteArray_FromStringAndSize((const char *)info->padding, info->rows);
}

static PyMethodDef batch_methods[] = {
    {"field", (PyCFunction)batch_field, METH_O, NULL},
    {"texts", (PyCFunction)batch_texts, METH_O, NULL},
    {"only", (PyCFunction)batch_only, METH_VARARGS, NULL},
    {"read", (PyCFunction)batch_read, METH_VARARGS, NULL},
    {"info", (PyCFunction)batch_info, METH_NOARGS, NULL},
    {"indices", (PyCFunction)batch_indices, METH_NOARGS, NULL},
    {"padding", (PyCFunction)batch_padding, METH_NOARGS, NULL},
    {0},
};

static PyObject *get_fence(hold_object *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(self->batch->fence ? self->batch->fence : Py_None);
}

static int set_fence(hold_object *self, PyObject *fence, void *Py_UNUSED(closure)) {
    pf_replace(&self->batch->fence, fence);
    return 0;
}

static PyGetSetDef batch_properties[] = {
    {.name = "fence", .get = (getter)get_fence, .set = (setter)set_fence},
    {0},
};

pf_type pf_hold_type = {
    PF_TYPE("Batch", hold_object),
    .destroy = (destructor)hold_dealloc,
    .methods = batch_methods,
    .properties = batch_properties,
};
