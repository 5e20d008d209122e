/* Limits on memory, and which host addresses are pinned. */
#include "install.h"
#include "objects.h"

static cl_int reserve(size_t device_bytes, size_t pinned_bytes) {
    cl_int status = CL_SUCCESS;
    lock();
    if (device_bytes + pinned_bytes > sim.settings.max_alloc) {
        status = CL_INVALID_BUFFER_SIZE;
    } else if ((device_bytes && sim.device_bytes + device_bytes > sim.settings.memory) ||
               (pinned_bytes && sim.pinned_bytes + pinned_bytes > sim.settings.pinned)) {
        status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    } else {
        sim.device_bytes += device_bytes;
        sim.pinned_bytes += pinned_bytes;
    }
    unlock();
    return status;
}

enum { FORCE_HOST_MEMORY_INTEL = 1 << 20 }; /* older headers lack it */

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                            cl_int *status) {
    lock();
    bool intel = sim.settings.vendor == VENDOR_INTEL, discrete = !sim.settings.unified;
    unlock();
    cl_mem_flags on_host =
        intel && discrete ? FORCE_HOST_MEMORY_INTEL : CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR;
    size_t pinned_bytes = flags & on_host ? bytes : 0;
    if (intel)
        flags &= ~(cl_mem_flags)FORCE_HOST_MEMORY_INTEL;
    size_t device_bytes = bytes - pinned_bytes;
    cl_int refusal = reserve(device_bytes, pinned_bytes);
    if (refusal != CL_SUCCESS) {
        if (status)
            *status = refusal;
        return NULL;
    }
    cl_mem buffer = driver.clCreateBuffer(context, flags, bytes, host, status);
    lock();
    if (buffer) {
        object *record = object_get(buffer, BUFFER);
        record->device_bytes = device_bytes;
        record->pinned_bytes = pinned_bytes;
    } else {
        sim.device_bytes -= device_bytes;
        sim.pinned_bytes -= pinned_bytes;
    }
    unlock();
    return buffer;
}

static void set_mapping(cl_mem buffer, void *address, size_t bytes) {
    lock();
    object *record = object_find(buffer);
    if (record && record->pinned_bytes)
        object_set_mapping(record, address, bytes);
    unlock();
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t bytes, cl_uint wait_count, const cl_event *waits,
                        cl_event *event, cl_int *status) {
    void *address = driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes,
                                              wait_count, waits, event, status);
    if (address)
        set_mapping(buffer, address, bytes);
    return address;
}

static cl_int unmap(cl_command_queue queue, cl_mem buffer, void *address, cl_uint wait_count,
                    const cl_event *waits, cl_event *event) {
    set_mapping(buffer, NULL, 0);
    return driver.clEnqueueUnmapMemObject(queue, buffer, address, wait_count, waits, event);
}

static void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t bytes,
                       unsigned alignment) {
    lock();
    bool allowed = sim.settings.unified && bytes <= sim.settings.max_alloc;
    unlock();
    return allowed ? driver.clSVMAlloc(context, flags, bytes, alignment) : NULL;
}

void install_memory(cl_icd_dispatch *table) {
    table->clCreateBuffer = create_buffer;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueUnmapMemObject = unmap;
    table->clSVMAlloc = svm_alloc;
}
