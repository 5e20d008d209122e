/* A backend whose driver is a Python object, so that a framework's device runs under the same ring
 * as any other. pinfeed/_framework.py describes that object. Every handle is a Python reference.
 *
 * The library polls events with a ring's lock held, and a poll takes the GIL. So nothing may wait
 * for such a ring's lock while it holds the GIL: see pf_end_safely(). */
#include "native.h"

#include <pinfeed/backend.h>

typedef struct framework {
    pinfeed_backend table;
    char name[64];
    PyObject *driver;
} framework;

static void as_handle(PyObject *result, void *out) {
    *(void **)out = result == Py_None ? NULL : result;
    if (result == Py_None)
        Py_DECREF(result);
}

static void as_truth(PyObject *result, void *out) {
    *(bool *)out = result == Py_True;
    Py_DECREF(result);
}

static PyObject *driver_of(void *device) {
    return ((framework *)device)->driver;
}

static void drop(void *Py_UNUSED(device), void *handle) {
    pf_drop_reference(handle);
}

/* The device is adopted, so the library never looks for it. */
static pinfeed_status count_devices(uint32_t *count, pinfeed_error *Py_UNUSED(error)) {
    *count = 0;
    return PINFEED_OK;
}

static pinfeed_status describe_device(uint32_t Py_UNUSED(index),
                                      pinfeed_backend_device *Py_UNUSED(description),
                                      pinfeed_error *Py_UNUSED(error)) {
    return PINFEED_ERROR_UNSUPPORTED;
}

static pinfeed_status open_device(uint32_t Py_UNUSED(index), void **Py_UNUSED(device),
                                  pinfeed_error *Py_UNUSED(error)) {
    return PINFEED_ERROR_UNSUPPORTED;
}

static void close_device(void *device) {
    drop(device, driver_of(device));
    free(device);
}

/* A driver runs all of its commands in order, so every queue is the same one. */
static pinfeed_status create_queue(void *device, bool Py_UNUSED(timed), void **queue,
                                   pinfeed_error *Py_UNUSED(error)) {
    *queue = device;
    return PINFEED_OK;
}

static void destroy_queue(void *Py_UNUSED(device), void *Py_UNUSED(queue)) {
}

static pinfeed_status alloc_buffer(void *device, size_t Py_UNUSED(bytes), void **buffer,
                                   pinfeed_error *error) {
    return pf_call_driver(driver_of(device), "new_buffer", as_handle, buffer, error, "()");
}

static PyObject *build_shape(void *array_type) {
    const pinfeed_array_type *type = array_type;
    return pf_shape_tuple(type->shape, type->ndim);
}

static pinfeed_status retype_buffer(void *device, void *buffer, const pinfeed_array_type *type,
                                    pinfeed_error *error) {
    return pf_call_driver(driver_of(device), "retype", NULL, NULL, error, "(OsO&i)", buffer,
                          pinfeed_dtype_name(type->dtype), build_shape, type, (int)type->for_plan);
}

typedef struct pinned_block {
    PyObject *owner;
    void *address;
} pinned_block;

static void as_pinned_block(PyObject *result, void *out) {
    pinned_block *block = out;
    PyObject *address;
    if (PyArg_ParseTuple(result, "OO", &block->owner, &address) &&
        (block->address = PyLong_AsVoidPtr(address)))
        Py_INCREF(block->owner);
    Py_DECREF(result);
}

static pinfeed_status alloc_pinned(void *device, size_t bytes, void **pinned, void **address,
                                   pinfeed_error *error) {
    pinned_block block = {0};
    pinfeed_status status = pf_call_driver(driver_of(device), "alloc_pinned", as_pinned_block,
                                           &block, error, "(k)", bytes);
    *pinned = block.owner;
    *address = block.address;
    return status;
}

static void free_pinned(void *device, void *pinned, void *Py_UNUSED(address)) {
    drop(device, pinned);
}

static pinfeed_status write_buffer(void *device, void *Py_UNUSED(queue), void *buffer,
                                   size_t offset, const void *data, size_t bytes, bool blocking,
                                   void **done, pinfeed_error *error) {
    return pf_call_driver(driver_of(device), "write", as_handle, done, error, "(OkO&ki)", buffer,
                          offset, PyLong_FromVoidPtr, data, bytes, (int)blocking);
}

static pinfeed_status read_buffer(void *device, void *Py_UNUSED(queue), void *buffer, size_t offset,
                                  void *data, size_t bytes, pinfeed_error *error) {
    return pf_call_driver(driver_of(device), "read", NULL, NULL, error, "(OkO&k)", buffer, offset,
                          PyLong_FromVoidPtr, data, bytes);
}

