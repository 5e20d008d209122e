foreach name : ['chunk_cache', 'chunk_packing']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: test_dep),
    suite: 'cells')
endforeach

if hdf5_dep.found()
  test('beside_hdf5', executable('test_beside_hdf5', 'test_beside_hdf5.c',
    dependencies: [test_dep, hdf5_dep]), suite: 'cells')
endif
