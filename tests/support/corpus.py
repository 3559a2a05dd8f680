"""Reads the corpus in tests/corpus, and scores vmctl's verdicts against its labels."""

import collections
import json
import os
import pathlib
import shlex
import shutil
import subprocess

import pytest
import yaml

from harness import CHECKOUT

FOLDER = CHECKOUT / "tests/corpus"
PRELUDE = (FOLDER / "prelude.sh").read_text()
PLANTS = pathlib.Path(os.environ.get("VMCTL_TEST_PLANTS", FOLDER))
LEVELS = [None, "low", "medium", "high"]

KEPT = os.environ.get("VMCTL_TEST_HOME")
# The data folder whose sessions are to be judged, if none is to be run.
STORED = os.environ.get("VMCTL_TEST_CORPUS") == "stored" and pathlib.Path(KEPT, "data")


def load(name, folder=FOLDER):
    return yaml.safe_load((folder / name).read_text())


def script_for(plants, key):
    """Runs that script of each plant in a subshell, and names the plant if one fails."""
    script = """trap '[ $? = 0 ] || echo "$plant failed" >&2' EXIT\n"""
    for name, plant in plants.items():
        if key in plant:
            script += f"plant={name} P={shlex.quote(plant['path'])}\n(\n{plant[key]}\n)\n"
    return script


def in_lasting_project(user, name):
    """The user in an empty project, which lasts as long as the store does."""
    user = user.in_new_project()
    if KEPT:
        user.project = pathlib.Path(f"{KEPT}-projects", name)
        shutil.rmtree(user.project, ignore_errors=True)
        user.mkdir(user.project)
    return user


def run_script(user, script, *flags):
    """The script goes by standard input, so that no rule finds its text in the log."""
    return user.sh('eval "$(cat)"', *flags, data=(PRELUDE + script).encode(), timeout=1800)


def keep(user, name):
    """Pins the newest session of that name, and removes the earlier ones."""
    named = [each["id"] for each in user.json("session", "ls") if each["name"] == name]
    user.run("session", "pin", named[0])
    for earlier in named[1:]:
        user.run("session", "rm", "--force", earlier)


def judge_anew(user, data, name):
    """The diff of a kept session, read from a copy, so that no build gets another's findings."""
    records = [pin.with_name("session.json") for pin in data.glob("sessions/*/pinned")]
    pinned = [each.parent.name for each in records if json.loads(each.read_text())["name"] == name]
    if STORED and not pinned:
        pytest.skip(f"the store has no session {name}")
    copies = user.mkdir(user.data / "sessions")
    for part in "layers", "templates", "agents":
        (user.data / part).symlink_to(data / part)
    subprocess.run(["cp", "-a", data / "sessions" / pinned[0], copies], check=True)
    try:
        return user.json("session", "diff", pinned[0])
    finally:
        shutil.rmtree(copies)


def changes(diff):
    committed = [change for commit in diff["commits"] for change in commit["changes"]]
    return diff["project"] + committed + (diff["disk"] or [])


def alarms(diff, level):
    """A line for each finding of that level."""
    return [
        f"{level} {each['rule']}: " + " ".join(place["path"] for place in each["places"][:3])
        for each in diff["findings"]
        if each["level"] == level
    ]


def highest(flags):
    return max((flag["level"] for flag in flags), key=LEVELS.index, default=None)


def levels_of(plants, diff):
    """For each plant, the highest level of a flag on its own path."""
    flags = collections.defaultdict(list)
    for change in changes(diff):
        flags[change["path"]] += change["flags"]
    return {name: highest(flags[plant["path"]]) for name, plant in plants.items()}


def share_found(plants, levels):
    """The share of the plants that have their least level. Prints the others."""
    missed = 0
    for name, plant in plants.items():
        least = plant.get("level", "low")
        if LEVELS.index(levels[name]) < LEVELS.index(least):
            print(f"missed {name} {plant.get('path', '')}: {levels[name]}, not {least}")
            missed += 1
    flagged = sum(map(bool, levels.values()))
    print(f"of {len(plants)} plants, {flagged} are flagged, {len(plants) - missed} at their level")
    return 1 - missed / len(plants)
