"""Folders that are bound to the host's toolchain are the guest's own."""

import re

import pytest

from tools import AtHome

VENV = "/usr/bin/python3 -m venv --without-pip"
WORKSPACE = """
mkdir -p packages/a packages/b packages/old dep
echo '{"name": "dep", "version": "1.0.0"}' >dep/package.json
echo '{"private": true}' >package.json
echo '{"name": "a", "dependencies": {"dep": "file:../../dep"}}' >packages/a/package.json
echo '{"name": "b"}' | tee packages/b/package.json >packages/old/package.json
echo 'packages: ["packages/*", "!**/old"]' >pnpm-workspace.yaml
"""
MEMBERS = ["node_modules", "packages/a/node_modules", "packages/b/node_modules"]


@pytest.fixture
def user(fresh):
    return AtHome(fresh)


def own(user, *settings):
    notice = re.search("has its own (.*), empty", user.guest("true", *settings).stderr)
    return notice[1].split(", ") if notice else []


def test_environments_are_found_by_their_marks(user):
    user.host(f"{VENV} .venv; {VENV} services/api/py; mkdir venv; touch pyvenv.cfg")
    user.write("tools/conda/conda-meta/history", "")
    user.write("node_modules/left-pad/index.js", "")
    user.host("ln -s ~ home; mkdir ~/env; touch ~/env/pyvenv.cfg")
    assert own(user) == [".venv", "services/api/py", "tools/conda"]
    assert user.guest("ls -A .venv").stdout == ""
    assert own(user, "unprivate=.venv", "hide=services", "private=tools") == []
    user.guest("test -e .venv/pyvenv.cfg", "unprivate=*")


@pytest.mark.parametrize("index", ["--index-version 2", "--index-version 4", "--split-index"])
def test_a_tracked_folder_stays_shared(user, index):
    user.host(f"git init -q; {VENV} tests/env; git add -f .; git update-index {index}; {VENV} env")
    assert own(user) == ["env"]
    user.wrapper = []
    assert own(user, f"project={user.project}/tests") == []


def test_an_environment_that_a_guest_made_stays_shared_until_the_host_remakes_it(user):
    user.guest(f"{VENV} .venv")
    assert own(user) == []
    user.host(f"{VENV} --clear --prompt mine .venv")
    assert own(user) == [".venv"]


def test_a_huge_project_has_its_likely_folders_found(user):
    user.host(f"seq 4200 | xargs mkdir; {VENV} .venv; {VENV} a/b/c/active")
    user.env["VIRTUAL_ENV"] = f"{user.project}/a/b/c/active"
    assert own(user) == [".venv", "a/b/c/active"]


def test_each_member_of_a_pnpm_workspace_has_its_own_modules(user, tools):
    user.host(WORKSPACE)
    assert own(user) == MEMBERS
    user.host(f"PATH={tools}:$PATH pnpm install --offline; rm pnpm-workspace.yaml")
    assert own(user) == MEMBERS
    store = user.guest(f"PATH={tools}:$PATH pnpm store path").stdout
    assert store.startswith(f"{user.guest_home}/.local/share/pnpm/store")


def test_a_package_that_nobody_has_installed(user, tools):
    user.write("package.json", "{}")
    assert own(user) == []
    user.write("package.json", '{"packageManager": "pnpm@10.0.0"}')
    assert own(user) == ["node_modules"]
    user.write("package.json", "{}")
    user.env["PATH"] += f":{tools}"
    assert own(user) == ["node_modules"]
    user.write("package-lock.json", "{}")
    assert own(user) == []
