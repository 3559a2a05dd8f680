commits_sources = files(
  'blobs.c',
  'commits.c',
  'comparing.c',
  'fetched.c',
  'files.c',
  'history.c',
  'ignores.c',
  'listing.c',
  'marks.c',
  'printing.c',
  'search.c',
  'traces.c',
)
