library_sources += files('cache.c', 'csv.c', 'decode.c', 'file_store.c', 'folder.c',
  'header.c', 'image_file.c', 'image_source.c', 'label_text.c', 'list.c', 'list_layout.c', 'names.c',
  'png_profile.c', 'recipe.c', 'sample.c', 'scan.c', 'shard_index.c', 'store.c', 'tar.c')

# The version tells libjpeg-turbo from IJG's library, which has no cropped decode.
jpeg_dep = dependency('libjpeg', version: ['>=2.1', '<6'], required: get_option('jpeg'))
png_dep = dependency('libpng', version: '>=1.6', required: get_option('png'))
webp_dep = dependency('libwebp', required: get_option('webp'))

foreach codec, codec_dep : {'jpeg': jpeg_dep, 'png': png_dep, 'webp': webp_dep}
  if codec_dep.found()
    library_sources += files('decode_' + codec + '.c')
    library_deps += codec_dep
    library_args += '-DPF_HAVE_' + codec.to_upper()
  endif
endforeach
