project('pinfeed', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'debug=true', 'warning_level=2'])

cc = meson.get_compiler('c')
python3 = find_program('python3')
backend_dir = get_option('libdir') / 'pinfeed' / 'backends'

# Contraction would round differently from the devices.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off',
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
    '-Wformat=2', '-Wno-format-nonliteral', '-Wno-format-truncation'),
  language: 'c')

public_include = include_directories('include')
private_include = include_directories('include', 'src')
threads_dep = dependency('threads')
math_dep = cc.find_library('m', required: false)
dl_dep = cc.find_library('dl', required: false)

# Each folder adds to these.
library_sources = []
library_deps = [threads_dep, math_dep, dl_dep]
library_args = ['-DPF_VERSION="@0@"'.format(meson.project_version())]
library_parts = [] # static libraries that need compiler flags of their own
tables = {} # for each seam, the names of its files

subdir('include/pinfeed')
subdir('src/base')
subdir('src/storage')
subdir('src/codec')
subdir('src/order')
subdir('src/device')
subdir('src/topology')
subdir('src/container')
subdir('src/source')
subdir('src/ops')
subdir('src/formats')
subdir('src/pipeline')
subdir('src/loader')
subdir('src/api')
subdir('backends/host')
subdir('backends/opencl')

# Builds the files of each table, and lists them for the code as PF_EACH_SEAM(X) in tables.h.
table_folders = {'storage': 'storage', 'format': 'formats', 'op': 'ops'}
table_macros = configuration_data()
foreach seam, names : tables
  entries = []
  foreach name : names
    library_sources += files('src' / table_folders.get(seam, 'codec') / name + '.c')
    entries += 'X(@0@)'.format(name.split('/')[-1])
  endforeach
  table_macros.set('PF_EACH_@0@(X)'.format(seam.to_upper()), ' '.join(entries))
endforeach
configure_file(output: 'tables.h', configuration: table_macros)

# nodelete: a driver may call back into the library at any time.
symbol_map = meson.current_source_dir() / 'src/pinfeed.map'
libraries = both_libraries('pinfeed', library_sources,
  c_args: library_args,
  include_directories: private_include,
  dependencies: library_deps,
  link_whole: library_parts,
  link_args: ['-Wl,--version-script=' + symbol_map, '-Wl,-z,nodelete'],
  link_depends: symbol_map,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true)

pinfeed_dep = declare_dependency(link_with: libraries.get_shared_lib(),
  include_directories: public_include)
pinfeed_static_dep = declare_dependency(link_with: libraries.get_static_lib(),
  include_directories: public_include, dependencies: library_deps)
meson.override_dependency('pinfeed', pinfeed_dep)
import('pkgconfig').generate(libraries,
  description: 'Training batches from files into any OpenCL device',
  variables: ['backenddir=${prefix}/' + backend_dir])

subdir('backends/example')
subdir('tools/simdevice')
subdir('tools/cli')
subdir('tools/bench')
subdir('python')
subdir('examples')
subdir('tests')
