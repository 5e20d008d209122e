library_sources += files('inflate.c')
library_deps += dependency('zlib', version: '>=1.2.11')

deflate_dep = dependency('libdeflate', required: get_option('deflate'))
if deflate_dep.found()
  library_deps += deflate_dep
  library_args += '-DPF_HAVE_DEFLATE'
endif
