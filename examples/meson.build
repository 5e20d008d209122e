examples_option = get_option('examples').disable_auto_if(meson.is_subproject())
if examples_option.allowed()
  foreach name : ['custom_format', 'custom_storage']
    executable(name, name + '.c', 'print_batches.c', dependencies: pinfeed_dep)
  endforeach
endif

examples_option = examples_option.require(opencl_headers_found,
  error_message: 'the examples need the OpenCL backend')
# Unlike the library, these call OpenCL themselves.
example_opencl_dep = dependency('OpenCL', required: examples_option)
if not example_opencl_dep.found()
  subdir_done()
endif

classifier_sources = ['classifier.c', custom_target('classifier_source.h',
  input: 'classifier.cl', output: 'classifier_source.h',
  command: [embed_kernels, 'classifier_source', '@OUTPUT@', '@INPUT@'])]

executable('train_fashion', 'train_fashion.c', classifier_sources,
  dependencies: [pinfeed_dep, example_opencl_dep])

mpi_dep = dependency('mpi', language: 'c', required: false, include_type: 'system')
if mpi_dep.found() and not meson.is_cross_build()
  executable('mpi_train', 'mpi_train.c', classifier_sources,
    dependencies: [pinfeed_dep, example_opencl_dep, mpi_dep])
endif
