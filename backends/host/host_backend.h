/* Ordinary memory as a device. A buffer's handle is its address. */
#ifndef PF_HOST_BACKEND_H
#define PF_HOST_BACKEND_H

#include <pinfeed/backend.h>

const pinfeed_backend *pf_host_backend(void);

#endif
