# The table of ops: NAME.c defines pf_NAME_op.
tables += {'op': [
  'auto_augment',
  'center_crop',
  'color_jitter',
  'cut_mix',
  'gaussian_blur',
  'grayscale',
  'mix_up',
  'pad',
  'rand_augment',
  'random_adjust_sharpness',
  'random_affine',
  'random_apply',
  'random_autocontrast',
  'random_choice',
  'random_crop',
  'random_equalize',
  'random_erasing',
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

library_sources += files('action.c', 'fill.c', 'margins.c', 'pass.c')
kernels = [] # NAME.cl defines the kernel NAME; see pass.h
subdir('resample')
subdir('routines')
foreach name : tables['op']
  kernels += import('fs').exists(name + '.cl') ? [name] : []
endforeach

kernel_files = []
kernel_entries = []
foreach name : kernels
  kernel_files += name + '.cl'
  kernel_entries += 'X(@0@)'.format(name.split('/')[-1])
endforeach
kernel_table = configure_file(input: 'kernel_table.h.in', output: 'kernel_table.h',
  configuration: {'KERNELS': ' '.join(kernel_entries)})
embed_kernels = [python3, files('../../backends/opencl/embed.py')]
library_sources += custom_target('pass_source.h',
  input: [kernel_table, 'pass.cl', kernel_files, 'record.cl', 'launch.cl'],
  output: 'pass_source.h',
  command: [embed_kernels, 'pass_source', '@OUTPUT@', '@INPUT@'])
