ssh_sources = files('config.c', 'login.c', 'offers.c')
