/* The backends that are compiled into the library. This is all that the library sees of them. */
#ifndef PF_BUILT_IN_H
#define PF_BUILT_IN_H

#include <pinfeed/backend.h>

/* Ordinary memory as a device. A buffer's handle is its address. */
const pinfeed_backend *pf_host_backend(void);

/* Buffers are cl_mem, events cl_event, queues cl_command_queue. It starts no driver, and exists
 * only with PF_HAVE_OPENCL. */
const pinfeed_backend *pf_opencl_backend(void);

#endif
