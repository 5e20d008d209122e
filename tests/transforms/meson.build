foreach name : ['plan', 'rows', 'scalar', 'sparse']
  program = executable('test_' + name, 'test_@0@.c'.format(name), dependencies: test_dep)
  test('transforms-' + name, program, suite: 'transforms')
endforeach
test('transforms-sparse-plain', program, suite: 'transforms', env: {'PINFEED_SIMD': 'none'})
