# Each name has a fuzz_NAME.c, and seeds and past findings in corpus/NAME.
fuzz_targets = []
fuzz_targets += ['h5ad', 'h5ad_layout', 'chunk', 'netcdf']
fuzz_targets += ['device', 'state']
fuzz_targets += ['tokens']
fuzz_targets += ['npy', 'idx', 'zip', 'safetensors', 'gzip', 'input']
fuzz_targets += ['sound']
fuzz_targets += ['image', 'jpeg', 'list', 'tar']
fuzz_targets += ['coco', 'yolo']
fuzz_targets += ['table']
fuzz_targets += ['remote']
fuzz_targets += ['zarr']
fuzz_targets += ['kept', 'cache']

if not get_option('fuzzers') and not get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  subdir_done()
endif

# tools/checks/fuzz configures the library for coverage.
fuzz_flags = get_option('fuzzers') ? ['-fsanitize=fuzzer'] : []
# libFuzzer's C++ library would otherwise come before ASan's runtime, which refuses to start then.
fuzz_link_args = get_option('fuzzers') ? ['-nostdlib++', '-l:libstdc++.so.6'] : []
fuzz_support = static_library('fuzz_support',
  get_option('fuzzers') ? ['harness.c'] : ['harness.c', 'replay.c'],
  include_directories: private_include)

own_link_args = {
  'kept': ['-Wl,--wrap=pf_disk_cache_get,--wrap=pf_disk_cache_put,--wrap=pf_disk_cache_claim']}

foreach name : fuzz_targets
  corpus = meson.current_source_dir() / 'corpus' / name
  test('fuzz_' + name,
    executable('fuzz_' + name, 'fuzz_' + name + '.c',
      c_args: [library_args, fuzz_flags, '-DCORPUS="@0@/corpus"'.format(meson.current_source_dir())],
      link_args: fuzz_flags + fuzz_link_args + test_link_args + own_link_args.get(name, []),
      link_whole: fuzz_support,
      include_directories: private_include,
      dependencies: pinfeed_static_dep),
    args: get_option('fuzzers') ? ['-runs=0', corpus] : [corpus],
    suite: 'fuzz')
endforeach
