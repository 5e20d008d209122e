test('api_register', executable('test_register', 'test_register.c', dependencies: test_dep),
  suite: 'api')
test('api_augment',
  executable('test_augment', 'test_augment.c', '../source/support.c', dependencies: test_dep),
  suite: 'api')
test('api_progress', executable('test_progress', 'test_progress.c', dependencies: test_dep),
  suite: 'api')
