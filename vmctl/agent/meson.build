agent_sources = files(
  'agent.c',
  'build.c',
  'cloud-config.c',
  'copies.c',
  'create.c',
  'defaults.c',
  'definition.c',
  'env-file.c',
  'generations.c',
  'logins.c',
  'merges.c',
  'npm.c',
  'options.c',
  'overlay.c',
  'project-file.c',
  'secrets.c',
  'seed.c',
  'snapshot.c',
<<<<<<< Updated upstream
  'toolchains.c',
  'tools.c',
=======
  'user-files.c',
>>>>>>> Stashed changes
)
