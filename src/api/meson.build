library_sources += files('added_op.c', 'fit_rows.c', 'foreign.c', 'image_paths.c', 'images.c',
  'inputs.c', 'legacy.c', 'loader.c', 'loader_defaults.c', 'loader_options.c', 'open.c', 'ops.c',
  'options.c', 'order.c', 'overwrite.c', 'pairing.c', 'paths.c', 'register.c', 'registry.c',
  'sounds.c', 'state.c', 'table.c', 'targets.c', 'unused_options.c')
