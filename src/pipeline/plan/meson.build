library_sources += files('plan.c', 'run.c', 'sparse.c')

# No kernel reads the floating-point exception flags, and saying so lets their selects vectorise.
kernel_args = cc.get_supported_arguments('-fno-trapping-math')
kernel_variants = {'plain': []}
if host_machine.cpu_family() == 'x86_64'
  kernel_variants += {'avx2': ['-mavx2', '-mf16c']}
endif
foreach variant, variant_args : kernel_variants
  library_parts += static_library('transforms-' + variant, 'kernels_@0@.c'.format(variant),
    c_args: kernel_args + variant_args,
    include_directories: private_include,
    gnu_symbol_visibility: 'hidden',
    pic: true)
endforeach
