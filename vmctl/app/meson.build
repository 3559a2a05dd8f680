words_sources = files('words.c')
app_sources = files(
  'conversation.c',
  'history.c',
  'job.c',
  'main.c',
  'prepare.c',
  'questions.c',
  'result.c',
  'running.c',
  'screen.c',
  'sign-in.c',
  'start.c',
  'viewer.c',
  'widgets.c',
  'window.c',
)
