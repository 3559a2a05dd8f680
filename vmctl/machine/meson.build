machine_sources = files(
  'channel.c',
  'copy.c',
  'machine.c',
)
