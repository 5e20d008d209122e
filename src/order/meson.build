library_sources += files('buckets.c', 'mixture.c', 'order.c', 'ranks.c', 'sampler.c', 'weights.c')
