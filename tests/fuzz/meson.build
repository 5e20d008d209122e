# Each name has a fuzz_NAME.c, and seeds and past findings in corpus/NAME.
fuzz_targets = ['cache', 'chunk', 'coco', 'device', 'gzip', 'h5ad', 'h5ad_layout', 'idx', 'image',
  'input', 'jpeg', 'kept', 'list', 'netcdf', 'npy', 'remote', 'safetensors', 'sound', 'state',
  'table', 'tar', 'tokens', 'yolo', 'zarr', 'zip']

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
