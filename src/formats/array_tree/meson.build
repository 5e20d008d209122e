library_sources += files('anndata.c', 'cells.c', 'cf.c', 'collection.c', 'contents.c', 'describe.c',
  'frame.c', 'genes.c', 'matrix.c', 'member.c', 'numbers.c', 'open.c', 'options.c', 'rehearsal.c')
