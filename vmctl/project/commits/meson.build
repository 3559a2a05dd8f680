commits_sources = files('commits.c')
