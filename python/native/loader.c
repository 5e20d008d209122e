/* The loader. Any thread may call it: a lock, taken only without the GIL, makes them take turns. */
#include "native.h"

#include <pthread.h>
#include <stdatomic.h>
#include <structmember.h>
#include <time.h>

typedef struct loader_object {
    pf_object object;
    _Atomic(pinfeed_loader *) handle; /* NULL once closed */
    pthread_mutex_t lock;
    PyObject *source, *notices;
    pf_link held;
    uint64_t batches_given;
    uint32_t batch_size, ring_batches;
    unsigned long long position; /* of the next batch */
} loader_object;

/* Takes the lock, unless it gives NULL. */
static pinfeed_loader *begin_turn(loader_object *self, pinfeed_error *error) {
    if (pthread_mutex_lock(&self->lock) != 0) {
        *error = (pinfeed_error){PINFEED_ERROR_USAGE,
                                 "the loader is reading on this thread; call it between batches, "
                                 "and not from a signal's handler or its source's own code"};
        return NULL;
    }
    pinfeed_loader *loader = self->handle;
    if (!loader) {
        pthread_mutex_unlock(&self->lock);
        *error = (pinfeed_error){PINFEED_ERROR_USAGE, "the loader is closed; iterate over it anew"};
    }
    return loader;
}

static pinfeed_status end_turn(loader_object *self, pinfeed_status status) {
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* Sets `status` to `call`, an expression that uses `loader` and `error`. */
#define IN_TURN(call)                                                                              \
    PF_WITHOUT_GIL(pinfeed_loader *loader = begin_turn(self, &error);                              \
                   status = loader ? end_turn(self, call) : PINFEED_ERROR_USAGE)

/* The library calls this inside start() and next(), which run without the GIL. */
static void collect_notice(void *notices, pinfeed_notice kind, const char *message) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (!PyErr_Occurred()) {
        PyObject *notice = Py_BuildValue("iy", (int)kind, message);
        if (!notice || PyList_Append(notices, notice) < 0)
            PyErr_Clear();
        Py_XDECREF(notice);
    }
    PyGILState_Release(state);
}

/* `tuple` holds the loader's settings, and then those of each transform. */
static pinfeed_loader *create(pinfeed_source *source, PyObject *tuple,
                              const pinfeed_loader_options *base) {
    size_t count = (size_t)PyTuple_Size(tuple), taken = 0;
    const pinfeed_settings **settings = PyMem_Calloc(count + 1, sizeof(pinfeed_settings *));
    if (!settings) {
        PyErr_NoMemory();
        return NULL;
    }
    pf_py_settings *each;
    while (taken < count && PyArg_Parse(PyTuple_GetItem(tuple, (Py_ssize_t)taken), "O!",
                                        pf_settings_type.object, &each))
        settings[taken++] = each->handle;
    pinfeed_loader *loader = NULL;
    if (taken == count) {
        pinfeed_error error;
        pinfeed_status status;
        PF_WITHOUT_GIL(status = pinfeed_loader_create_with(source, settings[0], settings + 1,
                                                           count ? count - 1 : 0, base, &loader,
                                                           &error));
        if (status != PINFEED_OK)
            pf_raise(&error);
    }
    PyMem_Free(settings);
    return loader;
}