static pinfeed_status poll_event(void *Py_UNUSED(device), void *event, pinfeed_error *error) {
    bool complete = false;
    pinfeed_status status = pf_call_driver(event, "query", as_truth, &complete, error, "()");
    return status == PINFEED_OK && !complete ? PINFEED_TIMEOUT : status;
}

static pinfeed_status prepare_plan(void *device, const pinfeed_plan *plan, void **prepared,
                                   pinfeed_error *error) {
    static const char *const kinds[] = {"dense", "ragged", "csr"};
    Py_ssize_t channel_bytes = (Py_ssize_t)(plan->channels * sizeof(float));
    pinfeed_status status = pf_call_driver(
        driver_of(device), "prepare_plan", as_handle, prepared, error, "(sss(kkk)y#y#ddiii)",
        kinds[plan->kind], pinfeed_dtype_name(plan->input_dtype),
        pinfeed_dtype_name(plan->output_dtype), plan->height, plan->width, plan->channels,
        plan->mean, channel_bytes, plan->scale, channel_bytes, (double)plan->normalize_total,
        (double)plan->pad_value, (int)plan->swap_rb, (int)plan->log1p, (int)plan->channels_first);
    return status == PINFEED_OK && !*prepared ? PINFEED_ERROR_UNSUPPORTED : status;
}

/* Python's loaders never pack fields, so the input starts its buffer. */
static pinfeed_status run_plan(void *device, void *Py_UNUSED(queue), void *prepared,
                               const pinfeed_plan_run *run, void **done, pinfeed_error *error) {
    return pf_call_driver(driver_of(device), "run_plan", as_handle, done, error, "(OOOIkk)",
                          prepared, run->input, run->output, run->rows, run->output_height,
                          run->output_width);
}

static const pinfeed_backend full_table = {
    .version = PINFEED_BACKEND_VERSION,
    .struct_size = sizeof full_table,
    .count_devices = count_devices,
    .describe_device = describe_device,
    .open_device = open_device,
    .close_device = close_device,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .alloc_buffer = alloc_buffer,
    .free_buffer = drop,
    .alloc_pinned = alloc_pinned,
    .free_pinned = free_pinned,
    .write = write_buffer,
    .read = read_buffer,
    .poll_event = poll_event,
    .release_event = drop,
    .prepare_plan = prepare_plan,
    .run_plan = run_plan,
    .destroy_plan = drop,
    .retype_buffer = retype_buffer,
};

static PyObject *adopt_framework(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *driver;
    const char *backend, *name, *pci_address;
    unsigned index;
    int pins, runs_plans;
    pinfeed_backend_device about = {.struct_size = sizeof about,
                                    .type = PINFEED_DEVICE_ACCELERATOR,
                                    .flags = PINFEED_BACKEND_WIDENS};
    if (!PyArg_ParseTuple(arguments, "OsIsskpp", &driver, &backend, &index, &name, &pci_address,
                          &about.memory_bytes, &pins, &runs_plans))
        return NULL;
    snprintf(about.name, sizeof about.name, "%s", name);
    snprintf(about.pci_address, sizeof about.pci_address, "%s", pci_address);
    framework *self = malloc(sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    *self = (framework){.table = full_table, .driver = driver};
    snprintf(self->name, sizeof self->name, "%s", backend);
    self->table.name = self->name;
    if (!pins) {
        self->table.alloc_pinned = NULL;
        self->table.free_pinned = NULL;
    }
    if (!runs_plans) {
        self->table.prepare_plan = NULL;
        self->table.run_plan = NULL;
        self->table.destroy_plan = NULL;
    }
    pinfeed_device *device;
    pinfeed_error error;
    if (pinfeed_device_adopt(&self->table, index, &about, self, &device, &error) != PINFEED_OK) {
        free(self);
        return pf_raise(&error);
    }
    Py_INCREF(driver);
    return pf_wrap_device(device);
}

static PyObject *has_backend(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    const pinfeed_backend *backend;
    PF_WITHOUT_GIL(backend = pinfeed_backend_find(name));
    return PyBool_FromLong(backend != NULL);
}

PyMethodDef pf_framework_functions[] = {
    {"adopt_framework", adopt_framework, METH_VARARGS, NULL},
    {"has_backend", has_backend, METH_VARARGS, NULL},
    {0},
};

bool pf_is_framework(const pinfeed_device *device) {
    return pinfeed_device_backend(device)->write == write_buffer;
}
