library_sources += files('compressed.c', 'tar.c', 'zip.c')

subdir('chunked')
subdir('hdf5')
