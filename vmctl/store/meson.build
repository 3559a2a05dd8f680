store_sources = files(
  'cache.c',
  'checked.c',
  'file.c',
  'layer-digests.c',
  'layer.c',
  'scratch.c',
  'store.c',
  'table.c',
)
