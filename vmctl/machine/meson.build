machine_sources = files(
  'channel.c',
  'clock.c',
  'containers.c',
  'copy.c',
  'grafts.c',
  'machine.c',
)
