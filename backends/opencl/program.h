/* Built programs, kept with their device so that equal plans build once. */
#ifndef PF_OPENCL_PROGRAM_H
#define PF_OPENCL_PROGRAM_H

#include "traits.h"

typedef struct pf_cl_program pf_cl_program;

/* A new kernel with these build options. Its program is one of the list,
 * or joins it. Call it inside the guard. A compiler that refuses gives PINFEED_ERROR_UNSUPPORTED,
 * with its log. */
pinfeed_status pf_cl_create_kernel(pf_cl_program **programs, cl_context context,
                                   const pf_cl_traits *traits, const pinfeed_kernel *source,
                                   const char *options, cl_kernel *kernel, pinfeed_error *error);

void pf_cl_programs_destroy(pf_cl_program *programs);

#endif
