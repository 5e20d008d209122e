library_sources += files('documents.c', 'megatron.c', 'windows.c')
