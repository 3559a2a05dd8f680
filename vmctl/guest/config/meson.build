config_sources = files('parse.c', 'print.c', 'tree.c')
