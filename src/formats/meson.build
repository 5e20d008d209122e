library_sources += files('archive.c', 'array.c', 'idx.c', 'npy.c', 'npz.c', 'safetensors.c',
  'scipy.c', 'table.c')

json_dep = dependency('jansson', version: '>=2.8', required: get_option('json'))
if json_dep.found()
  library_deps += json_dep
  library_args += '-DPF_HAVE_JSON'
endif

subdir('images')
subdir('h5ad')
