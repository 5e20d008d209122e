test('api_register', executable('test_register', 'test_register.c', dependencies: test_dep),
  suite: 'api')
