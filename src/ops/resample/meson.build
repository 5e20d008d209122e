library_sources += files('padding.c', 'passes.c', 'scale.c', 'sweep.c', 'view.c')
kernels += 'resample/sweep'

# Nothing reads the floating-point exception flags, and saying so lets the filter's selects vectorise.
resample_parts = {'filter': cc.get_supported_arguments('-fno-trapping-math')}
if host_machine.cpu_family() == 'x86_64'
  resample_parts += {'passes_avx2': ['-mavx2'], 'passes_avx512': ['-mavx512bw', '-mavx512vl']}
elif host_machine.cpu_family() == 'aarch64'
  resample_parts += {'passes_neon': []}
endif
foreach part, part_args : resample_parts
  library_parts += static_library('resample-' + part, part + '.c',
    c_args: part_args,
    include_directories: private_include,
    gnu_symbol_visibility: 'hidden',
    pic: true)
endforeach
