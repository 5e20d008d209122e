library_sources += files('anndata.c', 'attributes.c', 'cells.c', 'describe.c', 'frame.c',
  'genes.c', 'h5ad.c', 'matrix.c', 'numbers.c', 'options.c', 'transpose.c')
