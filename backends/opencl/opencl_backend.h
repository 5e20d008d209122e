/* The built-in OpenCL backend. Buffers are cl_mem, events cl_event, queues cl_command_queue. */
#ifndef PF_OPENCL_BACKEND_H
#define PF_OPENCL_BACKEND_H

#include <pinfeed/backend.h>

/* Starts no driver. */
const pinfeed_backend *pf_opencl_backend(void);

#endif
