library_sources += files('as_tree.c', 'chunks.c', 'element.c', 'json.c', 'layout.c', 'shard.c', 'store.c',
  'text.c')
