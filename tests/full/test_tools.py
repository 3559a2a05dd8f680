"""The key `tools`, with the real mise in a VM, and the base's npm and corepack."""

import json
import shutil

import pytest

import internet
import registries
import toolchains
from terminal import Terminal
from toolchains import NPM

pytestmark = pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")

PROJECT = """\
tools: {node: 22, python: 3.10, go: 1.24, pnpm: 9, %s}
cloud-init: |
  runcmd:
    - node --version >/etc/node-in-build
    - sudo -u agent go version >/etc/go-in-build
    - npm install --global left
setup: node --version >~/node-in-setup
allow: ["@npm"]
"""
AGENT = """\
extends: shell
npm: [which-node]
"""


@pytest.fixture(scope="module")
def shelves(built, workspace, new_user, namespaces):
    programs = toolchains.fetch(workspace / "programs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(internet, "NAMES", {**internet.NAMES, **toolchains.NAMES})
        with internet.isolated(new_user().project) as servers:
            stocked = toolchains.Shelves(servers, programs)
            stocked.npm()
            for name in "left", "right", "which-node":
                files = {"main.js": "#!/usr/bin/env node\nconsole.log(process.version)\n"}
                registries.stock_npm(servers, NPM, name, files, bin={name: "main.js"})
            yield stocked


@pytest.fixture
def user(built, new_user, shelves):
    user = new_user().borrow_images(built).without_proxy()
    user.env["SSL_CERT_FILE"] = str(shelves.servers.ca)
    user.write(user.home / ".npmrc", f"registry=https://{NPM}/\n")
    user.write(user.data.parent / "config/config.yaml", 'allow: ["via:192.0.2.0/24"]')
    return user


def test_tools_are_built_once_and_are_first_everywhere(user, shelves):
    servers = shelves.servers
    has_rustup = shutil.which("rustup")
    shelves.node("mirror.test/node")
    shelves.python()
    shelves.go()
    if has_rustup:
        shelves.rust("mirror.test/rust")
    servers.logins["mirror.test"] = registries.basic("ada:hunter2")
    user.env["NODEJS_ORG_MIRROR"] = "https://ada:hunter2@mirror.test/node"
    user.env["RUSTUP_DIST_SERVER"] = "https://ada:hunter2@mirror.test/rust/"
    user.define(AGENT, "mine")
    file = user.write(".vmctl.yaml", PROJECT % ("rust: 1.85" if has_rustup else ""))
    user.write(".nvmrc", "22")
    user.run("project", "approve")
    said = user.run("start", "mine", "--", "true", timeout=3000).stderr
    assert "asks for" not in said and "login comes from $NODEJS_ORG_MIRROR" in said
    assert not registries.uploads(servers)
    assert "hunter2" not in json.dumps(user.json("session", "show", "last"))
    assert not [path for path in user.data.glob("layers/*/*.json") if "hunter2" in path.read_text()]

    servers.calls.clear()
    session = user.detach("mine")
    try:
        versions = "node --version; python --version; go version; pnpm --version; npm --version"
        for shell in ["sh", "-c"], ["bash", "-lc"]:
            said = session.exec(*shell, versions).stdout.splitlines()
            starts = "v22.", "Python 3.10.", "go version go1.24.3", "9.", "11."
            assert len(said) == len(starts) and all(map(str.startswith, said, starts)), said
        assert not has_rustup or session.sh("cargo --version") == "cargo 1.85.1\n"
        assert servers.calls == []
        said = session.sh("cat /etc/node-in-build ~/node-in-setup /etc/go-in-build; which-node")
        assert [line[:3] for line in said.splitlines()] == ["v22", "v22", "go ", "v20"]
        assert session.sh("npm install -g -s right; right; npm uninstall -g -s left")[:3] == "v22"
        assert "/home/agent" not in session.sh("sudo sh -c 'echo $PATH'; sudo -i printenv PATH")
    finally:
        user.run("session", "stop", session.id)

    text = file.read_text()
    file.write_text("tools: {go: 1.99.0}\n")
    user.run("project", "approve")
    said = user.run("start", "mine", "--", "true", status=125, timeout=3000).stderr
    assert "the install of go 1.99.0 failed" in said and "404" in said and "'tools' in" in said
    file.write_text(text)
    user.run("project", "approve")
    user.write(".nvmrc", "24")
    said = user.run("start", "mine", "--", "true").stderr
    assert "Provisioning" not in said and "asks for node 24, and the guest has 22" in said


def test_min_release_age_is_obeyed(user):
    """The package is from 2020."""
    install = "npm install --no-audit --no-package-lock left 2>&1 || true"
    user.write("package.json", "{}")
    for file in user.project / ".npmrc", user.home / ".npmrc":
        user.host(f"rm -f .npmrc; echo min-release-age=20000 >>{file}")
        assert "ENOVERSIONS" in user.sh(install, "--allow", "@npm")
    user.write(".npmrc", "min-release-age=1\n")
    assert "added 1 package" in user.sh(install, "--allow", "@npm")


@pytest.mark.parametrize("manager", ["pnpm@9.15.9", "yarn@1.22.22"])
def test_corepack_asks_nothing(user, manager):
    """The test's registry signs nothing, so the check of its signatures is off."""
    name = manager.split("@")[0]
    user.write("package.json", json.dumps({"packageManager": manager}))
    flags = "--allow", "@npm", "--env", "COREPACK_INTEGRITY_KEYS=0"
    with Terminal(user, "start", *flags, "--", name, "add", "left") as terminal:
        terminal.expect("Done in")
    assert "left" in (user.project / "package.json").read_text()
