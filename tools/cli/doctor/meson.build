cli_sources += files('check_events.c', 'check_kernels.c', 'check_large.c',
  'check_loading.c', 'check_memory.c',
  'check_speed.c', 'checks.c', 'child.c', 'doctor.c', 'jpeg_folder.c',
  'probe.c', 'report.c', 'supervise.c')
cli_deps += [math_dep, threads_dep]
