library_sources += files('order.c', 'ranks.c', 'sampler.c', 'weights.c')
