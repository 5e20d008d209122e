if not opencl_headers_found
  subdir_done()
endif

# Tables of cases leave most members at their defaults.
test_kernels = executable('test_kernels', 'test_kernels.c', dependencies: test_dep,
  c_args: '-Wno-missing-field-initializers')
# Oclgrind's race check is too slow for the other tests' large buffers.
foreach variant : ['cpu', 'gpu']
  test('opencl-kernels-' + variant, test_kernels,
    env: {'PINFEED_OPENCL_KERNELS': variant, 'OCLGRIND_DATA_RACES': '1'},
    suite: 'opencl', timeout: 300)
endforeach

test('opencl-ops', executable('test_ops', 'test_ops.c', dependencies: test_dep,
    c_args: '-Wno-missing-field-initializers'),
  env: {'OCLGRIND_DATA_RACES': '1'}, suite: 'opencl', timeout: 300)

if jpeg_dep.found()
  test('opencl-decode', executable('test_decode', 'test_decode.c', dependencies: test_dep,
      c_args: '-Wno-missing-field-initializers'),
    env: {'OCLGRIND_DATA_RACES': '1'}, suite: 'opencl', timeout: 300)
endif

test('opencl-process', executable('test_process', 'test_process.c', dependencies: test_dep),
  suite: 'opencl', timeout: 300)

if is_variable('simdevice')
  test('opencl-faults', executable('test_faults', 'test_faults.c',
      dependencies: [test_dep, simdevice_dep]),
    env: simdevice_env, depends: simdevice, suite: ['opencl', 'simdevice'], timeout: 300)
  test_vendors = executable('test_vendors', 'test_vendors.c', dependencies: [test_dep, simdevice_dep])
  foreach name, arguments : {'vendors': [], 'vendors-covered': ['covered']}
    test('opencl-' + name, test_vendors, args: arguments, env: simdevice_env, depends: simdevice,
      suite: ['opencl', 'simdevice'], timeout: 120)
  endforeach
endif

# These call OpenCL themselves.
client_dep = dependency('OpenCL', required: false)
if not client_dep.found()
  subdir_done()
endif
foreach name : ['backend', 'interop']
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: [test_dep, client_dep])
  test('opencl-' + name, program, suite: 'opencl', timeout: 120)
  test('opencl-' + name + '-mapped', program, env: {'PINFEED_OPENCL_SVM': '0'},
    suite: 'opencl', timeout: 120)
endforeach
