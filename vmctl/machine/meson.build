machine_sources = files(
  'channel.c',
  'clock.c',
  'copy.c',
  'machine.c',
)
