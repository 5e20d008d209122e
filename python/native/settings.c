/* Settings, and the schema behind them. No option is known here by name. */
#include "native.h"

/* Every long call sees Ctrl-C here. The exception stays set until the call returns. */
static bool on_progress(void *user, const pinfeed_progress *progress) {
    const pf_py_settings *self = user;
    if (!Py_IsInitialized()) /* an open that was abandoned outlives Python */
        return false;
    PyGILState_STATE state = PyGILState_Ensure();
    bool goes_on = PyErr_CheckSignals() == 0;
    if (goes_on && self->watcher) {
        PyObject *answer = PyObject_CallFunction(self->watcher, "syKK", progress->task,
                                                 progress->path, (unsigned long long)progress->done,
                                                 (unsigned long long)progress->total);
        goes_on = answer == Py_True;
        Py_XDECREF(answer);
    }
    PyGILState_Release(state);
    return goes_on;
}

/* For the library's options, or for the arguments of the op with the given number. */
static PyObject *settings_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(names)) {
    Py_ssize_t number = -1;
    if (!PyArg_ParseTuple(arguments, "|n", &number))
        return NULL;
    const pinfeed_op_info *op = pinfeed_op_get((size_t)number);
    pf_py_settings *self = (pf_py_settings *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    pinfeed_error error;
    pinfeed_status status =
        op ? pinfeed_settings_create_for(op->options, op->option_count, &self->handle, &error)
           : pinfeed_settings_create(&self->handle, &error);
    pinfeed_settings_on_progress(self->handle, on_progress, self);
    if (status == PINFEED_OK)
        return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return pf_raise(&error);
}

static void settings_dealloc(pf_py_settings *self) {
    pinfeed_settings_destroy(self->handle);
    Py_XDECREF(self->watcher);
    pf_free_object(self);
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
    pinfeed_status status =
        pinfeed_settings_set_texts(self->handle, name, texts, (size_t)PyTuple_Size(tuple), &error);
    PyMem_Free(texts);
    return pf_none_or_raise(status, &error);
}

static PyObject *settings_watch(pf_py_settings *self, PyObject *watcher) {
    pf_replace(&self->watcher, watcher);
    Py_RETURN_NONE;
}

static PyMethodDef settings_methods[] = {
    {"watch", (PyCFunction)settings_watch, METH_O, NULL},
    {"schema", (PyCFunction)settings_schema, METH_NOARGS, NULL},
    {"set", (PyCFunction)settings_set, METH_VARARGS, NULL},
    {"set_numbers", (PyCFunction)settings_set_numbers, METH_VARARGS, NULL},
    {"set_texts", (PyCFunction)settings_set_texts, METH_VARARGS, NULL},
    {0},
};

pf_type pf_settings_type = {
    PF_TYPE("Settings", pf_py_settings),
    .create = settings_new,
    .destroy = (destructor)settings_dealloc,
    .methods = settings_methods,
};

static PyObject *list_ops(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    PyObject *ops = PyList_New(0);
    const pinfeed_op_info *op;
    for (size_t i = 0; ops && (op = pinfeed_op_get(i)); i++) {
        PyObject *entry = Py_BuildValue("ss", op->name, op->help);
        if (!entry || PyList_Append(ops, entry) < 0)
            Py_CLEAR(ops);
        Py_XDECREF(entry);
    }
    return ops;
}

PyMethodDef pf_settings_functions[] = {{"list_ops", list_ops, METH_NOARGS, NULL}, {0}};
