checks_sources = files(
  'doctor.c',
  'share-trial.c',
  'state.c',
)
