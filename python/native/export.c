/* Lends memory through the buffer protocol and through DLPack. Either keeps its owner alive. */
#include "native.h"

typedef struct view_object {
    PyObject base;
    PyObject *owner;
    void *data;
    Py_ssize_t bytes;
} view_object;

static PyObject *view_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(names)) {
    PyObject *owner, *address;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(arguments, "OOn", &owner, &address, &bytes))
        return NULL;
    void *data = PyLong_AsVoidPtr(address);
    view_object *self = PyErr_Occurred() ? NULL : (view_object *)PyType_GenericAlloc(type, 0);
    if (self) {
        self->owner = Py_NewRef(owner);
        self->data = data;
        self->bytes = bytes;
    }
    return (PyObject *)self;
}

static void view_dealloc(view_object *self) {
    Py_DECREF(self->owner);
    pf_free_object(self);
}

static int view_get_buffer(PyObject *object, Py_buffer *buffer, int flags) {
    const view_object *self = (view_object *)object;
    return PyBuffer_FillInfo(buffer, object, self->data, self->bytes, 0, flags);
}

pf_type pf_view_type = {
    PF_TYPE("View", view_object),
    .create = view_new,
    .destroy = (destructor)view_dealloc,
    .get_buffer = view_get_buffer,
};

/* DLPack's binary layouts, before version 1.0 and from then on. */
typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_number;
    int32_t ndim;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_legacy {
    dl_tensor tensor;
    void *context;
    void (*destroy)(struct dl_legacy *self);
} dl_legacy;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*destroy)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

#define DL_FLAG_COPIED 2u
#define NUMPY_MAX_DIMS 64

typedef struct loan {
    dl_legacy legacy;
    dl_versioned versioned;
    PyObject *owner;
    int64_t shape[NUMPY_MAX_DIMS], strides[NUMPY_MAX_DIMS];
} loan;

/* A consumer may call this on any thread, and after Python has shut down. */
static void end_loan(loan *self) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_XDECREF(self->owner);
        PyGILState_Release(state);
    }
    free(self);
}

static void destroy_legacy(dl_legacy *self) {
    end_loan(self->context);
}

static void destroy_versioned(dl_versioned *self) {
    end_loan(self->context);
}

/* A consumer renames the capsule when it takes the loan over. */
static void destroy_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor"))
        destroy_legacy(PyCapsule_GetPointer(capsule, "dltensor"));
    else if (PyCapsule_IsValid(capsule, "dltensor_versioned"))
        destroy_versioned(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
}

static PyObject *dlpack(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *owner, *address, *shape, *capsule = NULL;
    dl_tensor tensor = {.type_lanes = 1};
    int versioned, copied;
    if (!PyArg_ParseTuple(arguments, "OO(ii)(bb)O!pp", &owner, &address, &tensor.device_type,
                          &tensor.device_number, &tensor.type_code, &tensor.type_bits,
                          &PyTuple_Type, &shape, &versioned, &copied))
        return NULL;
    tensor.data = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred())
        return NULL;
    loan *self = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    tensor.ndim = pf_read_shape(shape, self->shape, NUMPY_MAX_DIMS);
    if (tensor.ndim >= 0) {
        int64_t stride = 1;
        for (int axis = tensor.ndim - 1; axis >= 0; stride *= self->shape[axis--])
            self->strides[axis] = stride;
        tensor.shape = self->shape;
        tensor.strides = self->strides;
        self->legacy = (dl_legacy){tensor, self, destroy_legacy};
        self->versioned =
            (dl_versioned){1, 0, self, destroy_versioned, copied ? DL_FLAG_COPIED : 0, tensor};
        capsule = versioned ? PyCapsule_New(&self->versioned, "dltensor_versioned", destroy_capsule)
                            : PyCapsule_New(&self->legacy, "dltensor", destroy_capsule);
    }
    if (capsule)
        self->owner = Py_NewRef(owner);
    else
        free(self);
    return capsule;
}

PyMethodDef pf_export_functions[] = {{"dlpack", dlpack, METH_VARARGS, NULL}, {0}};
