/* Built programs, kept with their device so that equal plans build once. */
#ifndef PF_OPENCL_PROGRAM_H
#define PF_OPENCL_PROGRAM_H

#include "context.h"

/* A new kernel from the embedded source with these build options. Call it inside the guard. A
 * compiler that refuses gives PINFEED_ERROR_UNSUPPORTED, with its log. */
pinfeed_status pf_cl_create_kernel(pf_cl_device *device, const char *options, cl_kernel *kernel,
                                   pinfeed_error *error);

void pf_cl_programs_destroy(pf_cl_program *programs);

#endif
