test('system', executable('test_system', 'test_system.c', dependencies: test_dep))
