library_sources += files('anndata.c', 'attributes.c', 'cells.c', 'describe.c', 'frame.c',
  'genes.c', 'h5ad.c', 'labels.c', 'matrix.c', 'numbers.c', 'transpose.c',
  'hdf5/bytes.c', 'hdf5/cache.c', 'hdf5/chunk_index.c', 'hdf5/dataset.c', 'hdf5/datatype.c',
  'hdf5/filters.c', 'hdf5/header.c', 'hdf5/pack.c', 'hdf5/reader.c', 'hdf5/vector.c')

lzf_dep = dependency('liblzf', required: get_option('lzf'))
if lzf_dep.found()
  library_deps += lzf_dep
  library_args += '-DPF_HAVE_LZF'
endif

hdf5_dep = dependency('hdf5', language: 'c', version: '>=1.10', method: 'pkg-config',
  required: get_option('hdf5'))
if not hdf5_dep.found()
  library_sources += files('hdf5/tree_absent.c')
  subdir_done()
endif

# The library does not link to libhdf5. It loads the one that the probe was linked to.
hdf5_probe = shared_module('hdf5-probe', 'hdf5/probe.c', dependencies: hdf5_dep)
library_sources += files('hdf5/library.c', 'hdf5/tree.c')
library_sources += custom_target('hdf5-soname', input: hdf5_probe, output: 'hdf5_soname.c',
  command: [python3, files('hdf5/soname.py'), '@INPUT@', '@OUTPUT@'])
library_deps += hdf5_dep.partial_dependency(compile_args: true, includes: true)
library_args += ['-DPF_HAVE_HDF5', '-DPF_HDF5_LIBDIR="@0@"'.format(
  hdf5_dep.get_variable(pkgconfig: 'libdir', default_value: '/usr/local/lib'))]
