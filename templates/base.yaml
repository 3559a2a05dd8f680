description: Debian 13 with the tools that a coding agent expects
suite: trixie
packages:
  - bash-completion
  - build-essential
  - curl
  - file
  - git
  - iproute2
  - jq
  - less
  - nano
  - ncurses-term
  - nodejs
  - npm
  - openssh-client
  - pkgconf
  - procps
  - python-is-python3
  - python3
  - python3-pip
  - python3-venv
  - ripgrep
  - unzip
  - xz-utils
