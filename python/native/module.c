/* The module: its types, functions and constants. */
#include "native.h"

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "pinfeed._native",
    .m_doc = "pinfeed's C interface, one call for one call.",
    .m_size = -1,
};

static bool make_type(pf_type *type) {
    const PyType_Slot all[] = {
        {Py_tp_new, (void *)type->create}, {Py_tp_dealloc, (void *)type->destroy},
        {Py_tp_methods, type->methods},    {Py_tp_getset, type->properties},
        {Py_tp_members, type->members},    {Py_bf_getbuffer, (void *)type->get_buffer},
    };
    PyType_Slot given[sizeof all / sizeof *all + 1] = {0};
    for (size_t i = 0, count = 0; i < sizeof all / sizeof *all; i++)
        if (all[i].pfunc)
            given[count++] = all[i];
    PyType_Spec spec = {.name = type->name,
                        .basicsize = type->size,
                        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE |
                                 (type->create ? 0 : Py_TPFLAGS_DISALLOW_INSTANTIATION),
                        .slots = given};
    if (!type->object)
        type->object = (PyTypeObject *)PyType_FromSpec(&spec);
    return type->object != NULL;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    pf_type *types[] = {&pf_device_type,
                        &pf_pinned_type,
                        &pf_inherited_type,
                        &pf_buffer_type,
                        &pf_event_type,
                        &pf_view_type,
                        &pf_source_type,
                        &pf_loader_type,
                        &pf_batch_type,
                        &pf_hold_type,
                        &pf_settings_type,
                        &pf_order_type,
                        NULL};
    PyMethodDef *functions[] = {pf_cache_functions,
                                pf_device_functions,
                                pf_source_functions,
                                pf_state_functions,
                                pf_export_functions,
                                pf_error_functions,
                                pf_settings_functions,
                                pf_framework_functions,
                                pf_step_functions,
                                pf_lazy_functions,
                                pf_table_functions,
                                pf_storage_functions,
                                NULL};
    if (!pf_count_forks())
        return PyErr_NoMemory();
    PyObject *module = PyModule_Create(&definition);
    if (!module)
        return NULL;
    for (size_t i = 0; types[i]; i++)
        if (!make_type(types[i]) || PyModule_AddType(module, types[i]->object) < 0)
            goto fail;
    for (size_t i = 0; functions[i]; i++)
        if (PyModule_AddFunctions(module, functions[i]) < 0)
            goto fail;
    PyObject *wait = PyFloat_FromDouble(PINFEED_NEGLIGIBLE_WAIT);
    int added = PyModule_AddObjectRef(module, "NEGLIGIBLE_WAIT", wait);
    Py_XDECREF(wait);
    if (added < 0 || PyModule_AddStringConstant(module, "VERSION", pinfeed_version()) < 0 ||
        PyModule_AddIntConstant(module, "STATE_VERSION", PINFEED_STATE_VERSION) < 0)
        goto fail;
    return module;
fail:
    Py_DECREF(module);
    return NULL;
}
