# Only the headers: the ICD loader is opened at run time.
opencl_headers_found = cc.has_header('CL/cl.h', args: '-DCL_TARGET_OPENCL_VERSION=120',
  required: get_option('opencl'))
embed_kernels = [python3, files('embed.py')]
if not opencl_headers_found
  subdir_done()
endif

library_args += '-DPF_HAVE_OPENCL'
library_sources += files('api.c', 'buffers.c', 'commands.c', 'context.c', 'discovery.c', 'guard.c',
  'interop.c', 'kernel.c', 'opencl_backend.c', 'patches.c', 'pci.c', 'plan.c',
  'program.c', 'signals.c',
  'traits.c')
library_sources += custom_target('kernel_source.h',
  input: ['kernels/elements.cl', 'kernels/rows.cl', 'kernels/coalesced.cl', 'kernels/vectors.cl',
          'kernels/dense_runs.cl', 'kernels/sparse_runs.cl'],
  output: 'kernel_source.h',
  command: [embed_kernels, 'pf_cl_kernel_source', '@OUTPUT@', '@INPUT@'])
library_sources += custom_target('patches_source.h',
  input: ['kernels/elements.cl', 'kernels/patches.cl'], output: 'patches_source.h',
  command: [embed_kernels, 'pf_cl_patches_source', '@OUTPUT@', '@INPUT@'])
