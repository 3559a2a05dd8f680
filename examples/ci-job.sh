#!/bin/sh
# A CI job: runs a command on a copy of the checkout, and takes its changes only if none of them, in
# the project or on the VM's disk, is flagged high. Exits with 3 if one is.
#
# usage: ci-job.sh COMMAND...
set -eu

name=ci-$$
vmctl start --name "$name" --share review --timeout 30m -- "$@"
vmctl session report "$name" -o "${REPORT:-../report.html}"
vmctl session diff "$name" --fail-on high
vmctl session apply "$name" --yes
