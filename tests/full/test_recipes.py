"""Builds beyond the one template and agent that the other suites share."""

import os

RECIPE = """\
packages: [hello]
run: ["hello >/etc/from-recipe"]
"""

WITH_PACKAGES = """\
template: small
build-allow: ["@apt"]
cloud-init: |
  packages: [tree]
"""


def test_root_builds_a_recipe_and_provisions_from_the_mirror(new_user, root):
    user = new_user(root)
    user.env["VMCTL_ACCEL"] = "tcg"
    wrong = user.write("wrong.yaml", "packages: [no-such-package]\n")
    assert "no-such-package" in user.run("template", "build", wrong, status=1).stderr
    assert os.listdir(user.data / "layers") == []

    user.run("template", "build", user.write("small.yaml", RECIPE), timeout=1800)
    user.run("agent", "create", "a", "--file", user.write("a.yaml", WITH_PACKAGES))
    output = user.sh("cat /etc/from-recipe; command -v tree", "a", timeout=1800)
    assert output == "Hello, world!\n/usr/bin/tree\n"


def test_a_key_that_cloud_init_does_not_know_fails_the_build(built, new_user):
    user = new_user().borrow_images(built)
    path = user.write("a.yaml", "cloud-init: |\n  runcmds: [reboot]\n")
    user.run("agent", "create", "a", "--file", path)
    assert "runcmds" in user.run("agent", "build", "a", status=1, timeout=1800).stderr
    assert user.json("agent", "show", "a")["state"] == "unbuilt"


def test_an_heir_installs_a_package_of_the_users_own(built, new_user):
    """The desktop's example, on the smaller agent."""
    user = new_user().borrow_images(built)
    control = "Package: program\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: d\n"
    user.write("tree/DEBIAN/control", control)
    user.write("tree/usr/bin/program", "#!/bin/sh\necho installed\n").chmod(0o755)
    user.write("Tool.AppImage", "#!/bin/sh\necho copied\n").chmod(0o755)
    user.host("dpkg-deb --build tree program.deb")
    example = (user.checkout / "examples/own-program.yaml").read_text()
    definition = user.write("mine.yaml", example.replace("extends: desktop", "extends: shell"))
    user.run("agent", "create", "mine", "--file", definition)
    assert (
        user.sh("program; ~/Desktop/Tool.AppImage", "mine", timeout=1800) == "installed\ncopied\n"
    )
    user.host("touch program.deb")
    assert user.json("agent", "show", "mine")["state"] == "stale"


def test_a_command_replaces_a_resumed_sessions_prompt(built, new_user):
    user = new_user().borrow_images(built).define("prompt-command: [echo]")
    assert user.run("start", "--prompt", "first").stdout == "first\n"
    assert user.run("session", "resume", "last", "--", "echo", "second").stdout == "second\n"
    assert user.run("session", "resume", "last", "--prompt", "third").stdout == "third\n"
