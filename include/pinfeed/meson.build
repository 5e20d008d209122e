install_headers('backend.h', 'batch.h', 'core.h', 'device.h', 'formats.h', 'loader.h', 'opencl.h',
  'options.h', 'pinfeed.h', 'source.h', 'state.h', 'stats.h', 'transform.h', subdir: 'pinfeed')
