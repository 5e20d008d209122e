# No test may use the disk cache in the user's home.
add_test_setup('private', is_default: true,
  env: {'PINFEED_CACHE_DIR': meson.current_build_dir() / 'disk-cache'})

# In a release build, the library's debugging data would be most of each program and of its link.
test_link_args = get_option('optimization') == '3' ? ['-Wl,--strip-debug'] : []

subdir('fuzz')

cmocka_dep = dependency('cmocka',
  required: get_option('tests').disable_auto_if(meson.is_subproject()))
if not cmocka_dep.found()
  subdir_done()
endif

# Tests link statically, so they can reach the library's own functions.
test_dep = declare_dependency(dependencies: [cmocka_dep, pinfeed_static_dep],
  include_directories: [private_include, include_directories('.')],
  compile_args: library_args, link_args: test_link_args)

# Suites that hold "opencl" need a device.
simdevice_env = is_variable('simdevice') ? {'OPENCL_LAYERS': simdevice.full_path()} : {}

foreach folder : ['base', 'device', 'topology', 'transforms', 'source', 'images', 'cells', 'opencl',
                  'simdevice', 'loader', 'faults', 'api', 'cli']
  subdir(folder)
endforeach
