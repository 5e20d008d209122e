library_sources += files('filter.c', 'padding.c', 'passes.c', 'scale.c', 'sweep.c', 'view.c')
kernels += 'resample/sweep'

if host_machine.cpu_family() == 'x86_64'
  library_parts += static_library('pinfeed-geometry-avx2', 'passes_avx2.c',
    c_args: ['-mavx2'],
    include_directories: private_include,
    gnu_symbol_visibility: 'hidden',
    pic: true)
endif
