library_sources += files('blend.c', 'hue.c', 'levels.c', 'patch.c', 'policy.c', 'tones.c', 'warp.c')
kernels += ['routines/blend', 'routines/hue', 'routines/levels', 'routines/tones', 'routines/warp']
