model_sources = files(
  'eval.c',
  'excerpt.c',
  'held.c',
  'journal.c',
  'options.c',
  'read.c',
  'record.c',
  'refusal.c',
  'tables.c',
  'type.c',
  'write.c',
)
