container_sources = files(
  'build.c',
  'compose.c',
  'devcontainer.c',
  'dockerfile.c',
  'document.c',
  'find.c',
  'logins.c',
  'mounts.c',
  'recipe.c',
  'registries.c',
  'sources.c',
  'variables.c',
)
