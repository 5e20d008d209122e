deflate_dep = dependency('libdeflate', required: get_option('deflate'))
if deflate_dep.found()
  library_deps += deflate_dep
  library_args += '-DPF_HAVE_DEFLATE'
endif
