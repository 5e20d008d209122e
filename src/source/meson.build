library_sources += files('arrays.c', 'callbacks.c', 'classes.c', 'combine.c', 'concat.c', 'csr.c',
  'dense.c', 'fields.c', 'given.c', 'join.c', 'kept.c', 'measure.c', 'sequences.c', 'source.c', 'spare_label.c',
  'stored.c', 'subset.c', 'verify.c')
library_sources += files('widen.c')
library_sources += files('mix.c')
library_sources += files('best_fit.c', 'cut.c', 'pack.c', 'packing.c')
library_sources += files('lazy.c', 'patch.c')
library_sources += files('traffic.c')
