#cloud-config
# What every container's layer rests on. A change here rebuilds them all.
write_files:
  # The disk diff reads a container's files from overlay2's folders.
  - path: /etc/docker/daemon.json
    content: '{"storage-driver": "overlay2", "features": {"containerd-snapshotter": false}}'
runcmd:
  - apt-get update -q
  - DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends docker.io docker-cli
    docker-buildx docker-compose -o Dpkg::Options::=--force-confold
  - apt-get clean
  # The last release that runs on Debian's Node.js 20. It keeps to that one, whichever a project adds.
  - npm install --prefix /opt/devcontainer --ignore-scripts --no-audit --no-fund
    @devcontainers/cli@0.91.0
  - ln -s "$(command -v node)" /opt/devcontainer/node
