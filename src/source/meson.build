library_sources += files('arrays.c', 'callbacks.c', 'classes.c', 'combine.c', 'concat.c', 'csr.c',
  'dense.c', 'fields.c', 'given.c', 'join.c', 'sequences.c', 'source.c', 'stored.c',
  'subset.c', 'verify.c')
