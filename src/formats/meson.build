library_sources += files('archive.c', 'array.c', 'class_names.c', 'file_role.c', 'image_files.c',
  'json_text.c', 'label_text.c', 'listings.c', 'named_files.c', 'npz_archive.c', 'sample_array.c',
  'scipy.c', 'list/csv.c', 'list/layout.c', 'list/lookup.c', 'list/probe.c', 'list/titles.c',
  'list/words.c', 'shards/cell.c', 'shards/grouping.c', 'shards/index.c', 'shards/kept_index.c',
  'shards/labels.c', 'shards/members.c', 'shards/text.c', 'shards/toc.c', 'shards/toc_walk.c')

# The table of formats: NAME.c defines pf_NAME_format. The first to recognise an input takes it, so
# those with weak signatures come last. Tokens come first, since with their options any bytes may be.
tables += {'format': [
  'tokens/tokens',
  'npy',
  'array_tree/zarr',
  'npz',
  'annotations/yolo',
  'table/table',
  'folder',
  'shards/shards',
  'array_tree/h5ad',
  'image',
  'annotations/coco',
  'safetensors',
  'idx',
  'sound',
  'list/list',
]}

json_dep = dependency('jansson', version: '>=2.8', required: get_option('json'))
if json_dep.found()
  library_deps += json_dep
  library_args += '-DPF_HAVE_JSON'
endif

subdir('annotations')
subdir('array_tree')
subdir('tokens')
subdir('table')
