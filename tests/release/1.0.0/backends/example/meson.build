# Built for the tests, and not installed: "auto" would prefer it to a CPU device.
# Outside this tree, use the Makefile.
example_backend = shared_module('pinfeed-example', 'backend.c', 'engine.c', 'transform.c',
  include_directories: public_include,
  dependencies: threads_dep,
  gnu_symbol_visibility: 'hidden')
