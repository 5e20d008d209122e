library_sources += files('json_walk.c', 'objects.c', 'outline.c', 'yolo_text.c')
