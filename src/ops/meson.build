# The table of ops: NAME.c defines pf_NAME_op.
tables += {'op': [
  'auto_augment',
  'center_crop',
  'color_jitter',
  'gaussian_blur',
  'grayscale',
  'pad',
  'rand_augment',
  'random_adjust_sharpness',
  'random_affine',
  'random_apply',
  'random_autocontrast',
  'random_choice',
  'random_crop',
  'random_equalize',
  'random_grayscale',
  'random_horizontal_flip',
  'random_invert',
  'random_posterize',
  'random_resized_crop',
  'random_rotation',
  'random_solarize',
  'random_vertical_flip',
  'resize',
  'timm_rand_augment',
  'trivial_augment_wide',
]}

library_sources += files('action.c', 'fill.c', 'margins.c')
subdir('resample')
subdir('routines')
