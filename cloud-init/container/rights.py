"""Finds what lets a container's root be root in the VM. It goes by Docker's own account of the
container, since a feature or an image's label can ask for as much as the project's files."""

import pathlib
from collections.abc import Callable, Iterator

from compose import EMPTY, SOCKETS
from steps import Json

# Debuggers need SYS_PTRACE, which reaches no process outside the container.
CAPABILITIES = "ALL", "BPF", "DAC_READ_SEARCH", "SYS_ADMIN", "SYS_BOOT", "SYS_MODULE", "SYS_RAWIO"
# The VM's ordinary user can write these too.
USERS_FOLDERS = "/home/agent", "/tmp", "/var/tmp"


def list_root_settings(container: Json, is_of_project: Callable[[str], bool]) -> Iterator[str]:
    """Each follows the words "it has"."""
    settings = container["HostConfig"]
    if settings["Privileged"]:
        yield "the setting 'privileged'"
    for name in settings["CapAdd"] or []:
        if (name := name.upper().removeprefix("CAP_")) in CAPABILITIES:
            yield f"the capability {name}"
    if settings["PidMode"] == "host":
        yield "the VM's processes, by 'pid: host'"
    if settings["ReadonlyPaths"] == []:
        yield "the setting 'systempaths=unconfined'"
    for mount in container["Mounts"]:
        source = mount["Source"]
        if mount["Type"] != "bind" or is_of_project(source) or source == str(EMPTY):
            continue
        if any(pathlib.Path(socket).is_relative_to(source) for socket in SOCKETS):
            yield "a mount of Docker's socket"
        elif mount["RW"] and not any(map(pathlib.Path(source).is_relative_to, USERS_FOLDERS)):
            yield f"a mount of the VM's {source}"
