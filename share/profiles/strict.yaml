description: For high-stakes work
share: review
sudo: false
read-only-system: true
raw-terminal: false
disk: 2G
project-quota: 2G
timeout: 1h
# What stays reachable is the hosts of the agent's secrets.
allow: ["-*"]
own-keys-only: true
publish: ["-*"]
cache: ["-*"]
my-settings: false
keep: ["-*"]
keep-project: ["-*"]
keep-memory: ["-*"]
