terminal_parser_sources = files(
  'modes.c',
  'parser.c',
  'rules.c',
)
