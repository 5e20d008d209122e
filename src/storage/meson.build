library_sources += files('file.c', 'mapping.c')
