test('placement', executable('test_placement', 'test_placement.c', dependencies: test_dep))
if hwloc_dep.found()
  test('machines', executable('test_machines', 'test_machines.c', dependencies: test_dep))
endif
