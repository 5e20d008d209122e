library_sources += files('as_tree.c', 'btree.c', 'bytes.c', 'chunk_index.c', 'dataset.c', 'datatype.c',
  'filters.c', 'fractal_heap.c', 'header.c', 'superblock.c', 'tree.c', 'vector.c')
