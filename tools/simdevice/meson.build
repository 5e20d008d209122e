if not cc.has_header('CL/cl_layer.h', required: false) or get_option('opencl').disabled()
  subdir_done()
endif

# nodelete: a driver may call back after the ICD loader has unloaded its layers. Bsymbolic: other
# layers export the same names. The soname lets simdevice.h find the loaded layer.
simdevice = shared_module('pinfeed-simdevice',
  'call_names.c', 'calls.c', 'commands.c', 'device.c', 'events.c', 'layer.c', 'memory.c',
  'migration.c', 'objects.c', 'settings.c', 'simulation.c', 'timer.c',
  dependencies: threads_dep,
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic', '-Wl,-soname,libpinfeed-simdevice.so'],
  gnu_symbol_visibility: 'hidden',
  install: true)
simdevice_dep = declare_dependency(include_directories: '.', dependencies: dl_dep)
install_headers('simdevice.h', subdir: 'pinfeed')
