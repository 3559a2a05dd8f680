judging_sources = files(
  'document.c',
  'installs-node.c',
  'installs-python.c',
  'installs-vendor.c',
  'installs.c',
  'judge.c',
  'lock-formats.c',
  'lock-javascript.c',
  'lockfile.c',
  'search.c',
  'surroundings.c',
  'toml.c',
)
