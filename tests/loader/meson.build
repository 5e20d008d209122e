fixture = static_library('loader-fixture', 'fixture.c', dependencies: test_dep)
loader_tests = {}
foreach name : ['order', 'options', 'settings', 'runs', 'tuning', 'hints', 'stopping', 'sizes',
                'state', 'decode_trial', 'verdict', 'pipeline', 'model', 'exit']
  loader_tests += {name: executable('test_' + name, 'test_@0@.c'.format(name),
    dependencies: test_dep, link_with: fixture)}
endforeach

foreach name, program : loader_tests
  test('loader-' + name, program, env: {'PINFEED_DEVICE': 'host'}, timeout: 300)
endforeach

foreach name : ['pipeline', 'model', 'exit']
  test('loader-@0@-opencl'.format(name), loader_tests[name], env: {'PINFEED_DEVICE': 'opencl'},
    suite: 'opencl', timeout: 300)
  test('loader-@0@-opencl-mapped'.format(name), loader_tests[name],
    env: {'PINFEED_DEVICE': 'opencl', 'PINFEED_OPENCL_SVM': '0'}, suite: 'opencl', timeout: 300)
endforeach

if not is_variable('simdevice') or not icd_loader_dep.found()
  subdir_done()
endif

loader_env = simdevice_env + {'PINFEED_DEVICE': 'opencl',
                              'PINFEED_SIMDEVICE': 'delay_us=200,jitter_us=400'}
foreach name : ['pipeline', 'model', 'exit']
  test('loader-@0@-simdevice'.format(name), loader_tests[name], env: loader_env,
    depends: simdevice, suite: 'simdevice', timeout: 300)
endforeach
fence_tests = executable('test_fences', 'test_fences.c',
  c_args: '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS',
  dependencies: [test_dep, simdevice_dep, icd_loader_dep], link_with: fixture)
test('loader-fences', fence_tests, env: loader_env, depends: simdevice, suite: 'simdevice',
  timeout: 300)
foreach name, svm : {'shared': '1', 'mapped': '0'}
  test('loader-fences-' + name, fence_tests, args: 'unified',
    env: {'PINFEED_DEVICE': 'opencl', 'PINFEED_OPENCL_SVM': svm}, suite: 'opencl', timeout: 300)
endforeach
