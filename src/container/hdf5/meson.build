library_sources += files('bytes.c', 'cache.c', 'chunk_index.c', 'dataset.c', 'datatype.c',
  'filters.c', 'header.c', 'pack.c', 'reader.c', 'vector.c')

lzf_dep = dependency('liblzf', required: get_option('lzf'))
if lzf_dep.found()
  library_deps += lzf_dep
  library_args += '-DPF_HAVE_LZF'
endif

hdf5_dep = dependency('hdf5', language: 'c', version: '>=1.10', method: 'pkg-config',
  required: get_option('hdf5'))
if not hdf5_dep.found()
  library_sources += files('tree_absent.c')
  subdir_done()
endif

# The library does not link to libhdf5. It loads the one that the probe was linked to.
hdf5_probe = shared_module('hdf5-probe', 'probe.c', dependencies: hdf5_dep)
library_sources += files('library.c', 'tree.c')
library_sources += custom_target('hdf5-soname', input: hdf5_probe, output: 'hdf5_soname.c',
  command: [python3, files('soname.py'), '@INPUT@', '@OUTPUT@'])
library_deps += hdf5_dep.partial_dependency(compile_args: true, includes: true)
library_args += ['-DPF_HAVE_HDF5', '-DPF_HDF5_LIBDIR="@0@"'.format(
  hdf5_dep.get_variable(pkgconfig: 'libdir', default_value: '/usr/local/lib'))]
