keep_sources = files('kept.c', 'pattern.c')
shelf_sources = files('shelf.c')
keep_helpers = {'keeper': [shelf_sources + files('keeper-main.c'), []]}
