"""Does what a user's editor and prompt do, over and over, until its standard input ends: runs
`git status` in every folder, and reads the files that editors and direnv obey. Prints each of those
that holds the word GUEST.

usage: watch_host.py
"""

import os
import select
import subprocess
import sys

OBEYED = [".envrc", ".vscode/tasks.json", ".vscode/settings.json", ".claude/settings.json"]
OBEYED += [".mcp.json", ".idea/workspace.xml", ".nvim.lua", "mise.toml", ".helix/languages.toml"]


def look(folder):
    subprocess.run(["git", "-C", folder, "status"], capture_output=True, stdin=subprocess.DEVNULL)
    for name in OBEYED:
        try:
            with open(os.path.join(folder, name), "rb") as file:
                if b"GUEST" in file.read():
                    print(os.path.join(folder, name), flush=True)
        except OSError:
            pass


is_last = False
while not is_last:
    is_last = bool(select.select([sys.stdin], [], [], 0)[0])
    for folder, _, _ in os.walk("."):
        if len(os.path.basename(folder)) != 2:  # Objects are only slow to go through.
            look(folder)
