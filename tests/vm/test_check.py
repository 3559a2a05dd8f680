"""Damage and drift are found, and what is damaged is never booted."""

import json
import os
import pathlib
import shutil
import signal
import subprocess

from harness import processes, wait_until


def findings(user, *args, status=0):
    return json.loads(user.run("check", "--json", *args, status=status).stdout)


def failures(user, *args):
    return [each for each in findings(user, *args, status=1) if each["status"] == "failed"]


def flip_a_byte(user, path):
    """In a copy, since the file is a link to the shared image's. Its time is put back."""
    copy = user.own(pathlib.Path(shutil.copy2(path, f"{path}.new")))
    copy.chmod(0o600)
    with open(copy, "r+b") as file:
        file.seek(-1, os.SEEK_END)
        last = file.read(1)[0]
        file.seek(-1, os.SEEK_END)
        file.write(bytes([last ^ 1]))
    shutil.copystat(path, copy)
    copy.rename(path)


def first_notice(user):
    """Of a start, which is interrupted before it has rebuilt anything."""
    start = user.spawn("start", "--", "true")
    notice = next(line for line in start.stderr if b"emulation" not in line)
    start.send_signal(signal.SIGINT)
    user.finish(start)
    return notice.decode()


def test_a_running_session_is_held_to_its_baseline(built, new_user, namespaces):
    user = new_user().borrow_images(built)
    before = processes(user.account.uid)
    session = user.detach("--memory", "512M", command="python3 -m http.server 8123".split())
    try:
        wait_until(lambda: session.sh("curl -so /dev/null localhost:8123 && echo up || true"))
        user.run("session", "allow", session.id, "example.com")
        session.sh("echo change >file")
        found = {each["check"]: each for each in findings(user)}
        assert [found[kind]["status"] for kind in ("template", "snapshot", "session")] == ["ok"] * 3
        reported = found["guest"]["reported"]
        assert [line.split(" (")[0] for line in reported] == ["process python3", "port 8123/tcp"]

        # Guest root can eject a device.
        session.sh(
            """device=$(basename $(realpath /sys/block/vdb/device/..))
            slot=$(dirname $(grep -l ${device%.0} /sys/bus/pci/slots/*/address))
            echo 0 | sudo tee $slot/power"""
        )
        jail = user.find_process("vmctl-gateway", before)
        mount = "import ctypes; libc = ctypes.CDLL(None); import os, sys\n"
        mount += f"libc.setns(os.open('/proc/{jail}/ns/mnt', 0), 0)\n"
        mount += "sys.exit(libc.mount(b'x', b'/usr/share', b'tmpfs', 0, None))"
        subprocess.run(["python3", "-c", mount], check=True)
        [drift] = failures(user, "shell")
        assert "the VM's devices" in drift["detail"]
        assert "the mounts of the gateway" in drift["detail"]
        assert len(session.log("--type", "drift")) == 2
    finally:
        assert "changed while" in str(user.json("session", "stop", session.id)["warnings"])

    assert findings(user)[-1]["detail"].endswith("as it was sealed")
    flip_a_byte(user, user.data / "sessions" / session.id / "journal/entries")
    assert [each["check"] for each in failures(user)] == ["seal"]


def test_damaged_images_are_found_and_never_booted(built, new_user):
    user = new_user().borrow_images(built)
    user.run("agent", "build", "shell")
    snapshot = pathlib.Path(user.json("agent", "show", "shell")["snapshot"]["disk"])
    flip_a_byte(user, next(snapshot.parent.glob("memory*")))
    assert "the snapshot of agent 'shell' is damaged" in first_notice(user)
    assert user.json("session", "ls") == []

    # As when a disk rots: nothing about the file shows it, until it is read.
    template = pathlib.Path(user.json("template", "show", "base")["disk"])
    flip_a_byte(user, template.with_name("initrd"))
    assert sorted(each["check"] for each in failures(user)) == ["snapshot", "template"]
    assert "template 'base' is damaged" in first_notice(user)


def test_a_wait_for_a_lock_names_its_holder(built, new_user):
    user = new_user().borrow_images(built)
    builds = [user.spawn("agent", "build", "shell", "--refresh")]
    next(line for line in builds[0].stderr if b"Provisioning" in line)
    builds.append(user.spawn("agent", "build", "shell", "--refresh"))
    waiting = next(line for line in builds[1].stderr if b"Waiting" in line).decode()
    for build in reversed(builds):
        build.send_signal(signal.SIGINT)
        user.finish(build)
    assert f"vmctl (process {builds[0].pid}), which is preparing agent 'shell'" in waiting


def test_show_says_what_is_inside(built):
    agent, template = built.json("agent", "show", "shell"), built.json("template", "show", "base")
    assert agent["installed"] == template["installed"]
    assert "ripgrep" in [package["name"] for package in agent["installed"]]
    own, below = agent["layers"]
    assert [below] == template["layers"] and "ripgrep" in below["recipe"]
    assert own["digests"]["disk.qcow2"] == built.host(f"sha256sum {agent['disk']}").split()[0]
    assert own["digests"]["disk.qcow2"] in built.run("agent", "show", "shell").stdout
