mcp_sources = command_line_sources + files(
  'catalog.c',
  'http.c',
  'main.c',
  'protocol.c',
  'schema.c',
  'sessions.c',
  'stdio.c',
  'tools.c',
)
