library_sources += files('cache_folder.c', 'disk_cache.c', 'fetch_pool.c', 'fetcher.c', 'file.c',
  'lattice.c', 'mapping.c', 'storage.c', 'version_table.c')
subdir('remote')
subdir('s3')

# The table of storages: NAME.c defines pf_NAME_storage. The one with no scheme comes last.
tables += {'storage': [
  'http',
  'https',
  's3/s3',
  'local',
]}
