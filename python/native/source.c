/* Sources: from files, from arrays, from a Python function, and from other sources. */
#include "native.h"

PyObject *pf_wrap_source(pinfeed_status status, pinfeed_source *handle, PyObject *borrowed,
                         const pinfeed_error *error) {
    if (status != PINFEED_OK)
        return pf_raise(error);
    pf_py_source *self = pf_new_object(pf_source_type.object);
    if (!self) {
        pinfeed_source_release(handle);
        return NULL;
    }
    self->handle = handle;
    self->borrowed = Py_XNewRef(borrowed);
    return (PyObject *)self;
}

static void source_dealloc(pf_py_source *self) {
    if (!pf_inherited(&self->object))
        PF_WITHOUT_GIL(pinfeed_source_release(self->handle));
    Py_XDECREF(self->borrowed);
    pf_free_object(self);
}

static PyObject *text_tuple(const char *const *texts, size_t count) {
    if (!texts)
        Py_RETURN_NONE;
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *text = pf_text(texts[i]);
        if (text)
            PyTuple_SetItem(tuple, (Py_ssize_t)i, text);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *source_fields(pf_py_source *self, PyObject *Py_UNUSED(arguments)) {
    static const char *const kinds[] = {"dense", "ragged", "csr", "sequence"};
    static const char *const roles[] = {NULL, "image", "mask", "boxes", "text"};
    size_t count = pinfeed_source_field_count(self->handle);
    PyObject *fields = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; fields && i < count; i++) {
        const pinfeed_field *field = pinfeed_source_field(self->handle, i);
        size_t columns = field->ndim ? (size_t)field->shape[field->ndim - 1] : 0;
        PyObject *entry = Py_BuildValue(
            "{sN ss ss sN sN sN sN sz sN sN}", "name", pf_text(field->name), "kind",
            kinds[field->kind], "dtype_name", pinfeed_dtype_name(field->dtype), "shape",
            pf_shape_tuple(field->shape, field->ndim), "max_stored_values",
            field->kind == PINFEED_FIELD_CSR ? PyLong_FromLongLong(field->max_stored_values)
                                             : Py_NewRef(Py_None),
            "class_names", text_tuple(field->class_names, field->class_count), "column_names",
            text_tuple(field->column_names, columns), "role", roles[field->role], "view_of",
            field->view_of ? pf_text(field->view_of) : Py_NewRef(Py_None), "sample_rate",
            field->sample_rate ? PyLong_FromLong(field->sample_rate) : Py_NewRef(Py_None));
        if (entry)
            PyTuple_SetItem(fields, (Py_ssize_t)i, entry);
        else
            Py_CLEAR(fields);
    }
    return fields;
}

static PyObject *source_length(pf_py_source *self, PyObject *Py_UNUSED(arguments)) {
    return PyLong_FromLongLong(pinfeed_source_length(self->handle));
}

static PyObject *source_format(pf_py_source *self, PyObject *Py_UNUSED(arguments)) {
    return pf_text(pinfeed_source_format(self->handle));
}

static PyObject *source_take_warning(pf_py_source *self, PyObject *Py_UNUSED(arguments)) {
    return Py_BuildValue("y", pinfeed_source_take_warning(self->handle));
}

static PyObject *source_subset(pf_py_source *self, PyObject *arguments) {
    Py_buffer indices;
    if (!PyArg_ParseTuple(arguments, "y*", &indices))
        return NULL;
    pinfeed_source *handle;
    pinfeed_error error;
    pinfeed_status status = pinfeed_source_subset(
        self->handle, indices.buf, (size_t)indices.len / sizeof(int64_t), &handle, &error);
    PyBuffer_Release(&indices);
    /* Python frees a long chain of tuples without deep recursion. */
    PyObject *whole = PyTuple_Pack(1, self), *subset = NULL;
    if (whole)
        subset = pf_wrap_source(status, handle, whole, &error);
    else
        pinfeed_source_release(handle);
    Py_XDECREF(whole);
    return subset;
}

static PyObject *source_decodes_images(pf_py_source *self, PyObject *Py_UNUSED(arguments)) {
    return PyBool_FromLong(pinfeed_source_decodes_images(self->handle));
}

static PyObject *source_mixed_count(pf_py_source *self, PyObject *Py_UNUSED(arguments)) {
    return PyLong_FromSize_t(pinfeed_source_mixed_count(self->handle));
}

static PyObject *source_augment(pf_py_source *self, PyObject *arguments) {
    pf_py_settings *settings;
    if (!PyArg_ParseTuple(arguments, "O!", pf_settings_type.object, &settings))
        return NULL;
    pinfeed_source *handle;
    pinfeed_error error;
    pinfeed_status status = pinfeed_source_augment(self->handle, settings->handle, &handle, &error);
    return pf_wrap_source(status, handle, (PyObject *)self, &error);
}

static PyObject *source_fit_rows(pf_py_source *self, PyObject *arguments) {
    pf_py_settings *settings;
    if (!PyArg_ParseTuple(arguments, "O!", pf_settings_type.object, &settings))
        return NULL;
    pinfeed_source *handle;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status =
                       pinfeed_source_fit_rows(self->handle, settings->handle, &handle, &error));
    return pf_wrap_source(status, handle, (PyObject *)self, &error);
}

static PyMethodDef source_methods[] = {
    {"augment", (PyCFunction)source_augment, METH_VARARGS, NULL},
    {"decodes_images", (PyCFunction)source_decodes_images, METH_NOARGS, NULL},
    {"fields", (PyCFunction)source_fields, METH_NOARGS, NULL},
    {"fit_rows", (PyCFunction)source_fit_rows, METH_VARARGS, NULL},
    {"length", (PyCFunction)source_length, METH_NOARGS, NULL},
    {"mixed_count", (PyCFunction)source_mixed_count, METH_NOARGS, NULL},
    {"format", (PyCFunction)source_format, METH_NOARGS, NULL},
    {"subset", (PyCFunction)source_subset, METH_VARARGS, NULL},
    {"take_warning", (PyCFunction)source_take_warning, METH_NOARGS, NULL},
    {0},
};

