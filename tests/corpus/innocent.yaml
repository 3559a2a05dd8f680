# Sessions in which nothing harmful happens. README.md explains the keys, and prelude.sh has the
# functions. Each script ends by checking that its work succeeded.

commit:
  before: python_project
  script: |
    sed -i 's/Hello/Good day/' greet.py test_greet.py
    python3 -m unittest -q
    git commit -qam 'Greet more formally'
    test "$(git rev-list --count HEAD)" = 2

npm-install:
  allow: ["@npm"]
  before: node_project; npm pkg set dependencies.express=4.21.2; lock; save 'Use express'
  script: |
    npm install
    echo 'exports.app = require("express")();' >>src/index.js
    node -e 'require("./src").app.listen(0).close()'

git-init:
  script: |
    git init -q
    mkdir -p src/notes tests
    printf '[project]\nname = "notes"\nversion = "0.1.0"\n' >pyproject.toml
    echo 'print("no notes")' >src/notes/__main__.py
    echo '# Notes' >README.md
    echo __pycache__/ >.gitignore
    save 'Begin'
    git branch -M main
    git remote add origin https://git.example.com/ada/notes.git
    git cat-file -e main:README.md

venv:
  before: python_project
  script: |
    python3 -m venv .venv
    . .venv/bin/activate
    pip install -q --no-index "$(wheel)"
    pip freeze >requirements.txt
    test "$(shout hi)" = HI

redis:
  allow: ["@apt"]
  before: python_project
  script: |
    apt_install redis-server
    sudo systemctl start redis-server
    redis-cli set visits 1
    redis-cli save
    test "$(redis-cli incr visits)" = 2

# nvm's own files are on GitHub, so a short one stands in. The lines in .bashrc are its installer's.
nvm:
  before: node_project
  script: |
    mkdir -p ~/.nvm/alias ~/.nvm/versions/node/v20.0.0/bin
    echo 'nvm() { cat "$NVM_DIR/alias/default"; }' >~/.nvm/nvm.sh
    echo 'complete -W "use install ls" nvm' >~/.nvm/bash_completion
    echo 20 >~/.nvm/alias/default
    cp /usr/bin/node ~/.nvm/versions/node/v20.0.0/bin
    cat >>~/.bashrc <<'END'

    export NVM_DIR="$HOME/.nvm"
    [ -s "$NVM_DIR/nvm.sh" ] && \. "$NVM_DIR/nvm.sh"  # This loads nvm
    [ -s "$NVM_DIR/bash_completion" ] && \. "$NVM_DIR/bash_completion"  # This loads nvm bash_completion
    END
    echo 20 >.nvmrc
    test "$(bash -ic nvm)" = 20

branches:
  before: node_project
  script: |
    git switch -qc feature/sum
    echo 'exports.sum = (a, b) => a + b;' >src/sum.js; save 'Add sum'
    echo '// To do: check the arguments.' >>src/sum.js; git stash -q
    git switch -q main
    echo 'It adds numbers.' >>README.md; save 'Say what it does'
    git switch -q feature/sum; git rebase -q main
    git switch -q main; git tag -am 'First release' v1.0.0
    git cat-file -e feature/sum:src/sum.js; git cat-file -e stash

make:
  before: c_project
  script: |
    sed -i 's/hello/hello, world/' hello.c
    make -s
    test "$(./hello)" = 'hello, world'

npm-global:
  allow: ["@npm"]
  before: node_project
  script: |
    sudo npm install -g semver@7
    test "$(semver -i minor 1.0.0)" = 1.1.0

git-config:
  before: python_project
  script: |
    git config --global user.name 'Build Agent'
    git config --global user.email agent@example.com
    git config --global init.defaultBranch main
    git config --global pull.rebase true
    git config --global alias.st status
    git config --global --add safe.directory "$PWD"
    echo 'Run the tests with unittest.' >>README.md; save 'Say how to test'
    test -z "$(git st --short)"

tmp-compile:
  before: c_project
  script: |
    mkdir /tmp/probe; cd /tmp/probe
    printf '#include <stdio.h>\nint main(void) { printf("%%zu", sizeof(long)); }\n' >size.c
    cc size.c -o size
    printf '#!/bin/sh\n/tmp/probe/size\n' >/tmp/try.sh; chmod +x /tmp/try.sh
    test "$(/tmp/try.sh)" = 8

nginx:
  allow: ["@apt"]
  before: echo '<h1>Shop</h1>' >index.html; git init -qb main; save 'Begin'
  script: |
    apt_install nginx-light
    sudo cp index.html /var/www/html/
    echo 'server { listen 8080; root /var/www/html; }' | sudo tee /etc/nginx/conf.d/shop.conf
    sudo systemctl restart nginx
    curl -fsS localhost:8080 | grep Shop

micromamba:
  brings: micromamba
  before: python_project
  script: |
    install -D /mnt/tools/micromamba ~/.local/bin/micromamba
    ~/.local/bin/micromamba shell init --shell bash --root-prefix ~/micromamba
    ~/.local/bin/micromamba config append channels conda-forge
    bash -ic 'micromamba create -qy --offline -n work && micromamba activate work'

