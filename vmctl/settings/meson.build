settings_sources = files(
  'commas.c',
  'load.c',
  'settings.c',
  'value.c',
)
