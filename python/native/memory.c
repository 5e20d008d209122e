/* Pinned memory, device buffers, and the events of uploads between them. */
#include "native.h"

typedef struct pinned_object {
    pf_object object;
    pinfeed_pinned *handle;
} pinned_object;

typedef struct buffer_object {
    pf_object object;
    pinfeed_buffer *handle;
} buffer_object;

/* It keeps both ends of its upload alive, and does not die before the upload is over. */
typedef struct event_object {
    pf_object object;
    pinfeed_event *handle;
    PyObject *buffer;
    Py_buffer data;
} event_object;

/* As long as a loader waits for a transfer before it calls the device lost. */
#define UPLOAD_TIMEOUT_MS 60000

static bool parse_allocation(PyObject *arguments, pinfeed_device **handle, size_t *bytes) {
    pf_py_device *device;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "O!n", pf_device_type.object, &device, &size) ||
        pf_refuse_inherited(&device->object))
        return false;
    *handle = device->handle;
    *bytes = size > 0 ? (size_t)size : 1; /* OpenCL has no empty buffers */
    return true;
}

static PyObject *finish_allocation(void *self, pinfeed_status status, const pinfeed_error *error) {
    if (status == PINFEED_OK)
        return self;
    Py_DECREF(self);
    return pf_raise(error);
}

static PyObject *pinned_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(names)) {
    pinfeed_device *device;
    size_t bytes;
    pinned_object *self = parse_allocation(arguments, &device, &bytes) ? pf_new_object(type) : NULL;
    if (!self)
        return NULL;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = pinfeed_pinned_create(device, bytes, &self->handle, &error));
    return finish_allocation(self, status, &error);
}

static void pinned_dealloc(pinned_object *self) {
    if (!pf_inherited(&self->object))
        PF_WITHOUT_GIL(pinfeed_pinned_destroy(self->handle));
    pf_free_object(self);
}

static PyObject *pinned_address(pinned_object *self, void *Py_UNUSED(closure)) {
    return PyLong_FromVoidPtr(pinfeed_pinned_data(self->handle));
}

static PyGetSetDef pinned_getters[] = {{.name = "address", .get = (getter)pinned_address}, {0}};

pf_type pf_pinned_type = {
    PF_TYPE("Pinned", pinned_object),
    .create = pinned_new,
    .destroy = (destructor)pinned_dealloc,
    .properties = pinned_getters,
};

static void event_dealloc(event_object *self) {
    pinfeed_status status = PINFEED_OK;
    if (self->handle && !pf_inherited(&self->object))
        PF_WITHOUT_GIL(status = pinfeed_event_wait(self->handle, UPLOAD_TIMEOUT_MS, NULL),
                       pinfeed_event_destroy(self->handle));
    if (status != PINFEED_TIMEOUT) { /* else the device may yet touch them, so they leak */
        PyBuffer_Release(&self->data);
        Py_XDECREF(self->buffer);
    }
    pf_free_object(self);
}

static PyObject *event_done(event_object *self, PyObject *Py_UNUSED(arguments)) {
    if (pf_refuse_inherited(&self->object))
        return NULL;
    return PyBool_FromLong(!self->handle ||
                           pinfeed_event_wait(self->handle, 0, NULL) != PINFEED_TIMEOUT);
}

static PyObject *event_wait(event_object *self, PyObject *Py_UNUSED(arguments)) {
    if (pf_refuse_inherited(&self->object))
        return NULL;
    if (!self->handle)
        Py_RETURN_NONE;
    for (int waited = 0; waited < UPLOAD_TIMEOUT_MS; waited += PF_WAIT_SLICE_MS) {
        pinfeed_error error;
        pinfeed_status status;
        PF_WITHOUT_GIL(status = pinfeed_event_wait(self->handle, PF_WAIT_SLICE_MS, &error));
        if (status != PINFEED_TIMEOUT)
            return pf_none_or_raise(status, &error);
        if (pf_raise_interruption() || PyErr_CheckSignals() < 0)
            return NULL;
    }
    return pf_raise_text(PINFEED_ERROR_DEVICE, "an upload has not completed in a minute; the "
                                               "device is probably lost: run `pinfeed doctor`");
}

static PyMethodDef event_methods[] = {
    {"done", (PyCFunction)event_done, METH_NOARGS, NULL},
    {"wait", (PyCFunction)event_wait, METH_NOARGS, NULL},
    {0},
};

pf_type pf_event_type = {
    PF_TYPE("Event", event_object),
    .destroy = (destructor)event_dealloc,
    .methods = event_methods,
};

static PyObject *buffer_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(names)) {
    pinfeed_device *device;
    size_t bytes;
    buffer_object *self = parse_allocation(arguments, &device, &bytes) ? pf_new_object(type) : NULL;
    if (!self)
        return NULL;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = pinfeed_buffer_create(device, bytes, &self->handle, &error));
    return finish_allocation(self, status, &error);
}

static void buffer_dealloc(buffer_object *self) {
    if (!pf_inherited(&self->object))
        PF_WITHOUT_GIL(pinfeed_buffer_release(self->handle));
    pf_free_object(self);
}

static PyObject *buffer_upload(buffer_object *self, PyObject *data) {
    event_object *event =
        pf_refuse_inherited(&self->object) ? NULL : pf_new_object(pf_event_type.object);
    if (!event)
        return NULL;
    if (PyObject_GetBuffer(data, &event->data, PyBUF_C_CONTIGUOUS) < 0) {
        Py_DECREF((PyObject *)event);
        return NULL;
    }
    event->buffer = Py_NewRef((PyObject *)self);
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = pinfeed_buffer_upload(self->handle, 0, event->data.buf,
                                                  (size_t)event->data.len, &event->handle, &error));
    return finish_allocation(event, status, &error);
}

static PyObject *buffer_read(buffer_object *self, PyObject *arguments) {
    Py_buffer out;
    if (pf_refuse_inherited(&self->object) || !PyArg_ParseTuple(arguments, "w*", &out))
        return NULL;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = pinfeed_buffer_read(self->handle, 0, out.buf, (size_t)out.len, &error));
    PyBuffer_Release(&out);
    return pf_none_or_raise(status, &error);
}

static PyObject *buffer_handle(buffer_object *self, void *Py_UNUSED(closure)) {
    return PyLong_FromVoidPtr(pinfeed_buffer_handle(self->handle));
}

static PyMethodDef buffer_methods[] = {
    {"upload", (PyCFunction)buffer_upload, METH_O, NULL},
    {"read", (PyCFunction)buffer_read, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef buffer_getters[] = {{.name = "handle", .get = (getter)buffer_handle}, {0}};

pf_type pf_buffer_type = {
    PF_TYPE("Buffer", buffer_object),      .create = buffer_new,
    .destroy = (destructor)buffer_dealloc, .methods = buffer_methods,
    .properties = buffer_getters,
};
