library_sources += files('inflate.c')
library_deps += dependency('zlib', version: '>=1.2.11')

deflate_dep = dependency('libdeflate', required: get_option('deflate'))
if deflate_dep.found()
  library_deps += deflate_dep
  library_args += '-DPF_HAVE_DEFLATE'
endif

library_sources += files('bytes.c', 'fletcher32.c', 'lzf.c', 'shuffle.c', 'zlib.c')

lzf_dep = dependency('liblzf', required: get_option('lzf'))
if lzf_dep.found()
  library_deps += lzf_dep
  library_args += '-DPF_HAVE_LZF'
endif
