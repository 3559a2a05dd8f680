"""Killed processes and full disks lose nothing."""

import os
import random
import subprocess

import faults


def test_a_few_random_kills(built, new_user):
    assert faults.run_rounds(new_user().borrow_images(built), len(faults.STEPS), seed=1)


def fill(folder):
    with open(folder / "filler", "wb", buffering=0) as file:
        os.posix_fallocate(
            file.fileno(), 0, os.statvfs(folder).f_bavail * os.statvfs(folder).f_frsize
        )


def refusal(user, *args, status=1, **options):
    said = user.run(*args, status=status, **options).stderr
    assert "space" in said, said


def test_a_full_disk_refuses_each_step_clearly_and_loses_nothing(built, new_user, namespaces):
    user = new_user()
    state = user.mkdir(user.top / "state")
    with user.small_disk(state, "3G"), user.small_disk(user.project, "4M"):
        user.borrow_images(built, state)
        original = faults.populate(user, random.Random(1))
        user.run("secret", "set", "A", data=b"first")
        user.define("description: first\n")
        user.sh(faults.WRECK, *faults.SMALL)
        user.write("c/1.moved", bytes(range(256)) * 100)
        wrecked, stored = faults.tree(user.project), faults.tree(state / "config")

        fill(state)
        refusal(user, "start", "--", "true", status=125)
        refusal(user, "agent", "build", "shell", "--refresh")
        refusal(user, "template", "build", "base", "--refresh")
        refusal(user, "secret", "set", "A", data=b"second")
        second = user.write("../b.yaml", "description: second\n")
        refusal(user, "agent", "create", "shell", "--replace", "--file", second)
        refusal(user, "session", "undo", "last", "--yes", "--force", "c/1.moved")
        for command in "export", "report":
            refusal(user, "session", command, "last", "-o", state / "out")
            assert not (state / "out").exists()
        assert user.json("session", "diff", "last", "--only", "project")["project"]
        user.run("df")
        assert (faults.tree(user.project), faults.tree(state / "config")) == (wrecked, stored)
        assert "first" in (user.data / "secrets/A.json").read_text()
        (state / "filler").unlink()

        fill(user.project)
        refusal(user, "session", "undo", "last", "--yes", "a")
        (user.project / "filler").unlink()
        user.run("session", "undo", "last", "--yes", "--force")
        assert faults.tree(user.project) == original
        user.run("check")


def test_a_virtiofsd_that_fails_at_once_fails_the_start(vmctl, namespaces):
    places = "/usr/libexec/virtiofsd", "/usr/lib/qemu/virtiofsd"
    program = next(path for path in places if os.path.exists(path))
    subprocess.run(["mount", "--bind", "/bin/false", program], check=True)
    try:
        assert "vmctl doctor" in vmctl.run("start", "--", "true", status=125, timeout=200).stderr
        assert "virtiofsd failed" in vmctl.run("doctor", status=1).stdout
    finally:
        subprocess.run(["umount", "--lazy", program], check=True)