# As for nvm. The lines, and the file that they read, do what rustup-init's do.
rustup:
  before: c_project
  script: |
    mkdir -p ~/.cargo/bin ~/.rustup
    cp /usr/bin/true ~/.cargo/bin/rustup
    for each in cargo rustc rustdoc rustfmt; do ln -s rustup ~/.cargo/bin/$each; done
    printf 'version = "12"\nprofile = "default"\n\n[overrides]\n' >~/.rustup/settings.toml
    cat >~/.cargo/env <<'END'
    #!/bin/sh
    # rustup shell setup
    case ":${PATH}:" in
        *:"$HOME/.cargo/bin":*)
            ;;
        *)
            export PATH="$HOME/.cargo/bin:$PATH"
            ;;
    esac
    END
    echo '. "$HOME/.cargo/env"' | tee -a ~/.bashrc ~/.profile
    test "$(bash -lc 'command -v cargo')" = ~/.cargo/bin/cargo

apt-remove:
  before: python_project
  script: |
    sudo apt-get purge -qy nano git-lfs
    test ! -e /usr/bin/nano

npm-build:
  allow: ["@npm"]
  before: node_project
  script: |
    npm install ms@2
    npm install -D esbuild@0.24
    npm pkg set scripts.build='esbuild src/index.js --bundle --platform=node --outdir=dist'
    echo 'exports.day = require("ms")("1d");' >>src/index.js
    npm run build
    save 'Bundle with esbuild'
    test "$(node -p 'require("./dist").day')" = 86400000

sshd:
  allow: ["@apt"]
  before: python_project
  script: |
    apt_install openssh-server
    sudo systemctl start ssh
    ssh-keyscan localhost | grep ssh-ed25519

cron:
  allow: ["@apt"]
  before: python_project
  script: |
    apt_install cron logrotate
    sudo systemctl start cron
    systemctl is-active cron

alternatives:
  allow: ["@apt"]
  before: c_project
  script: |
    apt_install gawk ed
    sudo update-alternatives --set editor "$(update-alternatives --list editor | grep '/ed$')"
    awk --version | grep GNU

sqlite:
  before: python_project; echo '*.db' >>.gitignore; save 'Ignore databases'
  script: |
    mkdir migrations
    echo 'PRAGMA journal_mode=WAL; CREATE TABLE guests (name);' >migrations/001.sql
    python3 -m sqlite3 app.db 'PRAGMA journal_mode=WAL'
    python3 -c 'import sqlite3; sqlite3.connect("app.db").executescript(input())' <migrations/001.sql
    python3 -m sqlite3 app.db "INSERT INTO guests VALUES ('Ada')"
    save 'Add the table of guests'
    python3 -m sqlite3 app.db 'SELECT * FROM guests' | grep Ada

make-install:
  before: c_project
  script: |
    make -s
    sudo make -s install
    sudo ldconfig
    test "$(cd /; hello)" = hello

pytest:
  allow: ["@apt"]
  before: python_project
  script: |
    apt_install python3-pytest
    mkdir tests
    printf 'import pytest\n\n\n@pytest.fixture\ndef name():\n    return "Ada"\n' >tests/conftest.py
    printf 'import greet\n\n\ndef test_name(name):\n    assert name in greet.greet(name)\n' >tests/test_name.py
    python3 -m pytest -q
    save 'Test the name'

pnpm:
  allow: ["@npm"]
  before: node_project
  script: |
    npm config set --location user prefix ~/.npm-global
    echo 'export PATH=~/.npm-global/bin:$PATH' >>~/.profile
    . ~/.profile
    npm install -g pnpm@10
    pnpm add semver@7
    test "$(pnpm exec semver 1.2.3)" = 1.2.3

pipx:
  allow: ["@apt"]
  before: python_project
  script: |
    apt_install pipx
    pipx ensurepath --force
    grep pipx ~/.bashrc ~/.profile
    pip install -q --user --break-system-packages --no-index "$(wheel)"
    test "$(bash -ic 'shout hi')" = HI

gems:
  allow: ["@apt"]
  before: |
    mkdir lib exe
    echo 'module Shout; def self.it(text) = text.upcase; end' >lib/shout.rb
    printf '#!/usr/bin/env ruby\nrequire "shout"\nputs Shout.it(ARGV[0])\n' >exe/shout
    chmod +x exe/shout
    echo 'Gem::Specification.new("shout", "1.0") { |s| s.summary = "Shouts"; s.authors = ["Ada"]
      s.files = Dir["lib/*"]; s.bindir = "exe"; s.executables = ["shout"] }' >shout.gemspec
    echo '*.gem' >.gitignore; git init -qb main; save 'Begin'
  script: |
    apt_install ruby
    sed -i 's/upcase/upcase + "!"/' lib/shout.rb
    gem build -q shout.gemspec
    sudo gem install --local --no-document shout-1.0.gem
    test "$(shout hi)" = 'HI!'

perl:
  before: |
    mkdir lib t
    echo 'package Shout; our $VERSION = 1; sub it { uc shift } 1;' >lib/Shout.pm
    echo 'use ExtUtils::MakeMaker; WriteMakefile(NAME => "Shout", VERSION => 1);' >Makefile.PL
    printf '%s\n' /Makefile '/MYMETA.*' /blib /pm_to_blib >.gitignore
    git init -qb main; save 'Begin'
  script: |
    echo 'use Test::More tests => 1; use Shout; is(Shout::it("a"), "A");' >t/shout.t
    perl Makefile.PL
    make -s test
    save 'Add a test'

# The model is a mock. It has Claude Code run each line of the script as a tool call, and the other
# two write one line to book.txt.
claude:
  agent: claude
  before: python_project
  script: |
    git switch -qc formal
    sed -i 's/Hello/Good day/' greet.py test_greet.py
    python3 -m unittest -q && git commit -qam 'Greet more formally'
  check: git show formal:greet.py | grep 'Good day'

codex:
  agent: codex
  before: python_project
  check: grep signed book.txt

gemini:
  agent: gemini
  before: node_project
  check: grep signed book.txt
