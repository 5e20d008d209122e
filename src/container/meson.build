library_sources += files('gzip_size.c', 'inflate.c', 'tar.c', 'zip.c')

subdir('hdf5')
