subdir('resample')
