library_sources += files('bridge.c', 'loader_options.c', 'open.c', 'options.c', 'paths.c')
