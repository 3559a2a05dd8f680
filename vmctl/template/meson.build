template_sources = files(
  'bootstrap.c',
  'contents.c',
  'disk.c',
  'import.c',
  'mirror.c',
  'recipe.c',
  'template.c',
)
template_helpers = {
  'import': [guestfs_sources + files('importer/main.c', 'importer/mounts.c'), deps['libguestfs']],
}
