foreach name : ['resize', 'crop', 'chain', 'header', 'decode'] + (jpeg_dep.found() ? ['jpeg'] : [])
  test('images_' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: test_dep,
      c_args: '-Wno-missing-field-initializers'),
    suite: 'images',
    timeout: 120)
endforeach
