foreach name : ['arrays', 'callbacks', 'combine', 'disk_cache', 'file', 'open', 'table']
  test('source_' + name,
    executable('test_' + name, 'test_' + name + '.c', 'support.c', dependencies: test_dep),
    suite: 'source')
endforeach
