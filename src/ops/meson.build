# The table of ops: NAME.c defines pf_NAME_op.
tables += {'op': [
  'center_crop',
  'random_crop',
  'random_horizontal_flip',
  'random_invert',
  'random_resized_crop',
  'random_vertical_flip',
  'resize',
]}

subdir('resample')
