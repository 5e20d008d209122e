library_sources += files('activity.c', 'buffer.c', 'call.c', 'choose.c', 'device.c', 'list.c',
  'plugins.c', 'registry.c', 'selector.c', 'trial.c', 'wait.c')
library_args += '-DPF_BACKEND_DIR="@0@"'.format(get_option('prefix') / backend_dir)
install_emptydir(backend_dir)
