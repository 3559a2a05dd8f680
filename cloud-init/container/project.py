"""The build's copy of the project: an overlay over the read-only share, at the project's own path.

So the build sees what a session would see, nothing is copied that is not written to, and the upper
folder holds exactly what the build has changed."""

import hashlib
import os
import pathlib
import shutil
import stat
from collections.abc import Iterator

from steps import FOLDER, Failure, Json, note, read

USER = 1000
SHARED = pathlib.Path(FOLDER, "project")
WORK = pathlib.Path("/var/lib/vmctl-build")
UPPER = WORK / "upper"
# What is installed on the host is left out, as it would be from a new clone.
INSTALLED = "node_modules", ".venv"
INSTALLED_DEPTH = 3
MAX_BUILT_FOLDERS = 64
MAX_KEPT_FILES = 200


def make_folders(path: pathlib.Path) -> None:
    """Makes `path` the user's if it is new, and lets the user through to it."""
    for folder in [*reversed(path.parents), path]:
        if not folder.exists():
            folder.mkdir()
            os.chown(folder, USER, USER)
        elif not (mode := folder.stat().st_mode) & stat.S_IXOTH:
            folder.chmod(mode | stat.S_IXOTH)


def is_readable(path: pathlib.Path) -> bool:
    try:
        path.open("rb").close()
        return True
    except OSError:
        return False


def find_installed(folder: str | pathlib.Path, depth: int) -> Iterator[str]:
    try:
        entries = [each for each in os.scandir(folder) if each.is_dir(follow_symlinks=False)]
    except OSError:
        return
    for entry in entries:
        if entry.name in INSTALLED:
            yield os.path.relpath(entry.path, SHARED)
        elif depth > 1 and not entry.name.startswith("."):
            yield from find_installed(entry.path, depth - 1)


def is_small(folder: pathlib.Path) -> bool:
    count = 0
    for _, folders, files in os.walk(folder):
        count += len(folders) + len(files)
        if count > MAX_KEPT_FILES:
            return False
    return True


class Project:
    def __init__(self, plan: Json) -> None:
        self.top = pathlib.Path(plan["project"])
        self.approved = plan["approved"]
        self.env_files = plan["env_files"]
        named = {*self.approved, *self.env_files}
        self.hidden = {name for name in named if not is_readable(SHARED / name)}
        self.left_out = {*plan["own_folders"], *find_installed(SHARED, INSTALLED_DEPTH)}
        self.left_out |= self.hidden

    def mount(self) -> None:
        for folder in UPPER, WORK / "work", self.top:
            make_folders(folder)
        for name in sorted(self.left_out):
            if not self.left_out.intersection(map(str, pathlib.Path(name).parents)):
                make_folders((UPPER / name).parent)
                os.mknod(UPPER / name, stat.S_IFCHR, 0)
        options = f"lowerdir={SHARED},upperdir={UPPER},workdir={WORK}/work"
        options += ",redirect_dir=off,metacopy=off"
        read("mount", "-t", "overlay", "-o", options, "overlay", self.top)
        for name, digest in self.approved.items():
            if name not in self.hidden and (self.top / name).exists():
                self.pin(name, digest)
            elif name not in self.env_files:
                note(f"{name} is hidden from the VM, so the build lacks it; --unhide shows it")

    def pin(self, name: str, digest: str | None) -> None:
        """Takes a file's content into the copy, so that the host's can no longer change it."""
        with open(self.top / name, "r+b") as file:
            if digest and hashlib.sha256(file.read()).hexdigest() != digest:
                raise Failure([f"{name} has changed since you approved it."])

    def supply_env_files(self) -> None:
        for name in self.env_files:
            if not (path := self.top / name).exists():
                make_folders(path.parent)
                path.touch()
                note(f"{name} is missing or hidden from the VM, so its variables are not set")

    def holds(self, path: str) -> bool:
        return pathlib.Path(os.path.realpath(path)).is_relative_to(self.top)

    def check_approved(self, path: str) -> None:
        name = os.path.relpath(path, self.top)
        if self.holds(path) and name not in self.approved and os.path.exists(SHARED / name):
            raise Failure([f"{name} is not among the files that you approved."])

    def compare(self, folder: str, built: list[str], changed: list[str]) -> None:
        for entry in sorted(os.scandir(UPPER / folder), key=lambda entry: entry.name):
            name = os.path.join(folder, entry.name)
            if entry.name == "__pycache__" or name == ".git/index":
                continue
            if name in self.approved or name in self.env_files:
                continue
            is_new = name in self.left_out or not os.path.lexists(SHARED / name)
            if not entry.is_dir(follow_symlinks=False):
                if name not in self.left_out:
                    changed.append(name)
            elif not is_new and os.path.isdir(SHARED / name):
                self.compare(name, built, changed)
            elif not is_new or ".git" in name.split("/"):
                changed.append(name)
            else:
                built.append(name)

    def finish(self, sources: set[str], mount_points: set[str]) -> list[str]:
        """Leaves at the project's path only the folders that the build made, and the `sources` of
        mounts. Gives those folders."""
        made: list[str] = []
        changed: list[str] = []
        self.compare("", made, changed)
        needed = [pathlib.Path(path) for path in (*sources, *mount_points)]
        built = [
            name
            for name in made
            if any((UPPER / name).iterdir())
            or any(path.is_relative_to(self.top / name) for path in needed)
        ][:MAX_BUILT_FOLDERS]
        changed += [name for name in made if name not in built]
        if changed:
            more = f" and {len(changed) - 8} more" if len(changed) > 8 else ""
            note(
                "the build changed its own copy of the project, so yours lacks its changes to "
                + ", ".join(changed[:8])
                + more
            )

        # A service starts before there is a share, and may need its settings from the project.
        kept = WORK / "kept"
        make_folders(kept)
        for source in sorted(map(pathlib.Path, sources)):
            place = kept / source.relative_to(self.top)
            if place.exists():
                continue
            make_folders(place.parent)
            is_built = any(source.is_relative_to(self.top / name) for name in built)
            if source.is_file() or (source.is_dir() and not is_built and is_small(source)):
                read("cp", "-aH", source, place)
            else:
                make_folders(place)
        read("umount", "--lazy", self.top)
        for name in built:
            shutil.rmtree(kept / name, ignore_errors=True)
            make_folders((kept / name).parent)
            (UPPER / name).rename(kept / name)
        for entry in kept.iterdir():
            shutil.move(entry, self.top)
        shutil.rmtree(WORK)
        return built
