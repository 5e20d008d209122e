foreach name : ['resize', 'crop', 'chain', 'header', 'decode']
  test('images_' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: test_dep),
    env: plain_env,
    suite: 'images')
endforeach
