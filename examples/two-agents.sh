#!/bin/sh
# Two agents, each in its own VM, that can reach each other through one port and nothing else.
set -eu

server=$(vmctl start --quiet --detach --share none --memory 512M --publish 0:8000 -- \
    sh -c 'echo "an answer from the first agent" >answer; exec python3 -m http.server 8000')
trap 'vmctl session stop --quiet "$server" >/dev/null' EXIT
port=$(vmctl session show "$server" --json | jq '.ports[0].host')

vmctl start --quiet --share none --memory 512M --allow "host.internal:$port" -- \
    curl -fs --retry 30 --retry-delay 1 --retry-all-errors "http://host.internal:$port/answer"
