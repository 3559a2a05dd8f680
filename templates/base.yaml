description: Debian 13 with the tools that a coding agent expects
suite: trixie
packages:
  - bash-completion
  - bubblewrap
  - build-essential
  - curl
  - file
  - gh
  - git
  - git-lfs
  - jq
  - less
  - nano
  - ncurses-term
  - nodejs
  - npm
  - pkgconf
  - python-is-python3
  - python3
  - python3-pip
  - python3-venv
  - ripgrep
  - unzip
  - xz-utils
