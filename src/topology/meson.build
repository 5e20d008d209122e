library_sources += files('caches.c', 'cpus.c', 'placement.c', 'plan.c')

hwloc_dep = dependency('hwloc', version: '>=2.1', required: get_option('hwloc'))
if hwloc_dep.found()
  library_sources += files('machine_hwloc.c')
  library_deps += hwloc_dep
  library_args += '-DPF_HAVE_HWLOC'
else
  library_sources += files('machine_none.c')
endif
