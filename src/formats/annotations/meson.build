library_sources += files('objects.c', 'outline.c', 'yolo_text.c')
