# The layer is tested as any OpenCL program would use it, without pinfeed.
icd_loader_dep = dependency('OpenCL', required: false)
if is_variable('simdevice') and icd_loader_dep.found()
  test('simdevice', executable('test_simdevice', 'test_simdevice.c',
      dependencies: [test_dep, simdevice_dep, icd_loader_dep]),
    env: simdevice_env, depends: simdevice, suite: 'opencl', timeout: 120)
endif
