/* The table of the backend "opencl". */
#include "../built_in.h"
#include "buffers.h"
#include "commands.h"
#include "context.h"
#include "discovery.h"
#include "kernel.h"
#include "patches.h"
#include "plan.h"

static pinfeed_status count_devices(uint32_t *count, pinfeed_error *error) {
    const pf_cl_traits *devices;
    return pf_cl_list_devices(&devices, count, error);
}

static pinfeed_status find_device(uint32_t index, const pf_cl_traits **traits,
                                  pinfeed_error *error) {
    const pf_cl_traits *devices;
    uint32_t count;
    PF_CL_TRY(pf_cl_list_devices(&devices, &count, error));
    if (index >= count)
        return PF_CL_FAIL(error, PINFEED_ERROR_DEVICE,
                          "there is no opencl:%u; `pinfeed devices` lists the %u that exist", index,
                          count);
    *traits = &devices[index];
    return PINFEED_OK;
}

static pinfeed_status describe_device(uint32_t index, pinfeed_backend_device *description,
                                      pinfeed_error *error) {
    const pf_cl_traits *traits;
    PF_CL_TRY(find_device(index, &traits, error));
    *description = traits->description;
    return PINFEED_OK;
}

static pinfeed_status open_device(uint32_t index, void **handle, pinfeed_error *error) {
    const pf_cl_traits *traits;
    pf_cl_device *device;
    PF_CL_TRY(find_device(index, &traits, error));
    PF_CL_TRY(pf_cl_device_create(traits, NULL, &device, error));
    *handle = device;
    return PINFEED_OK;
}

static void close_device(void *device) {
    pf_cl_device_destroy(device);
}

const pinfeed_backend *pf_opencl_backend(void) {
    static const pinfeed_backend backend = {
        .version = PINFEED_BACKEND_VERSION,
        .struct_size = sizeof backend,
        .name = "opencl",
        .count_devices = count_devices,
        .describe_device = describe_device,
        .open_device = open_device,
        .close_device = close_device,
        .create_queue = pf_cl_create_queue,
        .destroy_queue = pf_cl_destroy_queue,
        .flush = pf_cl_flush,
        .alloc_buffer = pf_cl_alloc_buffer,
        .free_buffer = pf_cl_free_buffer,
        .alloc_pinned = pf_cl_alloc_pinned,
        .free_pinned = pf_cl_free_pinned,
        .write = pf_cl_write,
        .read = pf_cl_read,
        .poll_event = pf_cl_poll_event,
        .release_event = pf_cl_release_event,
        .watch_event = pf_cl_watch_event,
        .import_event = pf_cl_import_event,
        .event_times = pf_cl_event_times,
        .alloc_shared = pf_cl_alloc_shared,
        .free_shared = pf_cl_free_shared,
        .map = pf_cl_map,
        .unmap = pf_cl_unmap,
        .prepare_plan = pf_cl_prepare_plan,
        .run_plan = pf_cl_run_plan,
        .destroy_plan = pf_cl_destroy_plan,
        .prepare_patches = pf_cl_prepare_patches,
        .run_patches = pf_cl_run_patches,
        .destroy_patches = pf_cl_destroy_patches,
        .problem = pf_cl_problem,
        .prepare_kernel = pf_cl_prepare_kernel,
        .run_kernel = pf_cl_run_kernel,
        .destroy_kernel = pf_cl_destroy_kernel,
    };
    return &backend;
}
