"""Has Compose merge a project's files into one, and takes out of that what only the host has.

vmctl/container/compose.c names the same things beforehand, in the same words."""

import json
import os
import pathlib
from typing import Any

from project import Project
from steps import FOLDER, Json, note, read

SOCKETS = "/var/run/docker.sock", "/run/docker.sock"
DEVICES = "/dev/fuse", "/dev/net/tun"
EMPTY = pathlib.Path("/var/lib/vmctl-empty")


def fit_volume(project: Project, volume: Json) -> bool:
    """Whether the mount can stay. One of a folder above the project becomes the project's own."""
    # In Compose's output, each "$" is doubled.
    source = volume.get("source", "").replace("$$", "$")
    if volume["type"] != "bind" or source in SOCKETS or project.holds(source):
        return True
    if source != "/" and project.top.is_relative_to(source):
        below = os.path.relpath(project.top, source).replace("$", "$$")
        volume["source"] = str(project.top).replace("$", "$$")
        volume["target"] = os.path.join(volume["target"], below)
        return True
    note(f"the mount at {volume['target']} is left out, since its source is outside the project")
    return False


def is_in_vm(device: str | dict[str, str]) -> bool:
    return (device if isinstance(device, str) else device["source"]).startswith(DEVICES)


def fit_service(project: Project, service: Json) -> None:
    service["volumes"] = [each for each in service.get("volumes", []) if fit_volume(project, each)]
    service["devices"] = list(filter(is_in_vm, service.get("devices", [])))
    for key in "runtime", "cpus", "cpuset", "env_file":
        service.pop(key, None)
    resources = service.get("deploy", {}).get("resources", {})
    resources.get("reservations", {}).pop("devices", None)
    resources.get("limits", {}).pop("cpus", None)
    if (build := service.get("build")) and "dockerfile_inline" not in build:
        build.pop("ssh", None)
        path = os.path.join(build.get("context", ""), build.get("dockerfile", "Dockerfile"))
        if os.path.isabs(path):
            project.check_approved(os.path.normpath(path.replace("$$", "$")))


def merge(project: Project, files: list[str], **options: Any) -> str:
    """Gives the path of the one file."""
    flags = [word for file in files for word in ("--file", file)]
    command = "docker", "compose", *flags, "--profile", "*", "config", "--format", "json"
    model = json.loads(read(*command, **options))
    for service in model.get("services", {}).values():
        fit_service(project, service)
    for kind in "networks", "volumes":
        entries: dict[str, Json | None] = model.get(kind, {})
        for entry in filter(None, entries.values()):
            entry.pop("external", None)
    for kind in "secrets", "configs":
        for name, entry in model.get(kind, {}).items():
            if "file" in entry and not os.path.exists(entry["file"].replace("$$", "$")):
                EMPTY.touch()
                entry["file"] = str(EMPTY)
                note(f"{name} of Compose's {kind} is empty, since the VM can't see its file")
    path = pathlib.Path(FOLDER, "compose.yml")
    path.write_text(json.dumps(model, ensure_ascii=False), errors="surrogateescape")
    return str(path)
