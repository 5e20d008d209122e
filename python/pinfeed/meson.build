package_files = [
  '__init__.py',
  '__main__.py',
  '_ann.py',
  '_arrays.py',
  '_arrow.py',
  '_augment.py',
  '_batch.py',
  '_bundled.py',
  '_cache.py',
  '_cells.py',
  '_checks.py',
  '_collate.py',
  '_device.py',
  '_engine.py',
  '_epoch.py',
  '_errors.py',
  '_foreign.py',
  '_framework.py',
  '_fsspec.py',
  '_jax_device.py',
  '_jax_plan.py',
  '_jax_sharding.py',
  '_keywords.py',
  '_lazy.py',
  '_lifetime.py',
  '_loader.py',
  '_memory.py',
  '_native.pyi',
  '_native_epoch.py',
  '_open.py',
  '_options.py',
  '_order.py',
  '_part_options.py',
  '_pool.py',
  '_prefetch.py',
  '_preprocessor.py',
  '_progress.py',
  '_python_epoch.py',
  '_queues.py',
  '_sampling.py',
  '_schema.py',
  '_sequences.py',
  '_settings.py',
  '_source.py',
  '_state.py',
  '_step.py',
  '_tables.py',
  '_tensor.py',
  '_tokenize.py',
  '_torch_callers.py',
  '_torch_dataset.py',
  '_torch_device.py',
  '_torch_lookahead.py',
  '_torch_plan.py',
  '_torch_python.py',
  '_torch_sources.py',
  '_torch_stand_in.py',
  '_torch_unpadded.py',
  '_transform.py',
  '_tree.py',
  '_workers.py',
  'jax.py',
  'ops.py',
  'py.typed',
  'torch.py',
]
python.install_sources(package_files, subdir: 'pinfeed', pure: false)
into_package = {'install': true, 'install_tag': 'python-runtime',
  'install_dir': python.get_install_dir(pure: false, subdir: 'pinfeed')}
copy = find_program('cp')

# The library and the command, once, for both the extension and the program beside it. A process
# may load libpinfeed.so as well: a symbol version of its own keeps the two copies apart.
shared_map = meson.current_source_dir() / '../shared.map'
shared_code = shared_library('pinfeed-python',
  link_whole: [libraries.get_static_lib(), cli_library],
  dependencies: [library_deps, cli_png_dep],
  link_args: ['-Wl,--version-script=' + shared_map, '-Wl,-Bsymbolic', '-Wl,-z,nodelete'],
  link_depends: shared_map,
  kwargs: into_package)
shared_dep = declare_dependency(link_with: shared_code, include_directories: public_include)
executable('pinfeed-command', cli_main, dependencies: shared_dep, install_rpath: '$ORIGIN',
  kwargs: into_package)
if is_variable('simdevice')
  custom_target(input: simdevice, output: '@PLAINNAME@', command: [copy, '@INPUT@', '@OUTPUT@'],
    kwargs: into_package)
endif

extension_args = opencl_headers_found ? ['-DPF_HAVE_OPENCL'] : []
# The limited API has buffers from 3.11 on, and needs the GIL.
if (python.language_version().version_compare('>=3.11')
    and '@0@'.format(python.get_variable('Py_GIL_DISABLED', 0)) != '1')
  extension_args += '-DPy_LIMITED_API=0x030b0000'
endif
python.extension_module('_native', extension_sources,
  c_args: extension_args,
  dependencies: [shared_dep, threads_dep, python_dep],
  gnu_symbol_visibility: 'hidden',
  subdir: 'pinfeed',
  install: true, install_rpath: '$ORIGIN', install_tag: 'python-runtime')

# The stubs for what is made from the library's schemas.
if meson.can_run_host_binaries()
  foreach stub, command : {'_keywords.pyi': 'help', 'ops.pyi': 'ops'}
    schema = custom_target(output: command + '.json', command: [cli, command, '--json'],
      capture: true)
    custom_target(output: stub, command: [python, files('../write_stubs.py'), schema],
      depend_files: ['_loader.py', '_schema.py'], capture: true, kwargs: into_package)
  endforeach
endif

# With these copies, PYTHONPATH=BUILD/python imports the whole package.
foreach file : package_files
  custom_target('copy-' + file, input: file, output: file,
    command: [copy, '@INPUT@', '@OUTPUT@'], build_by_default: true)
endforeach
