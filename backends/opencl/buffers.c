#include "buffers.h"

#include "commands.h"
#include "context.h"
#include "guard.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

static double mebibytes(uint64_t bytes) {
    return (double)bytes / (1 << 20);
}

static bool is_coherent(const pf_cl_device *device) {
    return device->traits.description.flags & PINFEED_BACKEND_COHERENT;
}

static bool wants_huge_pages(const pf_cl_device *device, size_t bytes) {
    const pinfeed_backend_device *about = &device->traits.description;
    return bytes >= HUGE_PAGE && about->type == PINFEED_DEVICE_CPU &&
           (about->flags & PINFEED_BACKEND_UNIFIED_MEMORY);
}

static void advise_huge_pages(const pf_cl_device *device, void *address, size_t bytes) {
    if (!wants_huge_pages(device, bytes))
        return;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t skipped = -(uintptr_t)address % page;
    madvise((char *)address + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
}

static pinfeed_status check_request(const pf_cl_device *device, size_t bytes,
                                    pinfeed_error *error) {
    const pinfeed_backend_device *about = &device->traits.description;
    PF_CL_TRY(pf_cl_check_process(error));
    if (about->max_buffer_bytes && bytes > about->max_buffer_bytes)
        return PF_CL_FAIL(error, PINFEED_ERROR_MEMORY,
                          "a buffer of %.1f MiB is more than the %.1f MiB that %s allows; use a "
                          "smaller batch size",
                          mebibytes(bytes), mebibytes(about->max_buffer_bytes), about->name);
    return PINFEED_OK;
}

/* Drivers report a full device, or a low limit on locked memory, under several codes. */
static pinfeed_status check_allocation(cl_int code, const char *call, size_t bytes, bool pinned,
                                       pinfeed_error *error) {
    if (!pf_cl_is_out_of_memory(code) && code != CL_OUT_OF_RESOURCES && code != CL_MAP_FAILURE)
        return pf_cl_check(code, call, error);
    return PF_CL_FAIL(error, PINFEED_ERROR_MEMORY,
                      "%s found no %s memory for %zu bytes (OpenCL error %d)%s", call,
                      pinned ? "pinned" : "device", bytes, code,
                      pinned ? "; raise the limit on locked memory (`ulimit -l`), or turn pinning "
                               "off (`pin_memory=off`)"
                             : "; free some of it, or ask for less");
}

static pinfeed_status create(const pf_cl_device *device, cl_mem_flags flags, size_t bytes,
                             void *storage, void **buffer, pinfeed_error *error) {
    cl_int code;
    *buffer =
        PF_CL(CreateBuffer, device->context, CL_MEM_READ_WRITE | flags, bytes, storage, &code);
    return check_allocation(code, "clCreateBuffer", bytes, flags & CL_MEM_ALLOC_HOST_PTR, error);
}

typedef void(CL_CALLBACK *destructor)(cl_mem buffer, void *argument);

/* A buffer on our own storage, which `end` frees once the driver and the program are both done
 * with the buffer. After a failure it has already run. */
static pinfeed_status create_over(const pf_cl_device *device, void *storage, size_t bytes,
                                  destructor end, void *argument, void **buffer,
                                  pinfeed_error *error) {
    advise_huge_pages(device, storage, bytes);
    pinfeed_status status = create(device, CL_MEM_USE_HOST_PTR, bytes, storage, buffer, error);
    if (status == PINFEED_OK) {
        status = PF_CL_CALL(error, SetMemObjectDestructorCallback, *buffer, end, argument);
        if (status == PINFEED_OK)
            return status;
        PF_CL(ReleaseMemObject, *buffer);
        *buffer = NULL;
    }
    end(NULL, argument);
    return status;
}

static void CL_CALLBACK free_storage(cl_mem buffer, void *storage) {
    (void)buffer;
    free(storage);
}

pinfeed_status pf_cl_alloc_buffer(void *device, size_t bytes, void **buffer, pinfeed_error *error) {
    PF_CL_TRY(check_request(device, bytes, error));
    if (!wants_huge_pages(device, bytes))
        return create(device, 0, bytes, NULL, buffer, error);
    void *storage;
    if (posix_memalign(&storage, HUGE_PAGE, bytes) != 0)
        return check_allocation(CL_OUT_OF_HOST_MEMORY, "posix_memalign", bytes, false, error);
    return create_over(device, storage, bytes, free_storage, storage, buffer, error);
}

void pf_cl_free_buffer(void *device, void *buffer) {
    (void)device;
    if (!pf_cl_forked())
        PF_CL(ReleaseMemObject, buffer);
}

pinfeed_status pf_cl_alloc_pinned(void *device, size_t bytes, void **pinned, void **address,
                                  pinfeed_error *error) {
    const pf_cl_device *self = device;
    void *buffer;
    PF_CL_TRY(check_request(self, bytes, error));
    PF_CL_TRY(create(self, self->traits.pinned_flags, bytes, NULL, &buffer, error));
    cl_int code;
    cl_event mapped;
    void *data = PF_CL(EnqueueMapBuffer, self->service, buffer, CL_TRUE,
                       CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0, NULL, &mapped, &code);
    pinfeed_status status = check_allocation(code, "clEnqueueMapBuffer", bytes, true, error);
    if (status == PINFEED_OK)
        status = pf_cl_complete(mapped, error);
    if (status != PINFEED_OK) {
        PF_CL(ReleaseMemObject, buffer);
        return status;
    }
    advise_huge_pages(self, data, bytes);
    *pinned = buffer;
    *address = data;
    return PINFEED_OK;
}

void pf_cl_free_pinned(void *device, void *pinned, void *address) {
    const pf_cl_device *self = device;
    if (pf_cl_forked())
        return;
    cl_event unmapped;
    if (address && PF_CL(EnqueueUnmapMemObject, self->service, pinned, address, 0, NULL,
                         &unmapped) == CL_SUCCESS)
        pf_cl_complete(unmapped, NULL);
    PF_CL(ReleaseMemObject, pinned);
}

/* It may outlive the device, so it holds the context itself. */
typedef struct svm_storage {
    cl_context context;
    void *address;
} svm_storage;

/* Neither call waits for a command, so a destructor callback may make them. */
static void CL_CALLBACK free_svm(cl_mem buffer, void *argument) {
    (void)buffer;
    svm_storage *storage = argument;
    if (storage->address)
        PF_CL(SVMFree, storage->context, storage->address);
    PF_CL(ReleaseContext, storage->context);
    free(storage);
}

pinfeed_status pf_cl_alloc_shared(void *device, size_t bytes, void **buffer, void **address,
                                  pinfeed_error *error) {
    const pf_cl_device *self = device;
    if (!is_coherent(self))
        return pf_cl_alloc_pinned(device, bytes, buffer, address, error);

    PF_CL_TRY(check_request(self, bytes, error));
    svm_storage *storage = malloc(sizeof *storage);
    if (!storage)
        return PF_CL_NO_MEMORY(error);
    pinfeed_status status = PF_CL_CALL(error, RetainContext, self->context);
    if (status != PINFEED_OK) {
        free(storage);
        return status;
    }
    *address =
        PF_CL(SVMAlloc, self->context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 0);
    *storage = (svm_storage){self->context, *address};
    if (!*address) {
        free_svm(NULL, storage);
        return check_allocation(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc", bytes, false,
                                error);
    }
    return create_over(self, *address, bytes, free_svm, storage, buffer, error);
}

void pf_cl_free_shared(void *device, void *buffer, void *address) {
    pf_cl_free_pinned(device, buffer, is_coherent(device) ? NULL : address);
}

pinfeed_status pf_cl_map(void *device, void *queue, void *buffer, size_t bytes, void **address,
                         void **done, pinfeed_error *error) {
    PF_CL_TRY(pf_cl_check_process(error));
    *done = NULL;
    if (is_coherent(device))
        return PF_CL_CALL(error, GetMemObjectInfo, buffer, CL_MEM_HOST_PTR, sizeof *address,
                          address, NULL);
    cl_int code;
    cl_event mapped;
    void *data = PF_CL(EnqueueMapBuffer, queue, buffer, CL_FALSE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                       bytes, 0, NULL, &mapped, &code);
    PF_CL_TRY(pf_cl_check(code, "clEnqueueMapBuffer", error));
    *address = data;
    *done = mapped;
    return PINFEED_OK;
}

pinfeed_status pf_cl_unmap(void *device, void *queue, void *buffer, void *address, void **done,
                           pinfeed_error *error) {
    PF_CL_TRY(pf_cl_check_process(error));
    cl_event unmapped = NULL;
    if (!is_coherent(device))
        PF_CL_TRY(
            PF_CL_CALL(error, EnqueueUnmapMemObject, queue, buffer, address, 0, NULL, &unmapped));
    *done = unmapped;
    return PINFEED_OK;
}
