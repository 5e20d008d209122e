library_sources += files('megatron.c', 'windows.c')
