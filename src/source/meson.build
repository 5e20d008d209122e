library_sources += files('arrays.c', 'callbacks.c', 'classes.c', 'combine.c', 'concat.c', 'csr.c',
  'dense.c', 'fields.c', 'file.c', 'gzip_size.c', 'inflate.c', 'join.c', 'mapping.c', 'source.c',
  'stored.c', 'subset.c', 'verify.c')
