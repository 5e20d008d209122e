# test_bottleneck.py preloads this. A fortified <unistd.h> would define pread64 itself.
shared_module('slow-storage', 'slow_storage.c', c_args: '-U_FORTIFY_SOURCE',
  override_options: ['b_sanitize=none', 'b_coverage=false'])
