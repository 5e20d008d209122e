/* Settings, and the schema behind them. No option is known here by name. */
#include "native.h"

static PyObject *settings_new(PyTypeObject *type, PyObject *Py_UNUSED(arguments),
                              PyObject *Py_UNUSED(names)) {
    pf_py_settings *self = (pf_py_settings *)type->tp_alloc(type, 0);
    pinfeed_error error;
    if (self && pinfeed_settings_create(&self->handle, &error) != PINFEED_OK) {
        Py_DECREF(self);
        return pf_raise(&error);
    }
    return (PyObject *)self;
}

static void settings_dealloc(pf_py_settings *self) {
    pinfeed_settings_destroy(self->handle);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *option_dict(const pinfeed_option *option) {
    return Py_BuildValue("{ss ss ss sz sz sz sz sz sN}", "name", option->name, "type",
                         pinfeed_option_type_name(option->type), "scope",
                         pinfeed_option_scope_name(option->scope), "help", option->help,
                         "default_value", option->default_value, "choices", option->choices,
                         "placeholder", option->placeholder, "topic", option->topic, "required",
                         PyBool_FromLong(option->required));
}

static PyObject *settings_schema(pf_py_settings *self, PyObject *Py_UNUSED(arguments)) {
    PyObject *rows = PyList_New(0);
    const pinfeed_option *option;
    for (size_t i = 0; rows && (option = pinfeed_settings_option(self->handle, i)); i++) {
        PyObject *row = option_dict(option);
        if (!row || PyList_Append(rows, row) < 0)
            Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    return rows;
}

static PyObject *settings_set(pf_py_settings *self, PyObject *arguments) {
    const char *name, *text;
    if (!PyArg_ParseTuple(arguments, "sy", &name, &text))
        return NULL;
    pinfeed_error error;
    return pf_none_or_raise(pinfeed_settings_set(self->handle, name, text, &error), &error);
}

static PyObject *settings_set_numbers(pf_py_settings *self, PyObject *arguments) {
    const char *name;
    Py_buffer doubles;
    if (!PyArg_ParseTuple(arguments, "sy*", &name, &doubles))
        return NULL;
    pinfeed_error error;
    pinfeed_status status = pinfeed_settings_set_numbers(
        self->handle, name, doubles.buf, (size_t)doubles.len / sizeof(double), &error);
    PyBuffer_Release(&doubles);
    return pf_none_or_raise(status, &error);
}

static PyObject *settings_set_texts(pf_py_settings *self, PyObject *arguments) {
    const char *name;
    PyObject *tuple;
    if (!PyArg_ParseTuple(arguments, "sO!", &name, &PyTuple_Type, &tuple))
        return NULL;
    const char **texts = pf_read_texts(tuple);
    if (!texts)
        return NULL;
    pinfeed_error error;
    pinfeed_status status = pinfeed_settings_set_texts(self->handle, name, texts,
                                                       (size_t)PyTuple_GET_SIZE(tuple), &error);
    PyMem_Free(texts);
    return pf_none_or_raise(status, &error);
}

static PyMethodDef settings_methods[] = {
    {"schema", (PyCFunction)settings_schema, METH_NOARGS, NULL},
    {"set", (PyCFunction)settings_set, METH_VARARGS, NULL},
    {"set_numbers", (PyCFunction)settings_set_numbers, METH_VARARGS, NULL},
    {"set_texts", (PyCFunction)settings_set_texts, METH_VARARGS, NULL},
    {0},
};

PyTypeObject pf_settings_type = {
    PF_TYPE("Settings", pf_py_settings),
    .tp_new = settings_new,
    .tp_dealloc = (destructor)settings_dealloc,
    .tp_methods = settings_methods,
};
