"""Looks for a key's bytes wherever a thief would."""

import mmap
import os
import pathlib
import subprocess

from harness import processes


def holds(path, needle):
    with open(path, "rb") as file:
        if file.seek(0, 2) == 0:
            return False
        with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            return content.find(needle.encode()) >= 0


def readable_processes(user):
    """From a user namespace, the processes outside it can't be read. No test started those."""
    found = processes(user.account.uid).items()
    inside = {pid: name for pid, name in found if os.path.exists(f"/proc/{pid}/ns/user")}
    assert {"vmctl-superviso", "vmctl-gateway"} <= set(inside.values())
    return inside


def guest_memory_holds(user, needle):
    """The memory of each of the user's guests."""
    found = []
    for pid, name in readable_processes(user).items():
        for fd in pathlib.Path(f"/proc/{pid}/fd").iterdir() if name.startswith("qemu") else []:
            if "memfd:" in str(fd.readlink()):
                found.append(holds(fd, needle))
    assert found
    return any(found)


def files_holding(needle, *folders):
    command = ["grep", "-rlF", "-D", "skip", "-e", needle, *folders]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode in (0, 1), result.stderr
    return {pathlib.Path(line).name for line in result.stdout.splitlines()}


def processes_showing(user, needle):
    """Those with it in their command line or environment. Only root can read that of a jail which
    guards its memory."""
    return {
        name
        for pid, name in readable_processes(user).items()
        for part in ("cmdline", "environ")
        if os.access(f"/proc/{pid}/{part}", os.R_OK)
        and needle.encode() in pathlib.Path(f"/proc/{pid}/{part}").read_bytes()
    }
