library_sources += files('balance.c', 'batch.c', 'columns.c', 'commands.c', 'exit.c', 'layout.c',
  'loader.c', 'next.c', 'pin.c', 'ranks.c', 'ring.c', 'runs.c', 'sampler.c',
  'schedule.c', 'sinks.c', 'sizing.c', 'slot.c', 'start.c', 'state.c', 'state_file.c', 'stats.c',
  'trace.c', 'worker.c')
