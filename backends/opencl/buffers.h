/* Device, pinned and shared memory. Each function is a slot of pinfeed_backend. */
#ifndef PF_OPENCL_BUFFERS_H
#define PF_OPENCL_BUFFERS_H

#include "api.h"

pinfeed_status pf_cl_alloc_buffer(void *device, size_t bytes, void **buffer, pinfeed_error *error);
void pf_cl_free_buffer(void *device, void *buffer);

pinfeed_status pf_cl_alloc_pinned(void *device, size_t bytes, void **pinned, void **address,
                                  pinfeed_error *error);
void pf_cl_free_pinned(void *device, void *pinned, void *address);

pinfeed_status pf_cl_alloc_shared(void *device, size_t bytes, void **buffer, void **address,
                                  pinfeed_error *error);
void pf_cl_free_shared(void *device, void *buffer, void *address);
pinfeed_status pf_cl_map(void *device, void *queue, void *buffer, size_t bytes, void **address,
                         void **done, pinfeed_error *error);
pinfeed_status pf_cl_unmap(void *device, void *queue, void *buffer, void *address, void **done,
                           pinfeed_error *error);

#endif
