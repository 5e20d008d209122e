library_sources += files('mixture.c', 'order.c', 'ranks.c', 'sampler.c', 'weights.c')
