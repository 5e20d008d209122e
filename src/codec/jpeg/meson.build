library_sources += files('baseline.c', 'huffman.c', 'index.c', 'kernels_plain.c', 'pack.c', 'runs.c',
  'unpack.c')
packet_kernels = files('packet.h', 'arithmetic.h', 'unpack.cl')

if host_machine.cpu_family() == 'x86_64'
  library_parts += static_library('jpeg-avx2', 'kernels_avx2.c',
    c_args: ['-mavx2'],
    include_directories: private_include,
    gnu_symbol_visibility: 'hidden',
    pic: true)
elif host_machine.cpu_family() == 'aarch64'
  library_sources += files('kernels_neon.c')
endif
