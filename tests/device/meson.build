device_mock = static_library('mock_backend', 'mock_backend.c',
  include_directories: public_include, gnu_symbol_visibility: 'hidden', pic: true)

foreach name : ['choice', 'primitives']
  test('device_' + name,
    executable('test_' + name, 'test_' + name + '.c', link_with: device_mock,
      dependencies: test_dep), suite: 'device')
endforeach

device_plugins = [shared_module('foreign', link_whole: device_mock)]
foreach flaw : ['healthy', 'twin', 'host', 'future', 'declines', 'incomplete']
  device_plugins += shared_module(flaw, 'plugin.c', c_args: '-DFLAW="@0@"'.format(flaw),
    include_directories: public_include, link_with: device_mock)
endforeach
test('device_plugins',
  executable('test_plugins', 'test_plugins.c', dependencies: test_dep,
    c_args: '-DPLUGIN_FOLDER="@0@"'.format(meson.current_build_dir())),
  depends: device_plugins, suite: 'device')
