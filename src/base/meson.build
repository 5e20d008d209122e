library_sources += files('bytes.c', 'cpu.c', 'dtype.c', 'error.c', 'integers.c', 'json_walk.c',
  'memory.c', 'names.c', 'option_value.c', 'overlap.c', 'picture.c', 'progress.c', 'random.c',
  'section.c', 'settings.c', 'sized.c', 'system.c', 'thread.c', 'utf8.c', 'version.c', 'warnings.c')
