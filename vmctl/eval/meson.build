eval_sources = files(
  'capture.c',
  'eval.c',
)
