judging_sources = files('judge.c')
