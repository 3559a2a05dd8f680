"""Times the whole of `vmctl session start -- true` beside what people would use instead."""

import shutil
import subprocess

import pytest

from timing import FLAGS, SIZE, in_turns, peer_vm, succeed, timed


@pytest.fixture
def new_starter(built, new_user):
    def make():
        user = new_user().borrow_images(built)
        user.write("README", "a small project\n")
        user.run("start", "--", "true")
        return user

    return make


def start(user):
    return timed(user.run, "session", "start", *FLAGS, "--", "true")


def test_against_a_cold_boot_and_a_full_restore(new_starter, table):
    user = new_starter()
    boot = timed(
        succeed, user, user.checkout / "build/tests/peer-vm", "boot", "shell", *SIZE, "true"
    )
    with peer_vm(user, "restore") as restore:
        runs = in_turns(3, boot, *[timed(restore, "true"), start(user), start(user)] * 2)
    ours, restores = sum(runs[2:4] + runs[5:], ()), runs[1] + runs[4]
    met = table.compare("a start, against a cold boot", ours, runs[0], faster=10)
    assert (
        table.compare("a start, against libvirt's restore at 4G", ours, restores, faster=5) and met
    )


def unpack_disk(user):
    raw, tree = user.top / "disk.raw", user.mkdir(user.top / "tree")
    subprocess.run(
        ["qemu-img", "convert", user.json("agent", "show", "shell")["disk"], raw], check=True
    )
    subprocess.run(["/sbin/debugfs", "-R", f"rdump / {tree}", raw], check=True, capture_output=True)
    raw.unlink()
    return tree


def test_warm_against_a_container(new_starter, root, table):
    user = new_starter()
    container = ["systemd-nspawn", "--register=no", "--keep-unit", "--private-network", "--quiet"]
    container += ["--directory", unpack_disk(user), "--bind", user.project, "true"]

    def refill():
        user.run("agent", "warm", "shell", *FLAGS)

    peer = timed(subprocess.run, container, check=True, stdin=subprocess.DEVNULL)
    try:
        _, theirs, ours = in_turns(15, refill, peer, start(user))
    finally:
        user.run("agent", "warm", "shell", "--count", "0")
    assert [session["warm"] for session in user.json("session", "ls")[:15]] == [True] * 15
    assert table.compare("a warm start, against systemd-nspawn", ours, theirs, at_most=3)


def test_with_1000_kept_sessions(new_starter, table):
    crowded, empty = new_starter(), new_starter()
    (first,) = crowded.data.glob("sessions/*")
    for number in range(999):
        shutil.copytree(first, first.with_name(f"{number:012x}"))
    subprocess.run(["chown", "-R", "%d:%d" % crowded.account, first.parent], check=True)
    ours, theirs = in_turns(9, start(crowded), start(empty))
    assert len(crowded.json("session", "ls")) == 1009
    assert table.compare(
        "a start with 1,000 kept sessions, against none", ours, theirs, at_most=1.2
    )


def test_with_8_idle_sessions(new_starter, table):
    user = new_starter()
    (before,) = in_turns(5, start(user))
    sessions = [user.detach(*FLAGS) for _ in range(8)]
    try:
        (ours,) = in_turns(9, start(user))
    finally:
        for session in sessions:
            user.run("session", "stop", session.id)
    (after,) = in_turns(5, start(user))
    assert table.compare(
        "a start with 8 idle sessions, against none", ours, before + after, at_most=1.2
    )


def test_with_a_project_layer_and_a_cache(new_starter, table):
    layered, plain = new_starter(), new_starter()
    layered.write(".vmctl.yaml", "cloud-init: 'runcmd: [touch /layered]'\ncache: [deps]\n")
    layered.run("project", "approve")
    layered.sh("yes | head -c 1G | split -b 256K - deps/", timeout=1800)
    ours, theirs = in_turns(9, start(layered), start(plain))
    assert layered.sh("ls deps | wc -l") == "4096\n"
    assert table.compare(
        "a start with a layer and a 1G cache, against neither", ours, theirs, at_most=1.3
    )
