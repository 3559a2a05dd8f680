settings_sources = files(
  'commas.c',
  'load.c',
  'mandate-file.c',
  'settings.c',
  'value.c',
)
