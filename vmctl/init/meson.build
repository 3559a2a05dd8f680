init_sources = files(
  'draft.c',
  'lacking.c',
  'needs.c',
  'survey.c',
  'versions.c',
)
