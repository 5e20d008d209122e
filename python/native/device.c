/* Devices: listing, opening, and adopting a framework's OpenCL context. */
#include "native.h"

#ifdef PF_HAVE_OPENCL
#include <pinfeed/opencl.h>
#endif

const char *pf_transfer_name(pinfeed_transfer transfer) {
    return transfer == PINFEED_TRANSFER_ZERO_COPY ? "zero-copy" : "staged";
}

static PyObject *info_dict(const pinfeed_device_info *info) {
    static const char *const types[] = {"host", "cpu", "gpu", "accelerator"};
    const char *type = info->type <= PINFEED_DEVICE_ACCELERATOR ? types[info->type] : "unknown";
    return Py_BuildValue(
        "{sN sN sN sN sN sN sK sK ss ss sN sN sN}", "string", pf_text(info->string), "backend",
        pf_text(info->backend), "name", pf_text(info->name), "vendor", pf_text(info->vendor),
        "driver", pf_text(info->driver), "pci_address", pf_text(info->pci_address), "memory_bytes",
        (unsigned long long)info->memory_bytes, "max_buffer_bytes",
        (unsigned long long)info->max_buffer_bytes, "type", type, "auto_transfer",
        pf_transfer_name(info->auto_transfer), "unified_memory",
        PyBool_FromLong(info->unified_memory), "pinned_memory",
        PyBool_FromLong(info->pinned_memory), "transforms", PyBool_FromLong(info->transforms));
}

PyObject *pf_wrap_device(pinfeed_device *handle) {
    pf_py_device *self = pf_new_object(pf_device_type.object);
    if (self)
        self->handle = handle;
    else
        pinfeed_device_release(handle);
    return (PyObject *)self;
}

static void device_dealloc(pf_py_device *self) {
    if (!pf_inherited(&self->object))
        PF_WITHOUT_GIL(pinfeed_device_release(self->handle));
    pf_free_object(self);
}

static PyObject *device_info(pf_py_device *self, PyObject *Py_UNUSED(arguments)) {
    return info_dict(pinfeed_device_get_info(self->handle));
}

static PyObject *device_opencl(pf_py_device *self, PyObject *Py_UNUSED(arguments)) {
    void *context = NULL, *id = NULL;
#ifdef PF_HAVE_OPENCL
    context = pinfeed_opencl_context(self->handle);
    id = pinfeed_opencl_device_id(self->handle);
#else
    (void)self;
#endif
    return Py_BuildValue("NN", PyLong_FromVoidPtr(context), PyLong_FromVoidPtr(id));
}

static PyMethodDef device_methods[] = {
    {"info", (PyCFunction)device_info, METH_NOARGS, NULL},
    {"opencl", (PyCFunction)device_opencl, METH_NOARGS, NULL},
    {0},
};

pf_type pf_device_type = {
    PF_TYPE("Device", pf_py_device),
    .destroy = (destructor)device_dealloc,
    .methods = device_methods,
};

static PyObject *open_device(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *string;
    unsigned local_rank = 0;
    if (!PyArg_ParseTuple(arguments, "z|I", &string, &local_rank))
        return NULL;
    pinfeed_device *handle;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = pinfeed_device_open_for_rank(string, local_rank, &handle, &error));
    return status == PINFEED_OK ? pf_wrap_device(handle) : pf_raise(&error);
}

static PyObject *wrap_opencl(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *context_number, *id_number;
    if (!PyArg_ParseTuple(arguments, "OO", &context_number, &id_number))
        return NULL;
#ifdef PF_HAVE_OPENCL
    cl_context context = PyLong_AsVoidPtr(context_number);
    cl_device_id id = PyLong_AsVoidPtr(id_number);
    if (PyErr_Occurred())
        return NULL;
    pinfeed_device *handle;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = pinfeed_opencl_wrap_device(context, id, &handle, &error));
    return status == PINFEED_OK ? pf_wrap_device(handle) : pf_raise(&error);
#else
    return pf_raise_text(PINFEED_ERROR_UNSUPPORTED,
                         "this build has no OpenCL; install opencl-c-headers and reinstall");
#endif
}

/* NULL, with no exception set, past the last entry. */
typedef PyObject *list_entry(const pinfeed_device_list *list, size_t index);

static PyObject *device_entry(const pinfeed_device_list *list, size_t index) {
    const pinfeed_device_info *info = pinfeed_device_list_get(list, index);
    return info ? info_dict(info) : NULL;
}

static PyObject *problem_entry(const pinfeed_device_list *list, size_t index) {
    const char *problem = pinfeed_device_list_problem(list, index);
    return problem ? PyBytes_FromString(problem) : NULL;
}

static PyObject *survey(list_entry *entry_at) {
    pinfeed_device_list *list;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = pinfeed_device_list_create(&list, &error));
    if (status != PINFEED_OK)
        return pf_raise(&error);
    PyObject *found = PyList_New(0);
    PyObject *entry;
    for (size_t i = 0; !PyErr_Occurred() && (entry = entry_at(list, i)); i++) {
        PyList_Append(found, entry);
        Py_DECREF(entry);
    }
    pinfeed_device_list_destroy(list);
    if (PyErr_Occurred())
        Py_CLEAR(found);
    return found;
}

static PyObject *list_devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return survey(device_entry);
}

static PyObject *list_problems(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return survey(problem_entry);
}

static PyObject *launcher_ranks(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    pinfeed_ranks ranks = {.struct_size = sizeof ranks};
    pinfeed_error error;
    if (pinfeed_ranks_from_launcher(&ranks, &error) != PINFEED_OK)
        return pf_raise(&error);
    return Py_BuildValue("IIII", ranks.rank, ranks.world_size, ranks.local_rank, ranks.local_size);
}

PyMethodDef pf_device_functions[] = {
    {"open_device", open_device, METH_VARARGS, NULL},
    {"wrap_opencl", wrap_opencl, METH_VARARGS, NULL},
    {"list_devices", list_devices, METH_NOARGS, NULL},
    {"list_problems", list_problems, METH_NOARGS, NULL},
    {"launcher_ranks", launcher_ranks, METH_NOARGS, NULL},
    {0},
};
