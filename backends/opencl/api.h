/* The OpenCL functions, found at run time, and their errors as sentences. */
#ifndef PF_OPENCL_API_H
#define PF_OPENCL_API_H

/* Only shared virtual memory is newer than 1.2, and it is optional. */
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <pinfeed/backend.h>

// clang-format off
#define PF_CL_FUNCTIONS(X) \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) \
    X(CreateContext) X(RetainContext) X(ReleaseContext) X(GetContextInfo) \
    X(CreateCommandQueue) X(ReleaseCommandQueue) X(Flush) \
    X(CreateBuffer) X(RetainMemObject) X(ReleaseMemObject) X(GetMemObjectInfo) \
    X(SetMemObjectDestructorCallback) \
    X(EnqueueWriteBuffer) X(EnqueueReadBuffer) X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) \
    X(EnqueueMarkerWithWaitList) X(EnqueueNDRangeKernel) \
    X(RetainEvent) X(ReleaseEvent) X(GetEventInfo) X(GetEventProfilingInfo) \
    X(WaitForEvents) X(SetEventCallback) \
    X(CreateProgramWithSource) X(BuildProgram) X(GetProgramBuildInfo) X(ReleaseProgram) \
    X(CreateKernel) X(GetKernelWorkGroupInfo) X(SetKernelArg) X(ReleaseKernel)
#define PF_CL_OPTIONAL_FUNCTIONS(X) X(SVMAlloc) X(SVMFree)
// clang-format on

typedef struct pf_cl_api {
#define PF_CL_MEMBER(name) __typeof__(cl##name) *name; // NOLINT(bugprone-macro-parentheses)
    PF_CL_FUNCTIONS(PF_CL_MEMBER)
    PF_CL_OPTIONAL_FUNCTIONS(PF_CL_MEMBER)
#undef PF_CL_MEMBER
} pf_cl_api;

/* Constant once pf_cl_load() has succeeded. */
extern pf_cl_api pf_cl;

/* Opens the ICD loader, for good. Call it inside a guard. */
pinfeed_status pf_cl_load(pinfeed_error *error);

/* From now on, calls take turns. This is for a driver that is not thread-safe. */
void pf_cl_serialise_calls(void);
bool pf_cl_begin_call(void);
void pf_cl_end_call(const bool *locked);

/* Calls clNAME, and yields its result. */
#define PF_CL(name, ...)                                                                           \
    ({                                                                                             \
        __attribute__((cleanup(pf_cl_end_call), unused)) bool pf_cl_locked = pf_cl_begin_call();   \
        pf_cl.name(__VA_ARGS__);                                                                   \
    })

/* Both accept a NULL error. */
void pf_cl_set_error(pinfeed_error *error, pinfeed_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void pf_cl_set_call_error(pinfeed_error *error, const char *call, cl_int code);

static inline bool pf_cl_is_out_of_memory(cl_int code) {
    return code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
           code == CL_INVALID_BUFFER_SIZE;
}

/* The status for what `call` returned. */
static inline pinfeed_status pf_cl_check(cl_int code, const char *call, pinfeed_error *error) {
    if (code == CL_SUCCESS)
        return PINFEED_OK;
    pf_cl_set_call_error(error, call, code);
    return pf_cl_is_out_of_memory(code) ? PINFEED_ERROR_MEMORY : PINFEED_ERROR_DEVICE;
}

#define PF_CL_FAIL(error, status, ...) (pf_cl_set_error(error, status, __VA_ARGS__), (status))
#define PF_CL_NO_MEMORY(error) PF_CL_FAIL(error, PINFEED_ERROR_MEMORY, "out of memory")

/* Calls a function that returns a cl_int, and yields a status. */
#define PF_CL_CALL(error, name, ...) pf_cl_check(PF_CL(name, __VA_ARGS__), "cl" #name, error)

/* Returns from the calling function unless the expression gives PINFEED_OK. */
#define PF_CL_TRY(expression)                                                                      \
    do {                                                                                           \
        pinfeed_status pf_cl_try_status = (expression);                                            \
        if (pf_cl_try_status != PINFEED_OK)                                                        \
            return pf_cl_try_status;                                                               \
    } while (0)

#define PF_CL_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
