foreach name : ['chunk_cache', 'chunk_packing', 'chunked_array']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: test_dep),
    suite: 'cells')
endforeach
