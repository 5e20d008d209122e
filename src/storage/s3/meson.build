library_sources += files('bucket.c', 'keys.c', 'profile.c', 'sha256.c', 'signature.c')
