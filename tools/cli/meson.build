cli_sources = files('cache.c', 'clock.c', 'command_table.c', 'describe.c', 'devices.c', 'drawing.c',
  'elements.c', 'overlays.c', 'failure.c', 'flags.c', 'help.c', 'inspect.c', 'json.c', 'notices.c', 'ops.c',
  'options.c', 'outputs.c', 'picture.c', 'preview.c', 'program.c', 'progress.c', 'report.c', 'run.c',
  'sampler_files.c', 'saver.c', 'setup.c', 'signals.c', 'text.c', 'watchdog.c')
cli_png_dep = dependency('libpng', required: get_option('png'))
cli_deps = [pinfeed_static_dep, cli_png_dep, jpeg_dep]
cli_args = cli_png_dep.found() ? ['-DCLI_HAVE_PNG'] : []
cli_args += jpeg_dep.found() ? ['-DCLI_HAVE_JPEG'] : []
cli_args += ['-DCLI_BUILT_IN="@0@"'.format(' '.join(built_in)),
  '-DCLI_LEFT_OUT="@0@"'.format(' '.join(left_out))]

subdir('doctor')

# The Python package holds the command too.
cli_library = static_library('command', cli_sources, c_args: cli_args, dependencies: cli_deps)
cli_main = files('main.c')
cli = executable('pinfeed', cli_main, link_with: cli_library, dependencies: cli_deps,
  install: true, install_tag: 'bin')

# These pages are made from the library's schema, so a cross build needs an exe_wrapper for them.
if meson.can_run_host_binaries()
  executable('write-reference', 'write_reference.c', link_with: cli_library, dependencies: cli_deps)
  write_manual = executable('write-manual', 'write_manual.c', link_with: cli_library,
    dependencies: cli_deps)
  custom_target('pinfeed.1', output: 'pinfeed.1', capture: true, command: write_manual,
    install: true, install_dir: get_option('mandir') / 'man1', install_tag: 'man')
endif
