library_sources += files('host_backend.c')
