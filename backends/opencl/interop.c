/* pinfeed/opencl.h, on top of the library's public functions. */
#include "../built_in.h"
#include "context.h"
#include "discovery.h"
#include "guard.h"

#include <pinfeed/opencl.h>

#include <stdlib.h>
#include <string.h>

/* NULL unless it is an OpenCL device. No plug-in may take a built-in backend's name. */
static pf_cl_device *own_device(const pinfeed_device *device) {
    if (!device || strcmp(pinfeed_device_backend(device)->name, pf_opencl_backend()->name) != 0)
        return NULL;
    return pinfeed_device_handle(device);
}

static pf_cl_device *batch_device(const pinfeed_batch *batch) {
    return batch ? own_device(pinfeed_batch_get_info(batch)->device) : NULL;
}

static pinfeed_status check_membership(cl_context context, cl_device_id id, pinfeed_error *error) {
    size_t size = 0;
    PF_CL_TRY(PF_CL_CALL(error, GetContextInfo, context, CL_CONTEXT_DEVICES, 0, NULL, &size));
    cl_device_id *members = calloc(size + 1, 1);
    if (!members)
        return PF_CL_NO_MEMORY(error);
    pinfeed_status status =
        PF_CL_CALL(error, GetContextInfo, context, CL_CONTEXT_DEVICES, size, members, NULL);
    bool found = false;
    for (size_t i = 0; i < size / sizeof *members; i++)
        found |= members[i] == id;
    free(members);
    if (status == PINFEED_OK && !found)
        return PF_CL_FAIL(error, PINFEED_ERROR_ARGUMENT,
                          "the device is not one of the OpenCL context's; pass a device that the "
                          "context was created with");
    return status;
}

/* A sub-device has the number of the device that it is a part of. */
static pinfeed_status find_index(const pf_cl_traits *devices, uint32_t count, cl_device_id id,
                                 uint32_t *index, pinfeed_error *error) {
    while (id) {
        for (*index = 0; *index < count; ++*index)
            if (devices[*index].id == id)
                return PINFEED_OK;
        cl_device_id parent = NULL;
        PF_CL_TRY(PF_CL_CALL(error, GetDeviceInfo, id, CL_DEVICE_PARENT_DEVICE, sizeof parent,
                             &parent, NULL));
        id = parent;
    }
    return PF_CL_FAIL(error, PINFEED_ERROR_DEVICE,
                      "the ICD loader does not list this device; set PINFEED_OPENCL_LIBRARY to the "
                      "libOpenCL that your program uses");
}

pinfeed_status pinfeed_opencl_wrap_device(cl_context context, cl_device_id id, pinfeed_device **out,
                                          pinfeed_error *error) {
    if (out)
        *out = NULL;
    if (!context || !id || !out)
        return PF_CL_FAIL(error, PINFEED_ERROR_ARGUMENT,
                          "pinfeed_opencl_wrap_device needs a context, a device and an output");
    const pf_cl_traits *devices;
    uint32_t count, index;
    pf_cl_traits traits;
    pf_cl_device *device;
    PF_CL_TRY(pf_cl_list_devices(&devices, &count, error));
    PF_CL_TRY(check_membership(context, id, error));
    PF_CL_TRY(pf_cl_query_traits(id, &traits, error));
    PF_CL_TRY(find_index(devices, count, id, &index, error));
    PF_CL_TRY(pf_cl_device_create(&traits, context, &device, error));
    pinfeed_status status =
        pinfeed_device_adopt(pf_opencl_backend(), index, &traits.description, device, out, error);
    if (status != PINFEED_OK)
        pf_cl_device_destroy(device);
    return status;
}

#define QUERY_MEMORY(what, value)                                                                  \
    PF_CL_TRY(PF_CL_CALL(error, GetMemObjectInfo, memory, what, sizeof(value), &(value), NULL))

static pinfeed_status check_buffer(const pf_cl_device *device, cl_mem memory, size_t *bytes,
                                   pinfeed_error *error) {
    cl_context context;
    cl_mem_object_type type;
    cl_mem_flags flags;
    QUERY_MEMORY(CL_MEM_CONTEXT, context);
    QUERY_MEMORY(CL_MEM_TYPE, type);
    QUERY_MEMORY(CL_MEM_FLAGS, flags);
    QUERY_MEMORY(CL_MEM_SIZE, *bytes);
    /* Some drivers accept a foreign buffer in commands. */
    if (context != device->context)
        return PF_CL_FAIL(error, PINFEED_ERROR_ARGUMENT,
                          "the buffer is of another OpenCL context than the device; wrap its own "
                          "context with pinfeed_opencl_wrap_device()");
    if (type != CL_MEM_OBJECT_BUFFER)
        return PF_CL_FAIL(error, PINFEED_ERROR_ARGUMENT,
                          "the memory object is not a buffer; make it with clCreateBuffer()");
    if (flags & (CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))
        return PF_CL_FAIL(error, PINFEED_ERROR_ARGUMENT,
                          "both the host and pinfeed's kernels must be able to write the buffer; "
                          "create it with CL_MEM_READ_WRITE");
    return PINFEED_OK;
}

pinfeed_status pinfeed_opencl_wrap_buffer(pinfeed_device *device, cl_mem memory,
                                          pinfeed_buffer **out, pinfeed_error *error) {
    const pf_cl_device *self = own_device(device);
    if (out)
        *out = NULL;
    if (!self || !memory || !out)
        return PF_CL_FAIL(error, PINFEED_ERROR_ARGUMENT,
                          "pinfeed_opencl_wrap_buffer needs an OpenCL device, a buffer and an "
                          "output");
    size_t bytes;
    PF_CL_TRY(pf_cl_check_process(error));
    PF_CL_TRY(check_buffer(self, memory, &bytes, error));
    PF_CL_TRY(PF_CL_CALL(error, RetainMemObject, memory));
    pinfeed_status status = pinfeed_buffer_adopt(device, memory, bytes, out, error);
    if (status != PINFEED_OK)
        PF_CL(ReleaseMemObject, memory);
    return status;
}

cl_context pinfeed_opencl_context(const pinfeed_device *device) {
    const pf_cl_device *self = own_device(device);
    return self ? self->context : NULL;
}

cl_device_id pinfeed_opencl_device_id(const pinfeed_device *device) {
    const pf_cl_device *self = own_device(device);
    return self ? self->traits.id : NULL;
}

cl_mem pinfeed_opencl_mem(const pinfeed_batch *batch, const char *field) {
    const pinfeed_tensor *tensor =
        batch_device(batch) && field ? pinfeed_batch_find_field(batch, field) : NULL;
    return tensor ? tensor->handle : NULL;
}

cl_event pinfeed_opencl_event(const pinfeed_batch *batch) {
    pf_cl_device *device = batch_device(batch);
    return device ? pf_cl_completed_event(device) : NULL;
}

pinfeed_status pinfeed_opencl_release_after(pinfeed_batch *batch, cl_event done) {
    if (batch && done && !batch_device(batch))
        return PINFEED_ERROR_ARGUMENT;
    return pinfeed_batch_release_after(batch, done, NULL);
}
