job_library = static_library('job', 'job.c', dependencies: test_dep)

wraps = []
foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'aligned_alloc', 'posix_memalign',
                'strdup', 'strndup', 'mmap64', 'open64', 'openat64', 'fstat64', 'read', 'pread64',
                'readdir64', 'pthread_create']
  wraps += '-Wl,--wrap=' + name
endforeach

test('fetcher',
  executable('test_fetcher', 'test_fetcher.c', 'inject.c', '../source/support.c',
    dependencies: test_dep, link_args: wraps + ['-Wl,--wrap=pwrite64']), timeout: 120)

# test_faults.py writes the files and runs this on each kind of source.
if is_variable('simdevice')
  executable('fail_each', 'fail_each.c', 'inject.c', 'interpose.c',
    dependencies: [test_dep, simdevice_dep], link_with: [fixture, job_library], link_args: wraps)

  # test_soak.py runs it on jobs.
  test('soak',
    executable('soak', 'soak.c', dependencies: [test_dep, simdevice_dep],
      link_with: [fixture, job_library]),
    args: get_option('b_sanitize') == 'none' ? '10000' : '2000',
    depends: simdevice, suite: 'simdevice', timeout: 300,
    env: simdevice_env + {'PINFEED_DEVICE': 'opencl',
                          'PINFEED_SIMDEVICE': 'delay_us=200,jitter_us=400'})
endif

# test_allocations.py runs this.
executable('count_allocations', 'count_allocations.c', dependencies: test_dep,
  link_with: job_library)
