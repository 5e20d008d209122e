/* An open device: the handle that the backend's functions take. */
#ifndef PF_OPENCL_CONTEXT_H
#define PF_OPENCL_CONTEXT_H

#include "program.h"

typedef struct pf_cl_device {
    pf_cl_traits traits;
    cl_context context;
    cl_command_queue service; /* for the backend's own commands, from any thread */
    _Atomic(cl_event) completed;
    pf_cl_program *programs; /* changed only inside the guard */
} pf_cl_device;

/* Retains `context`, or makes one if that is NULL. */
pinfeed_status pf_cl_device_create(const pf_cl_traits *traits, cl_context context,
                                   pf_cl_device **out, pinfeed_error *error);
void pf_cl_device_destroy(pf_cl_device *device);

/* An event that has completed, owned by the device; NULL if the driver cannot make one. */
cl_event pf_cl_completed_event(pf_cl_device *device);

#endif
