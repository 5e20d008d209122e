/* The disk cache. */
#include "native.h"

static PyObject *survey_cache(PyObject *Py_UNUSED(module), PyObject *arguments) {
    pf_py_settings *settings;
    int clears;
    if (!PyArg_ParseTuple(arguments, "O!p", pf_settings_type.object, &settings, &clears))
        return NULL;
    pinfeed_cache_info info = {.struct_size = sizeof info};
    pinfeed_error error;
    pinfeed_status status;
    PF_WITHOUT_GIL(status = clears ? pinfeed_cache_clear(settings->handle, &info, &error)
                                   : pinfeed_cache_get_info(settings->handle, &info, &error));
    if (status != PINFEED_OK)
        return pf_raise(&error);
    return Py_BuildValue("yKKK", info.folder, (unsigned long long)info.data_bytes,
                         (unsigned long long)info.index_bytes,
                         (unsigned long long)info.limit_bytes);
}

PyMethodDef pf_cache_functions[] = {{"survey_cache", survey_cache, METH_VARARGS, NULL}, {0}};
