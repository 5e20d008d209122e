/* Tables that Python loads, and the command that can read them. pinfeed/_tables.py describes what
 * is called from here. No Python runs for a row. */
#include "native.h"

#include "../../tools/cli/program.h"

#define FILE_CAPSULE "pinfeed_file"

/* What a call of Python gave: `target` is filled in, or else it gave a status and a message. */
typedef struct answer {
    void *target;
    pinfeed_status status;
    pinfeed_error *error;
} answer;

static bool is_failure(PyObject *result, answer *out) {
    int status;
    const char *message;
    if (!PyTuple_Check(result) || PyTuple_Size(result) != 2 ||
        !PyLong_Check(PyTuple_GetItem(result, 0)))
        return false;
    if (PyArg_ParseTuple(result, "iy", &status, &message)) {
        snprintf(out->error->message, sizeof out->error->message, "%s", message);
        out->status = (pinfeed_status)status;
    }
    return true;
}

/* The array moves out of its capsule. */
static void take_group(PyObject *result, void *user) {
    pinfeed_group_load *load = ((answer *)user)->target;
    PyObject *capsule;
    unsigned long long bytes;
    struct ArrowArray *array;
    if (!is_failure(result, user) && PyArg_ParseTuple(result, "OK", &capsule, &bytes) &&
        (array = PyCapsule_GetPointer(capsule, "arrow_array"))) {
        load->array = *array;
        load->bytes = bytes;
        array->release = NULL;
    }
    Py_DECREF(result);
}

/* The description is a tuple, which never changes, so its items can be read without the GIL. */
static pinfeed_status load_group(void *description, pinfeed_group_load *load,
                                 pinfeed_error *error) {
    answer got = {load, PINFEED_OK, error};
    pinfeed_status status =
        pf_call_method(PyTuple_GetItem(description, 0), "__call__", take_group, &got, error,
                       "(ny#i)", (Py_ssize_t)load->group, (const char *)load->columns,
                       (Py_ssize_t)(load->column_count * sizeof *load->columns), (int)load->brief);
    return status != PINFEED_OK ? status : got.status;
}

/* The table gets a reference to the description. */
static int read_description(PyObject *description, void *out) {
    PyObject *load, *schema;
    const char *rows, *extents;
    Py_ssize_t size, extents_size;
    int resident;
    pinfeed_table *table = out;
    if (!PyArg_ParseTuple(description, "OOy#py#", &load, &schema, &rows, &size, &resident, &extents,
                          &extents_size) ||
        !(table->schema = PyCapsule_GetPointer(schema, "arrow_schema")))
        return 0;
    table->resident = resident;
    table->group_rows = (const int64_t *)(const void *)rows;
    table->group_count = (size_t)size / sizeof(int64_t);
    table->extents = extents_size ? (const uint64_t *)(const void *)extents : NULL;
    table->user = Py_NewRef(description);
    table->load = load_group;
    table->destroy = pf_drop_reference;
    return 1;
}

static void take_table(PyObject *result, void *user) {
    if (!is_failure(result, user))
        read_description(result, ((answer *)user)->target);
    Py_DECREF(result);
}

static void release_file(PyObject *capsule) {
    pinfeed_file_release(PyCapsule_GetPointer(capsule, FILE_CAPSULE));
}

static PyObject *wrap_file(void *file) {
    PyObject *capsule = PyCapsule_New(file, FILE_CAPSULE, release_file);
    if (capsule)
        pinfeed_file_retain(file);
    return capsule;
}

static pinfeed_status read_table(void *function, const pinfeed_table_file *file,
                                 pinfeed_table *table, pinfeed_error *error) {
    answer got = {table, PINFEED_OK, error};
    pinfeed_status status = pf_call_method(
        function, "__call__", take_table, &got, error, "(iyO&KKKy)", (int)file->format, file->path,
        wrap_file, file->file, (unsigned long long)pinfeed_file_size(file->file),
        (unsigned long long)(uintptr_t)file->data, (unsigned long long)file->group_bytes,
        file->spill_dir);
    return status != PINFEED_OK ? status : got.status;
}

static PyObject *read_tables_with(PyObject *Py_UNUSED(module), PyObject *function) {
    pinfeed_table_reader_register(read_table, Py_NewRef(function));
    Py_RETURN_NONE;
}

static PyObject *read_file(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    unsigned long long offset;
    Py_buffer room;
    if (!PyArg_ParseTuple(arguments, "OKw*", &capsule, &offset, &room))
        return NULL;
    pinfeed_file *file = PyCapsule_GetPointer(capsule, FILE_CAPSULE);
    pinfeed_error error;
    pinfeed_status status = PINFEED_OK;
    if (file)
        PF_WITHOUT_GIL(status =
                           pinfeed_file_read(file, offset, room.buf, (size_t)room.len, &error));
    PyBuffer_Release(&room);
    return file ? pf_none_or_raise(status, &error) : NULL;
}

static PyObject *open_table(PyObject *Py_UNUSED(module), PyObject *arguments) {
    pinfeed_table table = {.struct_size = sizeof table};
    const char *name;
    pf_py_settings *settings;
    PyObject *description;
    if (!PyArg_ParseTuple(arguments, "O!(y)O!", &PyTuple_Type, &description, &name,
                          pf_settings_type.object, &settings) ||
        !read_description(description, &table))
        return NULL;
    pinfeed_source *handle;
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status =
                       pinfeed_source_from_table(&table, name, settings->handle, &handle, &error));
    return pf_wrap_source(status, handle, NULL, &error);
}

static PyObject *run_program(PyObject *Py_UNUSED(module), PyObject *tuple) {
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **words = count < 0 ? NULL : pf_read_texts(tuple);
    if (!words)
        return NULL;
    int status;
    PF_WITHOUT_GIL(status = program_run((int)count, (char **)words));
    PyMem_Free(words);
    return PyLong_FromLong(status);
}

PyMethodDef pf_table_functions[] = {
    {"read_tables_with", read_tables_with, METH_O, NULL},
    {"read_file", read_file, METH_VARARGS, NULL},
    {"open_table", open_table, METH_VARARGS, NULL},
    {"run_program", run_program, METH_O, NULL},
    {0},
};
