"""The ways a session ends, and what is kept of it."""

import os
import signal
import subprocess

import pytest

from damage import rewrite
from harness import processes, wait_until


def start_waiting(user, script="echo ready; exec sleep 999", *flags):
    start = user.spawn("start", *flags, "--", "sh", "-c", script)
    assert start.stdout.readline() == b"ready\n"
    return start


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_session(vmctl, number):
    before = vmctl.leftovers()
    start = start_waiting(vmctl)
    start.send_signal(number)
    assert vmctl.finish(start).returncode == 128 + number
    assert vmctl.leftovers() == before


def test_ctrl_c_during_the_start_leaves_nothing(vmctl):
    before = vmctl.leftovers()
    start = vmctl.spawn("start", "--", "sleep", "999")
    wait_until(lambda: any("qemu" in str(item) for item in vmctl.leftovers() - before))
    start.send_signal(signal.SIGINT)
    assert vmctl.finish(start).returncode == 130
    assert vmctl.leftovers() == before


def test_the_time_limit_holds_against_a_stubborn_command_that_nobody_reads(vmctl):
    before = vmctl.leftovers()
    start = start_waiting(vmctl, "trap '' TERM HUP; echo ready; yes", "--timeout", "2s")
    assert start.wait(120) == 124
    vmctl.finish(start)
    assert vmctl.leftovers() == before


@pytest.mark.parametrize(
    "victim, state", [("vmctl", "ended"), ("vmctl-superviso", "crashed"), ("vmctl-view", "crashed")]
)
def test_a_killed_process_takes_the_session_along(vmctl, victim, state):
    before = processes(vmctl.account.uid)
    start = start_waiting(vmctl)
    (pid,) = (
        pid
        for pid, name in processes(vmctl.account.uid).items()
        if name == victim and pid not in before
    )
    os.kill(pid, signal.SIGKILL)
    assert vmctl.finish(start).returncode in (125, -signal.SIGKILL)
    wait_until(lambda: processes(vmctl.account.uid) == before)
    assert vmctl.json("session", "show", "last")["state"] == state
    vmctl.run("session", "rm", "last")


def test_stop_and_the_time_limit_work_whatever_is_stuck(vmctl):
    """All at once, since each has to wait out some deadlines."""
    uid, everyone = vmctl.account.uid, processes(vmctl.account.uid)
    starts = []
    for victims, flags in [
        (["qemu-system-x86", "vmctl"], ["--timeout", "5s"]),
        (["vmctl-view", "vmctl-gateway", "vmctl-vm"], ["--timeout", "5s"]),
        (["vmctl-superviso", "virtiofsd", "vmctl-segment"], ["--name", "stuck"]),
    ]:
        before = processes(uid)
        busy = "echo ready; while :; do echo >file; done"
        starts.append(start_waiting(vmctl.in_new_project(), busy, "--memory", "512M", *flags))
        for victim in victims:
            os.kill(vmctl.find_process(victim, before), signal.SIGSTOP)
    assert vmctl.json("session", "stop", "stuck")["reason"] == "stop"
    wait_until(lambda: {*processes(uid)} - {*everyone} == {starts[0].pid}, 300)
    starts[0].send_signal(signal.SIGCONT)
    assert [vmctl.finish(start).returncode for start in starts[:2]] == [124, 124]
    vmctl.finish(starts[2])


def test_a_guest_that_dies_is_reported(vmctl):
    result = vmctl.run("start", "--", "sudo", "sh", "-c", "echo c >/proc/sysrq-trigger", status=125)
    assert "the VM has stopped" in result.stderr


def test_stop_rm_and_prune(built, new_user):
    user = new_user().borrow_images(built)
    precious = user.write("precious", "whole")
    before = user.leftovers()
    old = user.detach()
    assert "session stop" in user.run("session", "rm", old.id, status=1).stderr
    assert user.json("prune", "--all")["sessions"] == []
    stopped = user.json("session", "stop", old.id)
    assert (stopped["state"], stopped["reason"]) == ("ended", "stop")
    assert user.leftovers() == before
    assert "not running" in old.exec("true", status=125).stderr
    assert user.json("prune")["sessions"] == []

    record = user.data / "sessions" / old.id / "session.json"
    rewrite(record, ended="2001-01-01T00:00:00Z")
    assert user.json("prune", "--dry-run")["sessions"] == [old.id]
    assert "removed 1 old session" in user.run("start", "--", "true").stderr
    (newest,) = user.json("session", "ls")

    # Images stay for as long as a kept session needs them.
    assert "agent 'shell' is built on" in user.run("template", "rm", "base", status=1).stderr
    user.run("agent", "rm", "shell")
    user.run("template", "rm", "base")
    subprocess.run(["qemu-img", "check", "-q", newest["files"]["disk"]], check=True)
    user.run("session", "rm", newest["name"])
    assert list(user.data.glob("*/*/*")) == []
    assert precious.read_text() == "whole"


def test_a_session_is_stopped_before_the_disk_fills(built, new_user, namespaces):
    user = new_user().borrow_images(built)
    sessions = user.mkdir(user.data / "sessions")
    with user.small_disk(sessions, "600M"):
        fill = "sudo dd if=/dev/zero of=/fill bs=1M count=2000 oflag=direct"
        assert "nearly full" in user.run("start", "--", *fill.split(), status=125).stderr
        assert os.statvfs(sessions).f_bavail > 0
        assert user.json("session", "show", "last")["reason"] == "disk-full"


def test_a_detached_start_over_ssh_says_how_to_outlast_a_logout(vmctl):
    runtime = vmctl.mkdir(vmctl.top / "runtime")
    vmctl.mkdir(runtime / "systemd")
    (runtime / "systemd/private").touch()
    env = {"XDG_RUNTIME_DIR": str(runtime), "SSH_CONNECTION": "192.0.2.1 1 192.0.2.2 22"}
    detached = vmctl.run("start", "--detach", "--", "sleep", "infinity", env=env)
    assert "enable-linger" in detached.stderr
    # While it runs, the next start would have a notice of it.
    vmctl.run("session", "stop", detached.stdout.strip())
    (line,) = vmctl.run("start", "--", "true", env=env).stderr.splitlines()
    assert "the project is unchanged" in line
