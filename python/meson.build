# Under pip, this is the Python that pip runs on; otherwise, the first on PATH.
python = import('python').find_installation('python3', required: get_option('python'))
if not python.found()
  subdir_done()
endif
python_dep = python.dependency(required: get_option('python'))
if not python_dep.found()
  subdir_done()
endif

extension_sources = files('native/batch.c', 'native/cache.c', 'native/calls.c', 'native/common.c',
  'native/device.c', 'native/export.c', 'native/framework.c', 'native/inherit.c', 'native/lazy.c',
  'native/loader.c', 'native/memory.c', 'native/module.c', 'native/order.c',
  'native/settings.c', 'native/source.c', 'native/state.c', 'native/step.c',
  'native/storage.c', 'native/table.c')
subdir('pinfeed')
