library_sources += files('cells.c', 'columns.c', 'fill.c', 'folders.c', 'groups.c', 'parts.c',
  'schema.c', 'slices.c', 'survey.c', 'table_source.c')
