# test_faults.py writes the files and runs this on each kind of source.
if is_variable('simdevice')
  wraps = []
  foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'aligned_alloc', 'posix_memalign',
                  'strdup', 'strndup', 'mmap64', 'open64', 'openat64', 'fstat64', 'read', 'pread64',
                  'readdir64', 'pthread_create']
    wraps += '-Wl,--wrap=' + name
  endforeach
  executable('fail_each', 'fail_each.c', 'inject.c', 'interpose.c',
    dependencies: [test_dep, simdevice_dep], link_with: fixture, link_args: wraps)
endif

# test_allocations.py runs this.
executable('count_allocations', 'count_allocations.c', dependencies: test_dep)
