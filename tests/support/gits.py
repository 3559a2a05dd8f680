"""Finds a git that has reftables: the system's, or the one from scripts/install-test-git."""

import functools
import os
import re
import subprocess

import pytest

FOLDERS = ("/usr/bin", "/usr/local/lib/vmctl-tests/git/bin")


@functools.cache
def folder_of_new_git():
    for folder in FOLDERS:
        if os.path.exists(f"{folder}/git"):
            said = subprocess.check_output([f"{folder}/git", "--version"], text=True)
            if tuple(map(int, re.findall(r"\d+", said)[:2])) >= (2, 45):
                return folder
    return None


def use_new_git(user):
    """Puts git 2.45 or later first on the PATH of vmctl, the host's scripts and the guest's."""
    if not (folder := folder_of_new_git()):
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse("needs git 2.45: scripts/install-test-git")
    user.env["PATH"] = f"{folder}:{user.env['PATH']}"
    return user


def commit_of(user, name):
    return user.host(f"git rev-parse --verify {name}").strip()


def subjects(user, name="HEAD"):
    return user.host(f"git log --format=%s {name} --").split()
