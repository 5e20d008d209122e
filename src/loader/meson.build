library_sources += files('balance.c', 'batch.c', 'decode_trial.c', 'device_ops.c', 'fallback.c', 'layout.c',
  'mixing.c', 'padding.c', 'patches.c', 'patching.c', 'ring.c', 'runs.c', 'scheduler.c', 'sinks.c', 'sizing.c',
  'slot.c', 'statistics.c', 'threads.c', 'trace.c', 'tuning.c', 'worker.c')
