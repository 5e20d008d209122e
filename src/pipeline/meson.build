library_sources += files('array_stage.c', 'chain.c', 'deferred.c', 'follow.c', 'image_cache.c',
  'image_losses.c', 'image_stage.c', 'index_store.c', 'run.c', 'scan.c', 'slabs.c', 'stage.c',
  'tail.c', 'target_stage.c')

subdir('plan')
