install_headers('backend.h', 'batch.h', 'cache.h', 'core.h', 'device.h', 'format.h', 'formats.h', 'loader.h',
  'opencl.h', 'ops.h', 'options.h', 'order.h', 'overwrite.h', 'pinfeed.h', 'source.h', 'state.h',
  'stats.h', 'storage.h', 'table.h', 'transform.h', subdir: 'pinfeed')
