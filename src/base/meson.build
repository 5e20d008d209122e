library_sources += files('dtype.c', 'error.c', 'memory.c', 'random.c', 'sized.c', 'system.c',
  'thread.c', 'version.c')
