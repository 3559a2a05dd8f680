words_sources = files('words.c')
app_sources = files(
  'agents.c',
  'calls.c',
  'conversation.c',
  'held.c',
  'history.c',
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
