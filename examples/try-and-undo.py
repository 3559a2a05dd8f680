#!/usr/bin/python3
"""Runs a command on this folder in a VM, lists what it changed, and undoes that if it failed.

usage: try-and-undo.py COMMAND...
"""

import json
import os
import shutil
import sys

import gi

gi.require_version("Json", "1.0")
gi.require_version("Vmctl", "1.0")
from gi.repository import Json, Vmctl  # noqa: E402


def main(command: list[str]) -> int:
    client = Vmctl.Client.new(None)
    options = Vmctl.Options.new()
    options.set_command(command)
    options.add("timeout", "10m")
    options.merge_stderr()

    process = client.start(options, None)
    os.close(process.take_stream(0))
    with open(process.take_stream(1), errors="replace") as output:
        shutil.copyfileobj(output, sys.stdout)
    status: int = process.wait(None).status

    changes = client.diff(process.get_session(), "project", None, Vmctl.DiffFlags(0), None)
    for change in json.loads(Json.to_string(changes, False))["project"]:
        print(change["change"], change["path"])
    if status != 0:
        client.undo(process.get_session(), None, Vmctl.RestoreFlags(0), None)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
