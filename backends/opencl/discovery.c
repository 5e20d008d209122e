#include "discovery.h"

#include "guard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PLATFORM_NOT_FOUND_KHR = -1001,
    MAX_PLATFORMS = 64,
    MAX_PLATFORM_DEVICES = 256,
    MAX_REASONS = 16
};

typedef struct device_list {
    pf_cl_traits *devices;
    uint32_t count;
    uint32_t reason_count;
    char reasons[MAX_REASONS][512]; /* why a device is left out, or a platform has none */
} device_list;

static device_list found;
static atomic_bool complete;

static void add_reason(device_list *list, const char *platform, const char *reason) {
    if (list->reason_count < MAX_REASONS)
        snprintf(list->reasons[list->reason_count++], sizeof list->reasons[0], "%s: %s", platform,
                 reason);
}

static const char *why_empty(const char *platform) {
    if (strstr(platform, "Portable Computing Language"))
        return "no device; PoCL needs a writable cache folder, so set POCL_CACHE_DIR to one";
    if (strstr(platform, "rusticl"))
        return "no device; name a Mesa driver in RUSTICL_ENABLE";
    return "no device; check its kernel driver, and your access to /dev/dri or the like";
}

/* Fails only when out of memory: one broken driver must not hide the others. */
static pinfeed_status add_platform(device_list *list, cl_platform_id platform,
                                   pinfeed_error *error) {
    char name[256] = "";
    if (PF_CL(GetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL))
        snprintf(name, sizeof name, "an unnamed platform");

    cl_device_id ids[MAX_PLATFORM_DEVICES];
    cl_uint count = 0;
    pinfeed_error problem;
    cl_int code = PF_CL(GetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, PF_CL_COUNT(ids), ids, &count);
    if (code != CL_SUCCESS || count == 0) {
        bool empty = code == CL_SUCCESS || code == CL_DEVICE_NOT_FOUND;
        pf_cl_set_call_error(&problem, "clGetDeviceIDs", code);
        add_reason(list, name, empty ? why_empty(name) : problem.message);
        return PINFEED_OK;
    }

    count = count < PF_CL_COUNT(ids) ? count : PF_CL_COUNT(ids);
    pf_cl_traits *devices = realloc(list->devices, (list->count + count) * sizeof *devices);
    if (!devices)
        return PF_CL_NO_MEMORY(error);
    list->devices = devices;
    for (cl_uint i = 0; i < count; i++) {
        pinfeed_status status = pf_cl_query_traits(ids[i], &devices[list->count], &problem);
        if (status == PINFEED_ERROR_MEMORY)
            return PF_CL_FAIL(error, status, "%s", problem.message);
        if (status == PINFEED_OK)
            list->count++;
        else
            add_reason(list, name, problem.message);
    }
    return PINFEED_OK;
}

/* An ICD loader needs two at once, and without them finds no driver and gives no reason. */
static bool lacks_descriptors(void) {
    int pair[2];
    if (pipe2(pair, O_CLOEXEC) != 0)
        return errno == EMFILE;
    close(pair[0]);
    close(pair[1]);
    return false;
}

static pinfeed_status explain_no_platform(pinfeed_error *error) {
    if (lacks_descriptors())
        return PF_CL_FAIL(error, PINFEED_ERROR_DEVICE,
                          "cannot load the OpenCL drivers: Too many open files; raise the limit "
                          "with ulimit -n");
    const char *vendors = getenv("OCL_ICD_VENDORS");
    bool redirected = vendors && *vendors;
    return PF_CL_FAIL(error, PINFEED_ERROR_DEVICE,
                      "no OpenCL driver (ICD) could be loaded from %s%s; install your device's "
                      "driver, or pocl-opencl-icd to run on the CPU",
                      redirected ? "OCL_ICD_VENDORS=" : "",
                      redirected ? vendors : "/etc/OpenCL/vendors");
}

static pinfeed_status explain_no_device(const device_list *list, pinfeed_error *error) {
    char text[1536] = "no OpenCL device is usable";
    for (uint32_t i = 0; i < list->reason_count; i++) {
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, ". %s", list->reasons[i]);
    }
    return PF_CL_FAIL(error, PINFEED_ERROR_DEVICE, "%s", text);
}

static pinfeed_status search(device_list *list, pinfeed_error *error) {
    PF_CL_TRY(pf_cl_load(error));
    pf_cl_note_driver_start();
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_int code = PF_CL(GetPlatformIDs, PF_CL_COUNT(platforms), platforms, &count);
    if (code == PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && count == 0))
        return explain_no_platform(error);
    PF_CL_TRY(pf_cl_check(code, "clGetPlatformIDs", error));
    for (cl_uint i = 0; i < count && i < PF_CL_COUNT(platforms); i++)
        PF_CL_TRY(add_platform(list, platforms[i], error));
    return list->count ? PINFEED_OK : explain_no_device(list, error);
}

static pinfeed_status search_once(pinfeed_error *error) {
    if (complete)
        return PINFEED_OK;
    device_list list = {0};
    pinfeed_status status = search(&list, error);
    if (status != PINFEED_OK) {
        free(list.devices);
        return status;
    }
    found = list;
    complete = true;
    return PINFEED_OK;
}

pinfeed_status pf_cl_list_devices(const pf_cl_traits **devices, uint32_t *count,
                                  pinfeed_error *error) {
    PF_CL_TRY(pf_cl_check_process(error));
    if (!complete) {
        PF_CL_TRY(pf_cl_guard_enter(error));
        pinfeed_status status = search_once(error);
        pf_cl_guard_leave();
        PF_CL_TRY(status);
    }
    *devices = found.devices;
    *count = found.count;
    return PINFEED_OK;
}

const char *pf_cl_problem(uint32_t index) {
    return complete && index < found.reason_count ? found.reasons[index] : NULL;
}
