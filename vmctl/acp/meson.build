acp_proxy_sources = files(
  'folders.c',
  'from-agent.c',
  'from-editor.c',
  'images.c',
  'message.c',
  'outputs.c',
  'proxy.c',
)
acp_sources = acp_proxy_sources + files('lines.c', 'news.c', 'serve.c', 'vm.c')
