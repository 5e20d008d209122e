library_sources += files('array_stage.c', 'chain.c', 'deferred.c', 'follow.c', 'image_cache.c',
  'image_losses.c', 'image_stage.c', 'index_store.c', 'run.c', 'scan.c', 'scanners.c', 'slabs.c',
  'sound_rate.c', 'sound_scan.c', 'sound_stage.c', 'split.c', 'stage.c', 'survey.c', 'tail.c',
  'target_stage.c')
soxr_dep = dependency('soxr', version: '>=0.1.3', required: get_option('soxr'))
if soxr_dep.found()
  library_deps += soxr_dep
  library_args += '-DPF_HAVE_SOXR'
endif
library_sources += custom_target('decode_source.h',
  input: ['../ops/pass.cl', '../ops/record.cl', '../codec/fixed_width.cl', packet_kernels,
          'decode.cl'],
  output: 'decode_source.h',
  command: [embed_kernels, 'decode_source', '@OUTPUT@', '@INPUT@'])

subdir('plan')
