test('system', executable('test_system', 'test_system.c', dependencies: test_dep))
test('settings', executable('test_settings', 'test_settings.c', dependencies: test_dep))
