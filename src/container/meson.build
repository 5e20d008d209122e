library_sources += files('compressed.c', 'tar.c', 'vector.c', 'zip.c')

subdir('chunked')
subdir('hdf5')
subdir('zarr')
