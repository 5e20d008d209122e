library_sources += files('array.c', 'npy.c', 'open.c', 'paths.c', 'table.c')

deflate_dep = dependency('libdeflate', required: get_option('deflate'))
if deflate_dep.found()
  library_deps += deflate_dep
  library_args += '-DPF_HAVE_DEFLATE'
endif

json_dep = dependency('jansson', version: '>=2.8', required: get_option('json'))
if json_dep.found()
  library_deps += json_dep
  library_args += '-DPF_HAVE_JSON'
endif

subdir('images')
subdir('h5ad')
