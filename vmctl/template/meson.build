template_sources = files(
  'bootstrap.c',
  'contents.c',
  'import.c',
  'mirror.c',
  'npm-settings.c',
  'recipe.c',
  'template.c',
)
template_helpers = {
  'import': [guestfs_sources + files('importer/main.c'), deps['libguestfs']],
}
