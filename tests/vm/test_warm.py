"""Warm VMs are ready, paused and never used twice, and hold to all that other sessions do."""

import os
import pathlib
import re
import signal
import time

import pytest

from harness import processes, wait_until

SMALL = "--memory", "512M", "--cpus", "1"


@pytest.fixture
def user(built, new_user):
    user = new_user().borrow_images(built)
    user.bystanders = processes(user.account.uid)
    yield user
    user.run("agent", "warm", "shell", "--count", "0")
    assert processes(user.account.uid) == user.bystanders
    assert all((each / "session.json").exists() for each in user.data.glob("sessions/*"))


def ready(user):
    return next(agent["warm"] for agent in user.json("agent", "ls") if agent["name"] == "shell")


def was_warm(user):
    return user.json("session", "show", "last")["warm"]


def ticks(pids):
    fields = (pathlib.Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split() for pid in pids)
    return sum(int(each[11]) + int(each[12]) for each in fields)


def test_a_start_takes_one_and_another_replaces_it(user):
    assert user.run("agent", "warm", "shell", "--count", "2").stdout == "shell has 2 warm VMs\n"
    assert (ready(user), user.json("session", "ls"), user.json("prune", "--all")["sessions"]) == (
        2,
        [],
        [],
    )
    assert [item["name"] for item in user.json("df")["items"] if item["kind"] == "warm"] == [
        "shell"
    ] * 2
    ours = processes(user.account.uid).keys() - user.bystanders.keys()
    before = ticks(ours)
    time.sleep(3)
    assert ticks(ours) <= before + 1

    user.write(".env", "KEY=hidden")
    user.write("file", "old")
    script = """
        test ! -e /tmp/used; touch /tmp/used; test ! -e .env; echo new >file; ! getent hosts a.test
        cat /etc/machine-id; head -c 8 /dev/urandom | od -An -tx8; hostname; date +%s
    """
    first = user.sh(script, "--name", "first").split()
    assert was_warm(user) and first[2] == "first" and abs(int(first[3]) - time.time()) < 3
    user.run("session", "verify", "last")
    log = user.run("session", "log", "last", "--json").stdout
    assert "a.test" in log and "getent" in log and "/bin/true" not in log
    changed = {change["path"] for change in user.json("session", "diff", "last")["disk"]}
    assert "/tmp/used" in changed
    user.run("session", "undo", "last", "--yes")
    assert (user.project / "file").read_text() == "old"

    second = user.sh(f"{script}\n! grep virtiofs /proc/mounts", "--share", "none").split()
    assert was_warm(user) and not set(first[:3]) & set(second[:3])
    wait_until(lambda: ready(user) == 2)
    said = user.run("start", *SMALL, "--", "true").stderr
    assert not was_warm(user) and "takes none" in said and ready(user) == 2


def test_they_expire_and_the_next_start_brings_them_back(user):
    user.run("agent", "warm", "shell", "--idle", "2s", *SMALL)
    wait_until(lambda: processes(user.account.uid) == user.bystanders)
    assert ready(user) == 0
    user.sh("true", *SMALL)
    assert not was_warm(user)
    wait_until(lambda: ready(user) == 1)


def test_they_are_dropped_with_their_snapshot(user):
    user.run("agent", "warm", "shell", *SMALL)
    user.define("cloud-init: |\n  runcmd: [pwd]\n")
    assert ready(user) == 0
    wait_until(lambda: processes(user.account.uid) == user.bystanders)


def test_a_dead_or_stuck_one_costs_no_start(user):
    user.run("agent", "warm", "shell", *SMALL)
    qemu = user.find_process("qemu-system-x86", user.bystanders)
    os.kill(qemu, signal.SIGKILL)
    wait_until(
        lambda: user.find_process("qemu-system-x86", {*user.bystanders, qemu}) and ready(user) == 1
    )
    os.kill(user.find_process("vmctl-superviso", user.bystanders), signal.SIGSTOP)
    assert user.sh("echo works", *SMALL) == "works\n" and not was_warm(user)
    wait_until(lambda: ready(user) == 1)
    os.kill(user.find_process("vmctl-pool", user.bystanders), signal.SIGKILL)
    wait_until(lambda: processes(user.account.uid) == user.bystanders)
    user.run("prune")


def test_bad_requests_are_refused(user):
    assert "--count" in user.run("agent", "warm", "shell", "--count", "-1", status=2).stderr
    assert "fewer" in user.run("agent", "warm", "shell", "--count", "99999", status=1).stderr
    user.run("agent", "warm", "shell", "--idle", "soon", status=2)
    assert "nobody" in user.run("agent", "warm", "nobody", status=1).stderr
    assert processes(user.account.uid) == user.bystanders


def test_a_trace_has_each_phase(vmctl):
    said = vmctl.run("start", "--quiet", "--", "true", env={"VMCTL_TRACE": "1"}).stderr
    for title, phase in ("start", "restore"), ("stop", "freeze the disk"):
        times = {
            name: float(ms) for ms, name in re.findall(rf"trace: {title} +(\S+) ms  (.*)", said)
        }
        assert times[phase] > 0 and times.pop("in all") == pytest.approx(sum(times.values()), abs=2)
    assert vmctl.run("start", "--quiet", "--", "true").stderr == ""
