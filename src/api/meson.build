library_sources += files('open.c', 'paths.c')
