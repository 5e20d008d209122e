library_sources += files('order.c')
