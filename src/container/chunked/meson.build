library_sources += files('array.c', 'cache.c', 'pack.c', 'reader.c', 'scratch.c')
