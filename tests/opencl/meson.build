if not opencl_headers_found
  subdir_done()
endif

# Tables of cases leave most members at their defaults.
test_kernels = executable('test_kernels', 'test_kernels.c', dependencies: test_dep,
  c_args: '-Wno-missing-field-initializers')
foreach variant : ['cpu', 'gpu']
  test('opencl-kernels-' + variant, test_kernels,
    env: plain_env + {'PINFEED_OPENCL_KERNELS': variant}, suite: 'opencl', timeout: 300)
endforeach
