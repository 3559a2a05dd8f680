terminal_sources = files('terminal.c')
# vmctl-mcp takes flags and prints messages as the command does.
command_line_sources = files('flags.c', 'output.c')
summary_sources = files('changes.c', 'cli.c', 'format.c', 'question.c', 'signals.c', 'summary.c')
cli_sources = command_line_sources + summary_sources + files(
  'agent.c',
  'announcer.c',
  'complete.c',
  'copy.c',
  'diff.c',
  'display.c',
  'eval.c',
  'evidence.c',
  'file.c',
  'help.c',
  'image.c',
  'log.c',
  'login.c',
  'main.c',
  'network.c',
  'outlet.c',
  'policy.c',
  'programs.c',
  'progress.c',
  'project.c',
  'relay.c',
  'replay.c',
  'run.c',
  'secret.c',
  'session.c',
  'template.c',
  'undo.c',
  'upkeep.c',
)
