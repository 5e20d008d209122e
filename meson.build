project('pinfeed', 'c',
  version: '1.1.0',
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

# Each optional library: its Debian package, and what it brings. A build lacks a main one only if
# the user says so. Its folder defines PF_HAVE_NAME when it finds it.
main_features = {
  'opencl': ['opencl-c-headers', 'OpenCL devices'],
  'jpeg': ['libjpeg-dev', 'JPEG images'],
  'png': ['libpng-dev', 'PNG images'],
  'webp': ['libwebp-dev', 'WebP images'],
  'json': ['libjansson-dev', 'JSON, which safetensors, Zarr and COCO need'],
  'zstd': ['libzstd-dev', 'zstd chunks'],
  'blosc': ['libblosc-dev', 'Blosc chunks'],
  'sndfile': ['libsndfile1-dev', 'WAV, FLAC, Vorbis and Opus sound'],
  'mpg123': ['libmpg123-dev', 'MP3 sound'],
  'soxr': ['libsoxr-dev', 'resampling sound'],
  'curl': ['libcurl4-openssl-dev', 'http, https and s3 inputs'],
}
other_features = {
  'gif': ['libgif-dev', 'GIF images'],
  'tiff': ['libtiff-dev', 'TIFF images'],
  'lz4': ['liblz4-dev', 'LZ4 chunks'],
  'lzf': ['liblzf-dev', 'lzf chunks'],
  'deflate': ['libdeflate-dev', 'faster gzip and zlib'],
  'hwloc': ['libhwloc-dev', 'threads and memory near the device'],
}
built_in = []
left_out = []
missing = zlib_dep.found() ? [] : ['zlib: gzip and zip, which every build needs']
missing_packages = zlib_dep.found() ? [] : ['zlib1g-dev']
foreach name, about : main_features + other_features
  if '-DPF_HAVE_' + name.to_upper() in library_args
    built_in += name
    continue
  endif
  left_out += name
  if get_option(name).auto() and name in main_features and not get_option('allow_missing')
    missing += '@0@: @1@'.format(name, about[1])
    missing_packages += about[0]
  elif get_option(name).auto()
    warning('This build lacks @1@. Install @0@ to add that.'.format(about[0], about[1]))
  endif
endforeach
if missing != []
  error('\n  '.join(['pinfeed cannot find the development files of these libraries:'] + missing)
    + '\nOn Debian or Ubuntu, run:\n  sudo apt-get install pkg-config ' + ' '.join(missing_packages)
    + '\nTo build without their formats, give meson -Dallow_missing=true, or give pip'
    + '\n-Csetup-args=-Dallow_missing=true. See docs/installing.md.')
endif
summary({'built in': ' '.join(built_in), 'left out': ' '.join(left_out)})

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
  description: 'Training batches from files to accelerators',
  variables: ['backenddir=${prefix}/' + backend_dir])

subdir('backends/example')
subdir('tools/simdevice')
subdir('tools/cli')
subdir('tools/bench')
subdir('python')
subdir('examples')
subdir('tests')
