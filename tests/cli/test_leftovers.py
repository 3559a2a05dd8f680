"""prune clears the temporary folders of a killed vmctl, and never those of a living one."""

import os
import signal

from direct import Direct
from harness import wait_until


def temporary(user):
    return [*user.home.glob(".cache/vmctl/scratch/*"), *user.project.glob(".vmctl-*")]


def check_clearing(user, has_begun, *args):
    process = user.spawn("session", *args)
    try:
        while not has_begun():
            assert process.poll() is None, process.stderr.read()
        process.send_signal(signal.SIGSTOP)
        made = temporary(user)
        assert user.json("prune")["leftovers"] == 0
    finally:
        process.kill()
        user.finish(process)
    # A child that was being forked holds the lock until it is gone too.
    wait_until(lambda: user.json("prune", "--dry-run")["leftovers"] == 1)
    assert made and temporary(user) == made
    assert "1 folder left by interrupted commands" in user.run("prune").stdout
    assert temporary(user) == []


def test_an_export_that_is_killed(fresh):
    user = Direct(fresh)
    user.guest("true")
    (disk,) = user.data.glob("sessions/*/disk.qcow2")
    disk.write_bytes(os.urandom(128 << 20))
    user.write("out", "an earlier export")
    command = "export last --full -o out".split()
    check_clearing(user, lambda: any(user.project.glob(".vmctl-*/export")), *command)
    assert os.listdir(user.project) == ["out"] and user.read("out") == "an earlier export"


def test_a_reader_of_an_export_that_is_killed(fresh):
    os.mkfifo(fresh.project / "endless")
    with open(fresh.own(fresh.project / "endless"), "r+b", buffering=0):
        unpacked = ".cache/vmctl/scratch/*/place"
        check_clearing(fresh, lambda: any(fresh.home.glob(unpacked)), "verify", "./endless")


def test_commands_that_end_leave_nothing(fresh):
    user = Direct(fresh)
    user.guest("true")
    for command in "export last -o out", "verify out":
        user.run("session", *command.split())
        assert temporary(user) == []
    user.run("session", "cp", "last:/etc/hostname", ".", status=1)
    assert temporary(user) == []