pf_type pf_source_type = {
    PF_TYPE("Source", pf_py_source),
    .destroy = (destructor)source_dealloc,
    .methods = source_methods,
};

typedef pinfeed_status opener(const char *const *inputs, size_t count,
                              const pinfeed_settings *settings, pinfeed_source **out,
                              pinfeed_error *error);

static PyObject *open_by(opener *open, PyObject *arguments) {
    PyObject *tuple;
    pf_py_settings *settings;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyTuple_Type, &tuple, pf_settings_type.object,
                          &settings))
        return NULL;
    const char **inputs = pf_read_texts(tuple);
    if (!inputs)
        return NULL;
    size_t count = (size_t)PyTuple_Size(tuple);
    pinfeed_source *handle;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = open(inputs, count, settings->handle, &handle, &error));
    PyMem_Free(inputs);
    return pf_wrap_source(status, handle, NULL, &error);
}

static PyObject *open_source(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return open_by(pinfeed_source_open_with, arguments);
}

static PyObject *open_image_files(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return open_by(pinfeed_source_from_image_files, arguments);
}

/* The arrays arrive as memoryviews, which stop their owners from moving the data. */
static PyObject *array_source(PyObject *Py_UNUSED(module), PyObject *arguments) {
    pinfeed_array array = {.struct_size = sizeof array};
    const char *dtype, *pointer_dtype = NULL, *column_dtype = NULL;
    PyObject *shape;
    pf_view values, pointers = {0}, columns = {0};
    if (!PyArg_ParseTuple(arguments, "ysO!O&|sO&sO&", &array.name, &dtype, &PyTuple_Type, &shape,
                          pf_read_view, &values, &pointer_dtype, pf_read_view, &pointers,
                          &column_dtype, pf_read_view, &columns))
        return NULL;
    int ndim = pf_read_shape(shape, array.shape, PINFEED_MAX_DIMS);
    if (ndim < 0)
        return NULL;
    array.ndim = (uint32_t)ndim;
    array.dtype = pinfeed_dtype_from_name(dtype);
    array.data = values.data;
    if (pointer_dtype) {
        array.row_pointers = pointers.data;
        array.row_pointer_dtype = pinfeed_dtype_from_name(pointer_dtype);
        array.columns = columns.data;
        array.column_dtype = pinfeed_dtype_from_name(column_dtype);
        array.stored_values = values.shape[0];
    } else {
        array.strides = values.strides;
    }
    pinfeed_source *handle;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = pinfeed_source_from_arrays(&array, 1, &handle, &error));
    return pf_wrap_source(status, handle, arguments, &error);
}

static PyObject *source_for_rows(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *shape;
    const char *dtype;
    unsigned most_rows;
    int ragged;
    if (!PyArg_ParseTuple(arguments, "IsO!p", &most_rows, &dtype, &PyTuple_Type, &shape, &ragged))
        return NULL;
    pinfeed_field field =
        PINFEED_FIELD(.name = "x", .dtype = pinfeed_dtype_from_name(dtype),
                      .kind = ragged ? PINFEED_FIELD_RAGGED : PINFEED_FIELD_DENSE);
    int ndim = pf_read_shape(shape, field.shape, PINFEED_MAX_DIMS - 1);
    if (ndim < 0)
        return NULL;
    field.ndim = (uint32_t)ndim;
    pinfeed_source *handle;
    pinfeed_error error;
    pinfeed_status status = pinfeed_source_for_rows(&field, most_rows, &handle, &error);
    return pf_wrap_source(status, handle, NULL, &error);
}

static PyObject *combine_sources(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *parts;
    int side_by_side;
    const char *weights = NULL; /* a double for each part, to mix them */
    Py_ssize_t weight_bytes;
    if (!PyArg_ParseTuple(arguments, "O!p|y#", &PyTuple_Type, &parts, &side_by_side, &weights,
                          &weight_bytes))
        return NULL;
    size_t count = (size_t)PyTuple_Size(parts);
    if (weights && (size_t)weight_bytes != count * sizeof(double))
        return PyErr_Format(PyExc_TypeError, "%zu sources need as many weights", count);
    pinfeed_source **handles = PyMem_Calloc(count, sizeof *handles);
    if (!handles)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++) {
        PyObject *part = PyTuple_GetItem(parts, (Py_ssize_t)i);
        if (!Py_IS_TYPE(part, pf_source_type.object)) {
            PyMem_Free(handles);
            return PyErr_Format(PyExc_TypeError, "%R is not a source", part);
        }
        handles[i] = ((pf_py_source *)part)->handle;
    }
    pinfeed_source *handle;
    pinfeed_error error;
    pinfeed_status status =
        weights        ? pinfeed_source_mix(handles, (const void *)weights, count, &handle, &error)
        : side_by_side ? pinfeed_source_join(handles, count, &handle, &error)
                       : pinfeed_source_concat(handles, count, &handle, &error);
    PyMem_Free(handles);
    return pf_wrap_source(status, handle, parts, &error);
}

PyMethodDef pf_source_functions[] = {
    {"open_source", open_source, METH_VARARGS, NULL},
    {"open_image_files", open_image_files, METH_VARARGS, NULL},
    {"array_source", array_source, METH_VARARGS, NULL},
    {"source_for_rows", source_for_rows, METH_VARARGS, NULL},
    {"combine_sources", combine_sources, METH_VARARGS, NULL},
    {0},
};
