description: Downloads that Dockerfiles and dev container features commonly make, beside those of the language presets
downloads:
  # Other systems' packages
  - archive.ubuntu.com
  - "*.archive.ubuntu.com"
  - security.ubuntu.com
  - ppa.launchpadcontent.net
  - dl-cdn.alpinelinux.org
  - cdn-ubi.redhat.com
  - cdn.amazonlinux.com
  # Makers' own repositories and releases
  - apt.llvm.org
  - apt.postgresql.org
  - astral.sh
  - awscli.amazonaws.com
  - cache.ruby-lang.org
  - cli.github.com
  - deb.nodesource.com
  - dl.google.com
  - dl.k8s.io
  - dl.yarnpkg.com
  - download.docker.com
  - get.helm.sh
  - getcomposer.org
  - go.dev
  - golang.org
  - nodejs.org
  - packages.microsoft.com
  - releases.hashicorp.com
  - repo.packagist.org
  - sh.rustup.rs
  - www.postgresql.org
  - www.python.org
  # Keys that installers check signatures with
  - keys.openpgp.org
  - keyserver.ubuntu.com
  # The dev container CLI's list of features that are known to be harmful
  - containers.dev
