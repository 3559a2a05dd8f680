sandbox_sources = files(
  'apparmor.c',
  'jail.c',
  'seccomp.c',
)
