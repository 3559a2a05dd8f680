# A project's .vmctl.yaml, for a Node.js and Python monorepo with a database and containers.
packages: [postgresql, docker.io, docker-cli]
cloud-init: |
  runcmd:
    - usermod -aG docker agent
    - sudo -u postgres createuser --superuser agent
    - sudo -u postgres createdb agent
allow: ["@npm", "@pip"]
cache: [node_modules, .venv]
secret: ["GH_TOKEN?@github.com,api.github.com"]
setup: |
  [ -e node_modules/.package-lock.json ] || npm install --no-audit --no-fund
  [ -e .venv/bin/python ] || python3 -m venv --without-pip .venv
