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
  - locales
  - nano
  - ncurses-term
  - nodejs
  - npm
  - openssh-server
  - pkgconf
  - python-is-python3
  - python3
  - python3-pip
  - python3-venv
  - ripgrep
  - rsync
  - unzip
  - xz-utils
# The newest that run on Debian's Node.js 20.
npm: [npm@11, corepack@0.34]
run:
  # Each login by `ssh SESSION.vmctl` gets an sshd of its own, so none needs to listen.
  - |
    systemctl --quiet disable ssh.service sshd-keygen.service
    mkdir -p /etc/systemd/system-generators
    ln -s /dev/null /etc/systemd/system-generators/systemd-ssh-generator
    rm /etc/ssh/ssh_host_*
