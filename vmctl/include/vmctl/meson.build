written_headers = files(
  'changes.h',
  'client.h',
  'display.h',
  'editors.h',
  'eval.h',
  'evidence.h',
  'images.h',
  'monitor.h',
  'network.h',
  'options.h',
  'process.h',
  'secrets.h',
  'sessions.h',
  'terminal.h',
  'types.h',
  'vmctl.h',
  'workflow.h',
)

# While configuring, so that the header is there before anything is compiled or linted.
make_async = {
  'input': [files('../../api/make-async.py'), written_headers],
  'command': [find_program('python3'), '@INPUT@', '@OUTPUT@'],
}
headers = [written_headers, configure_file(output: 'async.h', kwargs: make_async)]
async_source = configure_file(output: 'async.c', kwargs: make_async)
