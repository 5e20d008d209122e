library_sources += files('anndata.c', 'attributes.c', 'cells.c', 'describe.c', 'frame.c',
  'genes.c', 'h5ad.c', 'matrix.c', 'member.c', 'numbers.c', 'options.c')