static PyObject *loader_new(PyTypeObject *type, PyObject *arguments, PyObject *names) {
    static char *keywords[] = {"source", "settings", "device", "index_field", "trace", NULL};
    pf_py_source *source;
    PyObject *settings, *device;
    int index_field, trace;
    if (!PyArg_ParseTupleAndKeywords(arguments, names, "O!O!Opp", keywords, pf_source_type.object,
                                     &source, &PyTuple_Type, &settings, &device, &index_field,
                                     &trace))
        return NULL;
    pinfeed_loader_options base = {.struct_size = sizeof base,
                                   .index_field = index_field,
                                   .trace = trace,
                                   .on_notice = collect_notice};
    if (Py_IS_TYPE(device, pf_device_type.object)) {
        if (pf_refuse_inherited((pf_object *)device))
            return NULL;
        base.opened_device = ((pf_py_device *)device)->handle;
    } else if (!PyArg_Parse(device, "z", &base.device)) {
        return NULL;
    }
    loader_object *self = pf_new_object(type);
    if (!self)
        return NULL;
    pthread_mutexattr_t checked;
    pthread_mutexattr_init(&checked);
    pthread_mutexattr_settype(&checked, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&self->lock, &checked);
    self->held = (pf_link){&self->held, &self->held};
    self->source = Py_NewRef((PyObject *)source);
    base.notice_user = self->notices = PyList_New(0);
    if (self->notices)
        self->handle = create(source->handle, settings, &base);
    if (self->handle)
        self->batch_size = pinfeed_loader_get_info(self->handle)->batch_size;
    else
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void end_loader(void *loader) {
    pinfeed_loader_destroy(loader);
}

static pf_py_batch *oldest_held(loader_object *self) {
    return (pf_py_batch *)((char *)self->held.next - offsetof(pf_py_batch, link));
}

static void close_loader(loader_object *self) {
    pinfeed_loader *loader =
        pf_inherited(&self->object) ? NULL : atomic_exchange(&self->handle, NULL);
    pinfeed_loader_cancel(loader);
    bool ends_now = loader && !pf_in_call_from_library();
    if (ends_now)
        PF_WITHOUT_GIL(pthread_mutex_lock(&self->lock), pinfeed_loader_destroy(loader),
                       pthread_mutex_unlock(&self->lock));
    else if (loader) /* it is garbage, or this thread is inside it */
        pf_end_safely(end_loader, loader, self->source);
    while (self->held.next != &self->held)
        if (ends_now)
            pf_batch_left_ring(oldest_held(self));
        else
            pf_unlink(self->held.next);
}

static void loader_dealloc(loader_object *self) {
    close_loader(self);
    Py_XDECREF(self->source);
    Py_XDECREF(self->notices);
    pf_free_object(self);
}

static PyObject *loader_close(loader_object *self, PyObject *Py_UNUSED(arguments)) {
    close_loader(self);
    Py_RETURN_NONE;
}

/* A batch leaves the ring if it would block the next one, or if the program evidently keeps it. */
static bool must_detach(loader_object *self) {
    uint32_t held = 0;
    for (const pf_link *link = self->held.next; link != &self->held; link = link->next)
        held++;
    return held && (held >= self->ring_batches || self->batches_given - oldest_held(self)->serial >
                                                      2 * (uint64_t)self->ring_batches);
}

static bool make_room(loader_object *self) {
    while (must_detach(self)) {
        pf_py_batch *batch = oldest_held(self);
        Py_INCREF((PyObject *)batch);
        pinfeed_error error;
        pinfeed_status status;
        const bool *keep = pf_fields_to_keep(batch);
        IN_TURN(keep ? pinfeed_batch_keep_fields(batch->handle, keep, &error)
                     : pinfeed_batch_detach(batch->handle, &error));
        if (status == PINFEED_OK)
            pf_batch_left_ring(batch);
        Py_DECREF((PyObject *)batch);
        if (status != PINFEED_OK) {
            pf_raise(&error);
            return false;
        }
    }
    return true;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

typedef struct step {
    pinfeed_batch *batch;
    uint64_t position;
    uint32_t ring_batches;
} step;

static pinfeed_status note_place(const pinfeed_loader *loader, step *out, pinfeed_status status) {
    const pinfeed_loader_info *info = pinfeed_loader_get_info(loader);
    out->position = info->position;
    out->ring_batches = info->ring_batches;
    return status;
}

static PyObject *hold(loader_object *self, const step *taken) {
    pf_py_batch *batch = pf_new_object(pf_batch_type.object);
    if (!batch) {
        pinfeed_batch_release(taken->batch);
        return NULL;
    }
    self->position = taken->position;
    self->ring_batches = taken->ring_batches;
    batch->handle = taken->batch;
    batch->serial = self->batches_given++;
    batch->link = (pf_link){self->held.previous, &self->held};
    self->held.previous = self->held.previous->next = &batch->link;
    return pf_hold_batch(batch);
}

/* Returns None at the end of an epoch. A timeout of 0 never expires. */
static PyObject *loader_next(loader_object *self, PyObject *timeout_object) {
    double timeout = PyFloat_AsDouble(timeout_object);
    if (PyErr_Occurred() || pf_refuse_inherited(&self->object))
        return NULL;
    double deadline = 0;
    while (make_room(self)) {
        step taken = {0};
        pinfeed_error error;
        pinfeed_status status;
        IN_TURN(
            note_place(loader, &taken,
                       pinfeed_loader_next_within(loader, PF_WAIT_SLICE_MS, &taken.batch, &error)));
        if (status == PINFEED_OK)
            return hold(self, &taken);
        if (status == PINFEED_END) {
            self->position = taken.position;
            Py_RETURN_NONE;
        }
        if (status < 0)
            return pf_raise(&error);
        if (pf_raise_interruption() || PyErr_CheckSignals() < 0)
            return NULL;
        /* The first slice may have opened the device, which the timeout does not cover. */
        if (deadline == 0)
            deadline = seconds_now() + timeout - PF_WAIT_SLICE_MS * 1e-3;
        if (timeout > 0 && seconds_now() >= deadline) {
            snprintf(error.message, sizeof error.message, "DataLoader timed out after %g seconds",
                     timeout);
            return pf_raise_text(PINFEED_TIMEOUT, error.message);
        }
    }
    return NULL;
}

static PyObject *loader_gather(loader_object *self, PyObject *arguments) {
    unsigned long long epoch;
    Py_buffer indices;
    if (pf_refuse_inherited(&self->object) || !make_room(self) ||
        !PyArg_ParseTuple(arguments, "Ky*", &epoch, &indices))
        return NULL;
    step taken = {0};
    pinfeed_error error;
    pinfeed_status status;
    IN_TURN(note_place(loader, &taken,
                       pinfeed_loader_gather(loader, epoch, indices.buf,
                                             (uint32_t)((size_t)indices.len / sizeof(int64_t)),
                                             &taken.batch, &error)));
    PyBuffer_Release(&indices);
    return status == PINFEED_OK ? hold(self, &taken) : pf_raise(&error);
}

typedef int64_t stride_list[PINFEED_MAX_DIMS];

static bool describe_view(PyObject *object, pinfeed_array *array, stride_list strides) {
    pf_view view;
    if (!pf_read_view(object, &view))
        return false;
    if (view.ndim > PINFEED_MAX_DIMS || view.element_bytes != pinfeed_dtype_size(array->dtype)) {
        PyErr_SetString(PyExc_TypeError, "rows must be memoryviews of the named type");
        return false;
    }
    array->data = view.data;
    array->ndim = view.ndim;
    memcpy(array->shape, view.shape, sizeof view.shape);
    array->strides = memcpy(strides, view.strides, sizeof view.strides);
    return true;
}

static PyObject *loader_transform(loader_object *self, PyObject *arguments) {
    const char *dtype;
    PyObject *views;
    if (pf_refuse_inherited(&self->object) || !make_room(self) ||
        !PyArg_ParseTuple(arguments, "sO!", &dtype, &PyTuple_Type, &views))
        return NULL;
    size_t count = (size_t)PyTuple_Size(views);
    pinfeed_array *arrays = PyMem_Calloc(count, sizeof *arrays + sizeof(stride_list));
    if (!arrays)
        return PyErr_NoMemory();
    stride_list *strides = (stride_list *)(arrays + count);
    bool described = true;
    for (size_t i = 0; described && i < count; i++) {
        arrays[i] = PINFEED_ARRAY(.dtype = pinfeed_dtype_from_name(dtype));
        described = describe_view(PyTuple_GetItem(views, (Py_ssize_t)i), &arrays[i], strides[i]);
    }
    step taken = {0};
    pinfeed_error error;
    pinfeed_status status = PINFEED_OK;
    if (described)
        IN_TURN(note_place(loader, &taken,
                           pinfeed_loader_transform(loader, arrays, count, &taken.batch, &error)));
    PyMem_Free(arrays);
    if (!described)
        return NULL;
    return status == PINFEED_OK ? hold(self, &taken) : pf_raise(&error);
}

static PyObject *loader_start(loader_object *self, PyObject *Py_UNUSED(arguments)) {
    if (pf_refuse_inherited(&self->object))
        return NULL;
    pinfeed_error error;
    pinfeed_status status;
    IN_TURN(pinfeed_loader_start(loader, &error));
    return pf_none_or_raise(status, &error);
}

static PyObject *loader_seek(loader_object *self, PyObject *arguments) {
    unsigned long long epoch, position;
    if (pf_refuse_inherited(&self->object) || !PyArg_ParseTuple(arguments, "KK", &epoch, &position))
        return NULL;
    pinfeed_error error;
    pinfeed_status status;
    IN_TURN(pinfeed_loader_seek(loader, epoch, position, &error));
    if (status == PINFEED_OK)
        self->position = position;
    return pf_none_or_raise(status, &error);
}

static PyObject *loader_set_order(loader_object *self, PyObject *arguments) {
    Py_buffer indices, sizes;
    if (pf_refuse_inherited(&self->object) ||
        !PyArg_ParseTuple(arguments, "y*z*", &indices, &sizes))
        return NULL;
    pinfeed_error error;
    pinfeed_status status;
    IN_TURN(pinfeed_loader_set_order(loader, indices.buf, (size_t)indices.len / sizeof(int64_t),
                                     sizes.buf, (size_t)sizes.len / sizeof(uint32_t), &error));
    PyBuffer_Release(&indices);
    PyBuffer_Release(&sizes);
    return pf_none_or_raise(status, &error);
}

static PyObject *loader_step(loader_object *self, PyObject *arguments) {
    unsigned long long epoch, position;
    if (pf_refuse_inherited(&self->object) || !PyArg_ParseTuple(arguments, "KK", &epoch, &position))
        return NULL;
    int64_t *indices = PyMem_Calloc(self->batch_size, sizeof *indices);
    if (!indices)
        return PyErr_NoMemory();
    pinfeed_step found = {.struct_size = sizeof found};
    pinfeed_error error;
    pinfeed_status status;
    IN_TURN(pinfeed_loader_step(loader, epoch, position, &found, indices, &error));
    PyObject *result = status == PINFEED_OK    ? pf_step_tuple(&found, indices)
                       : status == PINFEED_END ? Py_NewRef(Py_None)
                                               : pf_raise(&error);
    PyMem_Free(indices);
    return result;
}

static PyObject *loader_get_state(loader_object *self, PyObject *Py_UNUSED(arguments)) {
    if (pf_refuse_inherited(&self->object))
        return NULL;
    pinfeed_state state = {.struct_size = sizeof state};
    pinfeed_error error;
    pinfeed_status status;
    IN_TURN(pinfeed_loader_get_state(loader, &state, &error));
    return status == PINFEED_OK ? pf_state_tuple(&state) : pf_raise(&error);
}

static PyObject *loader_set_state(loader_object *self, PyObject *tuple) {
    pinfeed_state state;
    if (pf_refuse_inherited(&self->object) || !pf_read_state(tuple, &state))
        return NULL;
    pinfeed_error error;
    pinfeed_status status;
    IN_TURN(pinfeed_loader_set_state(loader, &state, &error));
    return pf_none_or_raise(status, &error);
}

static PyObject *loader_write_trace(loader_object *self, PyObject *arguments) {
    const char *path;
    if (pf_refuse_inherited(&self->object) || !PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    pinfeed_error error;
    pinfeed_status status;
    IN_TURN(pinfeed_loader_write_trace(loader, path, &error));
    return pf_none_or_raise(status, &error);
}

static PyObject *loader_stats(loader_object *self, PyObject *Py_UNUSED(arguments)) {
    if (pf_refuse_inherited(&self->object))
        return NULL;
    pinfeed_stats stats = {.struct_size = sizeof stats};
    pinfeed_error error;
    pinfeed_status status;
    IN_TURN(pinfeed_loader_get_stats(loader, &stats, &error));
    if (status != PINFEED_OK)
        return pf_raise(&error);
    return Py_BuildValue(
        "{ss sy sK sK sK sK sd sd sd sd sd sd sd sd sK sK sd}", "bottleneck",
        pinfeed_stage_name(stats.bottleneck), "advice", stats.advice, "batches",
        (unsigned long long)stats.batches, "samples", (unsigned long long)stats.samples, "skipped",
        (unsigned long long)stats.skipped, "transferred_bytes",
        (unsigned long long)stats.transferred_bytes, "first_batch_seconds",
        stats.first_batch_seconds, "steady_seconds", stats.steady_seconds, "wait_seconds",
        stats.wait_seconds, "read_seconds", stats.read_seconds, "decode_seconds",
        stats.decode_seconds, "transform_seconds", stats.transform_seconds, "transfer_seconds",
        stats.transfer_seconds, "worker_cpu_seconds", stats.worker_cpu_seconds, "device_decoded",
        (unsigned long long)stats.device_decoded, "fetched_bytes",
        (unsigned long long)stats.fetched_bytes, "network_seconds", stats.network_seconds);
}

static PyObject *info_dict(const pinfeed_loader_info *info) {
    return Py_BuildValue(
        "{sL sL ss sK sK sK sI sI sN sN sK}", "epoch_samples", (long long)info->epoch_samples,
        "epoch_batches", (long long)info->epoch_batches, "transfer",
        pf_transfer_name(info->transfer), "memory_budget", (unsigned long long)info->memory_budget,
        "ring_bytes", (unsigned long long)info->ring_bytes, "pinned_bytes",
        (unsigned long long)info->pinned_bytes, "ring_batches", info->ring_batches, "workers",
        info->workers, "device_transforms", PyBool_FromLong(info->device_transforms), "device_ops",
        PyBool_FromLong(info->device_ops), "bucket_size", (unsigned long long)info->bucket_size);
}

static PyObject *loader_info(loader_object *self, PyObject *Py_UNUSED(arguments)) {
    if (pf_refuse_inherited(&self->object))
        return NULL;
    /* The library is the package's own, so the struct cannot have grown. */
    pinfeed_loader_info info = {0};
    pinfeed_error error;
    pinfeed_status status;
    IN_TURN((info = *pinfeed_loader_get_info(loader), PINFEED_OK));
    return status == PINFEED_OK ? info_dict(&info) : pf_raise(&error);
}

/* The fields never change, and closing needs the GIL, so this takes no turn. */
static PyObject *loader_fields(loader_object *self, PyObject *Py_UNUSED(arguments)) {
    PyObject *fields = PyList_New(0);
    for (size_t i = 0; fields && self->handle && pinfeed_loader_field(self->handle, i); i++) {
        PyObject *field = pf_tensor_tuple(pinfeed_loader_field(self->handle, i));
        if (!field || PyList_Append(fields, field) < 0)
            Py_CLEAR(fields);
        Py_XDECREF(field);
    }
    return fields;
}

static PyMethodDef loader_methods[] = {
    {"start", (PyCFunction)loader_start, METH_NOARGS, NULL},
    {"next", (PyCFunction)loader_next, METH_O, NULL},
    {"transform", (PyCFunction)loader_transform, METH_VARARGS, NULL},
    {"gather", (PyCFunction)loader_gather, METH_VARARGS, NULL},
    {"seek", (PyCFunction)loader_seek, METH_VARARGS, NULL},
    {"step", (PyCFunction)loader_step, METH_VARARGS, NULL},
    {"set_order", (PyCFunction)loader_set_order, METH_VARARGS, NULL},
    {"get_state", (PyCFunction)loader_get_state, METH_NOARGS, NULL},
    {"set_state", (PyCFunction)loader_set_state, METH_O, NULL},
    {"write_trace", (PyCFunction)loader_write_trace, METH_VARARGS, NULL},
    {"stats", (PyCFunction)loader_stats, METH_NOARGS, NULL},
    {"info", (PyCFunction)loader_info, METH_NOARGS, NULL},
    {"fields", (PyCFunction)loader_fields, METH_NOARGS, NULL},
    {"close", (PyCFunction)loader_close, METH_NOARGS, NULL},
    {0},
};

static PyMemberDef loader_members[] = {
    {"notices", T_OBJECT_EX, offsetof(loader_object, notices), READONLY, NULL},
    {"batch_size", T_UINT, offsetof(loader_object, batch_size), READONLY, NULL},
    {"position", T_ULONGLONG, offsetof(loader_object, position), READONLY, NULL},
    {0},
};

pf_type pf_loader_type = {
    PF_TYPE("Loader", loader_object),
    .create = loader_new,
    .destroy = (destructor)loader_dealloc,
    .methods = loader_methods,
    .members = loader_members,
};
