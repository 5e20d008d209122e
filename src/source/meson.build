library_sources += files('arrays.c', 'best_fit.c', 'callbacks.c', 'classes.c', 'combine.c',
  'concat.c', 'csr.c', 'cut.c', 'cutter.c', 'dense.c', 'fields.c', 'given.c', 'join.c', 'kept.c',
  'lazy.c', 'measure.c', 'merge.c', 'mix.c', 'pack.c', 'packing.c', 'patch.c', 'sequences.c',
  'source.c', 'spare_label.c', 'stored.c', 'subset.c', 'traffic.c', 'verify.c', 'widen.c')
