library_sources += files('bytes.c', 'image.c', 'inflate.c', 'orientation.c', 'pixels.c')
zlib_dep = dependency('zlib', version: '>=1.2.11', required: false) # reported with the others
library_deps += zlib_dep

deflate_dep = dependency('libdeflate', required: get_option('deflate'))
if deflate_dep.found()
  library_deps += deflate_dep
  library_args += '-DPF_HAVE_DEFLATE'
endif

# The table of byte codecs: NAME.c defines pf_NAME_codec.
tables += {'byte_codec': [
  'adler32',
  'blosc',
  'convert',
  'crc32',
  'crc32c',
  'fletcher32',
  'gzip',
  'lookup3',
  'lz4',
  'lz4_block',
  'lzf',
  'shuffle',
  'transpose',
  'zlib',
  'zstd',
]}

foreach feature, needs : {'blosc': ['blosc', '>=1.16'], 'lz4': ['liblz4', []], 'lzf': ['liblzf', []],
                          'zstd': ['libzstd', []]}
  codec_dep = dependency(needs[0], version: needs[1], required: get_option(feature))
  if codec_dep.found()
    library_deps += codec_dep
    library_args += '-DPF_HAVE_' + feature.to_upper()
  endif
endforeach

# The table of image codecs: NAME.c defines pf_NAME_codec.
tables += {'image_codec': [
  'jpeg/jpeg',
  'png',
  'webp',
  'bmp',
  'gif',
  'pnm',
  'tiff',
]}
subdir('jpeg')
subdir('sound')

# The version tells libjpeg-turbo from IJG's library, which has no cropped decode.
jpeg_dep = dependency('libjpeg', version: ['>=2.1', '<6'], required: get_option('jpeg'))
png_dep = dependency('libpng', version: '>=1.6', required: get_option('png'))
webp_dep = dependency('libwebp', required: get_option('webp'))
gif_dep = cc.find_library('gif', has_headers: 'gif_lib.h', required: get_option('gif'))
# Earlier versions report only through handlers that the whole process shares.
tiff_dep = dependency('libtiff-4', version: '>=4.5', required: get_option('tiff'))
foreach codec, needs : {'JPEG': [jpeg_dep, 'jpeg/turbo.c'], 'PNG': [png_dep, 'png_decode.c'],
                        'WEBP': [webp_dep, []], 'GIF': [gif_dep, []],
                        'TIFF': [tiff_dep, 'tiff_decode.c']}
  if needs[0].found()
    library_deps += needs[0]
    library_sources += files(needs[1])
    library_args += '-DPF_HAVE_' + codec
  endif
endforeach
