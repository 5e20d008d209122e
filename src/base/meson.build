library_sources += files('bytes.c', 'cpu.c', 'dtype.c', 'error.c', 'integers.c', 'memory.c',
  'names.c', 'option_value.c', 'overlap.c', 'picture.c', 'progress.c', 'random.c', 'settings.c',
  'sized.c', 'system.c', 'thread.c', 'utf8.c', 'version.c', 'warnings.c')
library_sources += files('json_walk.c')
library_sources += files('section.c')
