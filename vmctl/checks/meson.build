checks_sources = files(
  'doctor.c',
  'state.c',
)
