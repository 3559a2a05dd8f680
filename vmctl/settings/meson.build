settings_sources = files(
  'commas.c',
  'settings.c',
)
