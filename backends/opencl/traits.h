/* What an OpenCL device can do, and which of its faults to avoid. */
#ifndef PF_OPENCL_TRAITS_H
#define PF_OPENCL_TRAITS_H

#include "api.h"

typedef struct pf_cl_traits {
    cl_platform_id platform;
    cl_device_id id;
    pinfeed_backend_device description;
    size_t max_group_size;
    uint64_t streaming_bytes; /* from here on, a CPU stores a batch around its cache */
    cl_mem_flags pinned_flags;
    bool exact_kernels; /* it compiles, and has our byte order, 64-bit integers and IEEE floats */
    bool doubles;
    bool needs_linker;    /* PoCL runs `ld` for each kernel */
    bool single_threaded; /* Oclgrind crashes when two threads call it */
    bool short_loops;     /* llvmpipe silently ends a work-item's loops after 65,535 rounds */
} pf_cl_traits;

/* Fails for a device that pinfeed cannot use. */
pinfeed_status pf_cl_query_traits(cl_device_id id, pf_cl_traits *traits, pinfeed_error *error);

#endif
