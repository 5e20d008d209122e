library_sources += files('bridge.c', 'loader_options.c', 'open.c', 'options.c', 'paths.c')
library_sources += files('loader.c', 'loader_defaults.c', 'state.c')
