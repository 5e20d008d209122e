/* What the device says about itself. */
#include "install.h"

#include <stdlib.h>
#include <string.h>

#define PCI_EXTENSION "cl_khr_pci_bus_info"
enum { DEVICE_PCI_BUS_INFO = 0x410F, DEVICE_TOPOLOGY_AMD = 0x4037 }; /* older headers lack them */

/* The caller's side of a clGet*Info call. */
typedef struct query {
    size_t capacity;
    void *value;
    size_t *size;
} query;

static cl_int answer(query asked, const void *value, size_t size) {
    if (asked.value && asked.capacity < size)
        return CL_INVALID_VALUE;
    if (asked.value)
        memcpy(asked.value, value, size);
    if (asked.size)
        *asked.size = size;
    return CL_SUCCESS;
}

#define ANSWER(asked, type, ...) answer(asked, &(type){__VA_ARGS__}, sizeof(type))

/* The driver's text, to end with free(), with `room` bytes to spare. */
static char *driver_text(cl_device_id device, cl_device_info name, size_t room) {
    size_t size = 0;
    if (driver.clGetDeviceInfo(device, name, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *text = calloc(size + room + 1, 1);
    if (text)
        driver.clGetDeviceInfo(device, name, size, text, NULL);
    return text;
}

static cl_int answer_name(query asked, cl_device_id device) {
    char *real = driver_text(device, CL_DEVICE_NAME, 0);
    if (!real)
        return CL_INVALID_DEVICE;
    char name[256];
    snprintf(name, sizeof name, "simdevice on %s", real);
    free(real);
    return answer(asked, name, strlen(name) + 1);
}

static cl_int answer_extensions(query asked, cl_device_id device, bool has_address, vendor maker) {
    static const char *const own[] = {[VENDOR_NONE] = "",
                                      [VENDOR_INTEL] = " cl_intel_mem_force_host_memory",
                                      [VENDOR_AMD] = " cl_amd_device_attribute_query"};
    enum { ROOM = 128 };
    char *list = driver_text(device, CL_DEVICE_EXTENSIONS, ROOM);
    if (!list)
        return CL_INVALID_DEVICE;
    char *found = strstr(list, PCI_EXTENSION);
    if (found)
        memset(found, ' ', strlen(PCI_EXTENSION));
    snprintf(list + strlen(list), ROOM, "%s%s", has_address ? " " PCI_EXTENSION : "", own[maker]);
    cl_int status = answer(asked, list, strlen(list) + 1);
    free(list);
    return status;
}

/* It has no room for the domain. */
static cl_int answer_amd_topology(query asked, pci_address pci) {
    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } topology = {pci.known, {0}, (cl_uchar)pci.bus, (cl_uchar)pci.device, (cl_uchar)pci.function};
    return answer(asked, &topology, sizeof topology);
}

static cl_int answer_at_most(query asked, cl_device_id device, cl_device_info name,
                             cl_ulong limit) {
    cl_ulong real = 0;
    cl_int status = driver.clGetDeviceInfo(device, name, sizeof real, &real, NULL);
    return status != CL_SUCCESS ? status : ANSWER(asked, cl_ulong, real < limit ? real : limit);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t capacity,
                              void *value, size_t *size) {
    lock();
    pci_address pci = sim.settings.pci;
    vendor maker = sim.settings.vendor;
    bool unified = sim.settings.unified;
    uint64_t memory = sim.settings.memory, max_alloc = sim.settings.max_alloc;
    unlock();

    query asked = {capacity, value, size};
    cl_uint address[] = {pci.domain, pci.bus, pci.device, pci.function};
    bool has_address = pci.known && maker != VENDOR_AMD;
    switch (name) {
    case CL_DEVICE_TYPE: return ANSWER(asked, cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME: return answer_name(asked, device);
    case CL_DEVICE_EXTENSIONS: return answer_extensions(asked, device, has_address, maker);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return ANSWER(asked, cl_bool, unified);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return answer_at_most(asked, device, name, memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return answer_at_most(asked, device, name, max_alloc < memory ? max_alloc : memory);
    case DEVICE_PCI_BUS_INFO:
        return has_address ? answer(asked, address, sizeof address) : CL_INVALID_VALUE;
    case DEVICE_TOPOLOGY_AMD:
        return maker == VENDOR_AMD ? answer_amd_topology(asked, pci) : CL_INVALID_VALUE;
    case CL_DEVICE_SVM_CAPABILITIES:
        if (!unified)
            return ANSWER(asked, cl_device_svm_capabilities, 0);
        break;
    default: break;
    }
    return driver.clGetDeviceInfo(device, name, capacity, value, size);
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                             size_t capacity, void *value, size_t *size) {
    cl_int status = driver.clGetKernelWorkGroupInfo(kernel, device, name, capacity, value, size);
    lock();
    if (status == CL_SUCCESS && name == CL_KERNEL_WORK_GROUP_SIZE && value &&
        *(size_t *)value > sim.settings.kernel_group)
        *(size_t *)value = sim.settings.kernel_group;
    unlock();
    return status;
}

static bool includes_gpus(cl_device_type type) {
    return type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT);
}

static cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                             cl_device_id *devices, cl_uint *count) {
    if (!includes_gpus(type))
        return CL_DEVICE_NOT_FOUND;
    return driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, capacity, devices, count);
}

static cl_context
create_context_from_type(const cl_context_properties *properties, cl_device_type type,
                         void (*notify)(const char *, const void *, size_t, void *), void *user,
                         cl_int *status) {
    if (includes_gpus(type))
        return driver.clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, notify, user, status);
    if (status)
        *status = CL_DEVICE_NOT_FOUND;
    return NULL;
}

void install_device(cl_icd_dispatch *table) {
    table->clGetDeviceInfo = get_device_info;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clGetDeviceIDs = get_device_ids;
    table->clCreateContextFromType = create_context_from_type;
}
