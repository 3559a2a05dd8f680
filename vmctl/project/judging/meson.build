judging_sources = files(
  'document.c',
  'installs-node.c',
  'installs-python.c',
  'installs-vendor.c',
  'installs.c',
  'judge.c',
  'lock-formats.c',
  'lockfile.c',
  'surroundings.c',
  'toml.c',
)
