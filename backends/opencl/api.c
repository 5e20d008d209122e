#include "api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

pf_cl_api pf_cl;

/* Recursive, since a callback may run inside a call and make another. */
static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static atomic_bool serialised;

void pf_cl_serialise_calls(void) {
    serialised = true;
}

bool pf_cl_begin_call(void) {
    return serialised && pthread_mutex_lock(&turn) == 0;
}

void pf_cl_end_call(const bool *locked) {
    if (*locked)
        pthread_mutex_unlock(&turn);
}

pinfeed_status pf_cl_load(pinfeed_error *error) {
    static bool loaded;
    if (loaded)
        return PINFEED_OK;

    const char *path = secure_getenv("PINFEED_OPENCL_LIBRARY");
    if (!path || !*path)
        path = "libOpenCL.so.1";
    /* Never closed: a driver's threads outlive dlclose(). */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return PF_CL_FAIL(error, PINFEED_ERROR_DEVICE,
                          "no OpenCL ICD loader (%s); install ocl-icd-libopencl1 and a driver such "
                          "as pocl-opencl-icd, or set PINFEED_OPENCL_LIBRARY to a libOpenCL.so",
                          dlerror());

    const char *missing = NULL;
#define FIND(name) *(void **)&pf_cl.name = dlsym(library, "cl" #name);
#define REQUIRE(name) missing = missing || pf_cl.name ? missing : "cl" #name;
    PF_CL_FUNCTIONS(FIND)
    PF_CL_OPTIONAL_FUNCTIONS(FIND)
    PF_CL_FUNCTIONS(REQUIRE)
    if (missing)
        return PF_CL_FAIL(error, PINFEED_ERROR_DEVICE,
                          "%s has no %s, so it is not an ICD loader for OpenCL 1.2 or later; "
                          "install ocl-icd-libopencl1, or correct PINFEED_OPENCL_LIBRARY",
                          path, missing);
    loaded = true;
    return PINFEED_OK;
}

void pf_cl_set_error(pinfeed_error *error, pinfeed_status status, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

static const char *code_name(cl_int code) {
#define NAME(constant)                                                                             \
    case constant: return #constant
    switch (code) {
        NAME(CL_DEVICE_NOT_FOUND);
        NAME(CL_DEVICE_NOT_AVAILABLE);
        NAME(CL_COMPILER_NOT_AVAILABLE);
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAME(CL_OUT_OF_RESOURCES);
        NAME(CL_OUT_OF_HOST_MEMORY);
        NAME(CL_BUILD_PROGRAM_FAILURE);
        NAME(CL_MAP_FAILURE);
        NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAME(CL_INVALID_VALUE);
        NAME(CL_INVALID_PLATFORM);
        NAME(CL_INVALID_DEVICE);
        NAME(CL_INVALID_CONTEXT);
        NAME(CL_INVALID_QUEUE_PROPERTIES);
        NAME(CL_INVALID_COMMAND_QUEUE);
        NAME(CL_INVALID_HOST_PTR);
        NAME(CL_INVALID_MEM_OBJECT);
        NAME(CL_INVALID_BUILD_OPTIONS);
        NAME(CL_INVALID_PROGRAM_EXECUTABLE);
        NAME(CL_INVALID_KERNEL_ARGS);
        NAME(CL_INVALID_WORK_GROUP_SIZE);
        NAME(CL_INVALID_EVENT_WAIT_LIST);
        NAME(CL_INVALID_EVENT);
        NAME(CL_INVALID_OPERATION);
        NAME(CL_INVALID_BUFFER_SIZE);
    default: return "error";
    }
}

void pf_cl_set_call_error(pinfeed_error *error, const char *call, cl_int code) {
    bool memory = pf_cl_is_out_of_memory(code);
    pf_cl_set_error(error, memory ? PINFEED_ERROR_MEMORY : PINFEED_ERROR_DEVICE,
                    "%s failed with %s (%d); %s", call, code_name(code), code,
                    memory ? "use a smaller batch size or prefetch fewer batches"
                           : "run `pinfeed doctor` to check the device and its driver");
}
