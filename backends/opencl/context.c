#include "context.h"

#include "guard.h"

#include <stdatomic.h>
#include <stdlib.h>

static pinfeed_status start(pf_cl_device *device, cl_context given, pinfeed_error *error) {
    cl_int code;
    if (given) {
        PF_CL_TRY(PF_CL_CALL(error, RetainContext, given));
        device->context = given;
    } else {
        cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              (cl_context_properties)device->traits.platform, 0};
        device->context =
            PF_CL(CreateContext, properties, 1, &device->traits.id, NULL, NULL, &code);
        PF_CL_TRY(pf_cl_check(code, "clCreateContext", error));
    }
    device->service = PF_CL(CreateCommandQueue, device->context, device->traits.id, 0, &code);
    return pf_cl_check(code, "clCreateCommandQueue", error);
}

pinfeed_status pf_cl_device_create(const pf_cl_traits *traits, cl_context context,
                                   pf_cl_device **out, pinfeed_error *error) {
    pf_cl_device *device = calloc(1, sizeof *device);
    if (!device)
        return PF_CL_NO_MEMORY(error);
    device->traits = *traits;
    if (traits->single_threaded)
        pf_cl_serialise_calls();
    pinfeed_status status = pf_cl_guard_enter(error);
    if (status == PINFEED_OK) {
        status = start(device, context, error);
        pf_cl_guard_leave();
    }
    if (status == PINFEED_OK)
        *out = device;
    else
        pf_cl_device_destroy(device);
    return status;
}

void pf_cl_device_destroy(pf_cl_device *device) {
    if (!pf_cl_forked()) {
        pf_cl_programs_destroy(device->programs);
        if (device->completed)
            PF_CL(ReleaseEvent, device->completed);
        if (device->service)
            PF_CL(ReleaseCommandQueue, device->service);
        if (device->context)
            PF_CL(ReleaseContext, device->context);
    }
    free(device);
}

cl_event pf_cl_completed_event(pf_cl_device *device) {
    cl_event kept = device->completed;
    if (kept || pf_cl_forked())
        return kept;
    /* A marker, since user events have no queue and trouble Oclgrind. */
    cl_event marker;
    if (PF_CL(EnqueueMarkerWithWaitList, device->service, 0, NULL, &marker) != CL_SUCCESS)
        return NULL;
    if (PF_CL(WaitForEvents, 1, &marker) == CL_SUCCESS &&
        atomic_compare_exchange_strong(&device->completed, &kept, marker))
        return marker;
    PF_CL(ReleaseEvent, marker);
    return kept;
}
