history_sources = files(
  'archive.c',
  'find.c',
  'inspect.c',
  'last.c',
  'masking.c',
  'prune.c',
  'record.c',
  'sealing.c',
  'stand-in.c',
  'stored.c',
  'undo.c',
  'usage.c',
)
