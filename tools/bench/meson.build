if meson.is_subproject()
  subdir_done()
endif

bench_jpeg_dep = dependency('libjpeg', required: false)
bench_has_jpeg = bench_jpeg_dep.found() and cc.has_function('jpeg_crop_scanline',
  dependencies: bench_jpeg_dep)

executable('limit-copy', 'limit_copy.c', dependencies: threads_dep)
if bench_has_jpeg
  executable('limit-jpeg', 'limit_jpeg.c', dependencies: [threads_dep, math_dep, bench_jpeg_dep])
endif
executable('probe', 'probe.c', dependencies: [pinfeed_dep, threads_dep])
