/* The op through which workers call a program's Python functions. See pinfeed/_step.py. */
#include "native.h"

static const pinfeed_option schema[] = {
    PINFEED_OPTION(WHOLE, "number", .required = true, .help = "which function")};

static void configure(void *config, const pinfeed_settings *arguments) {
    *(uint64_t *)config = pinfeed_settings_whole(arguments, "number");
}

static pinfeed_status run(void *runner, const void *config, uint64_t random_key,
                          const pinfeed_pixels *image, pinfeed_error *error) {
    pinfeed_status status = pf_call_method(
        runner, "__call__", NULL, NULL, error, "(KKKs(III))",
        (unsigned long long)*(const uint64_t *)config, (unsigned long long)random_key,
        (unsigned long long)(uintptr_t)image->data, pinfeed_dtype_name(image->dtype), image->height,
        image->width, image->channels);
    /* It is the program's fault, and not the image's or the device's. */
    return status == PINFEED_ERROR_DEVICE ? (error->status = PINFEED_ERROR_USAGE) : status;
}

static PyObject *register_steps(PyObject *Py_UNUSED(module), PyObject *runner) {
    pinfeed_error error;
    pinfeed_status status = pinfeed_op_register(
        PINFEED_OP(.name = "python", .help = "call a function", .options = schema,
                   .option_count = 1, .config_bytes = sizeof(uint64_t), .configure = configure,
                   .run = run, .user = runner),
        &error);
    if (status == PINFEED_OK)
        Py_INCREF(runner);
    return pf_none_or_raise(status, &error);
}

PyMethodDef pf_step_functions[] = {{"register_steps", register_steps, METH_O, NULL}, {0}};
