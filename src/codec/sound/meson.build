library_sources += files('codec.c', 'sndfile_calls.c', 'sound.c')

# The table of sound codecs: NAME.c defines pf_NAME_codec.
tables += {'sound_codec': [
  'sound/wav',
  'sound/flac',
  'sound/ogg',
  'sound/mp3',
]}

# libsndfile has had Opus since 1.0.29, and libmpg123 has needed no global setup since 1.27.
foreach feature, needs : {'sndfile': ['sndfile', '>=1.0.29'], 'mpg123': ['libmpg123', '>=1.27']}
  codec_dep = dependency(needs[0], version: needs[1], required: get_option(feature))
  if codec_dep.found()
    library_deps += codec_dep
    library_args += '-DPF_HAVE_' + feature.to_upper()
  endif
endforeach
