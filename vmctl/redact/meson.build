redact_sources = files(
  'filter.c',
  'fingerprint.c',
  'mask.c',
  'prose.c',
)
