"""A hostile guest costs the host, and the session beside it, nothing."""

import os
import pathlib
import subprocess

import pytest

from harness import Session, peak_memory, processes, status_of, wait_until
from internet import API, isolated

GARBAGE = """
import ctypes, glob, os, random
for link in glob.glob("/proc/[0-9]*/fd/*"):
    if os.path.realpath(link).startswith("/dev/vport"):
        _, _, pid, _, fd = link.split("/")
        port = ctypes.CDLL(None).syscall(438, os.pidfd_open(int(pid)), int(fd), 0)
while True:
    try: os.write(port, random.Random(1).randbytes(4096))
    except BlockingIOError: pass
"""

DNS_FLOOD = """
import socket
sock = socket.socket(type=socket.SOCK_DGRAM)
for n in range(20000):
    name = b"\\x06%06d\\x06%06d\\x04test\\0" % (n, n)
    sock.sendto(b"\\0\\1\\1\\0\\0\\1" + bytes(6) + name + b"\\0\\1\\0\\1", ("198.19.255.53", 53))
"""

# The flags, the script that root runs, vmctl's status, the limit that is logged, and its words.
ATTACKS = {
    "fork bomb": ("--timeout 5s", "f() { f | f & }; f; sleep 999", None, None, ""),
    "memory hog": (
        "",
        "sysctl vm.overcommit_memory=1; dd if=/dev/zero bs=1G",
        137,
        "memory",
        "ran out of its 512",
    ),
    "disk": ("--disk 64M", "dd if=/dev/zero of=/fill bs=1M oflag=direct", 125, "disk", "--disk"),
    "project": ("--project-quota 8M", "dd if=/dev/zero of=fill bs=1M", 1, "project-quota", "quota"),
    "output": ("--timeout 5s", "yes", 124, "timeout", "time limit"),
    "lookups": ("", f"python3 -c '{DNS_FLOOD}'", 0, None, "denied"),
    "garbage": ("", f"python3 -c '{GARBAGE}'", 125, None, "the VM has stopped"),
}


@pytest.mark.parametrize("attack", ATTACKS)
def test_an_attack_leaves_the_next_session_answering(vmctl, session, attack):
    flags, script, status, limit, words = ATTACKS[attack]
    before = processes(vmctl.account.uid)
    flags = ["--memory", "512M", "--cpus", "1", *flags.split()]
    command = ["sudo", "bash", "-c", f"touch begun; {script}"]
    with open(vmctl.top / "said", "w+") as said:
        start = vmctl.spawn("start", *flags, "--", *command, stdout=subprocess.DEVNULL, stderr=said)
        supervisor = wait_until(lambda: vmctl.find_process("vmctl-superviso", before))
        wait_until((vmctl.project / "begun").exists)
        peak = peak_memory(supervisor)
        while True:
            assert session.sh("echo here") == "here\n"
            peak = max(peak, peak_memory(supervisor))
            if start.poll() is not None:
                break
        said.seek(0)
        assert words in said.read()
    # A fork bomb may end by the clock, or by taking its own guest down.
    assert start.returncode == status or status is None
    assert 0 < peak < 64 << 20
    assert processes(vmctl.account.uid) == before

    ended = Session(vmctl, "last")
    assert limit is None or limit in [entry["limit"] for entry in ended.log("--type", "limit")]
    files = ended.show()["files"]
    assert os.path.getsize(files["disk"]) <= 64 << 20
    assert os.path.getsize(files["log"]) < 8 << 20
    assert sum(path.stat().st_size for path in vmctl.project.iterdir()) <= 8 << 20


def test_every_process_is_filtered_and_has_no_capability_to_spare(session):
    found = processes(session.user.account.uid)
    helpers = {pid: name for pid, name in found.items() if name not in ("bwrap", "vmctl-superviso")}
    assert len(helpers) >= 6
    for pid, name in helpers.items():
        status = status_of(pid)
        assert (name, status["Seccomp"], status["NoNewPrivs"]) == (name, "2", "1")
        # The view may pass over the modes of the user's own files, and virtiofsd mounts it.
        assert name == "virtiofsd" or int(status["CapEff"], 16) == 2 * (name == "vmctl-view")
    qemu = pathlib.Path(f"/proc/{session.user.find_process('qemu-system-x86')}")
    assert b"-sandbox\0on," in (qemu / "cmdline").read_bytes()
    assert (qemu / "oom_score_adj").read_text() == "1000\n"


def test_a_start_that_the_host_has_no_memory_for_is_refused(vmctl, namespaces):
    crowded = vmctl.write("../meminfo", "MemAvailable: 1000000 kB\nSwapFree: 48576 kB\n")
    subprocess.run(["mount", "--bind", crowded, "/proc/meminfo"], check=True)
    try:
        said = vmctl.run("start", "--memory", "2G", "--", "true", status=125).stderr
    finally:
        subprocess.run(["umount", "/proc/meminfo"], check=True)
    assert "the host has 1" in said and "--memory" in said


def test_a_session_is_stopped_before_the_projects_disk_fills(vmctl, namespaces):
    with vmctl.small_disk(vmctl.project, "200M"):
        said = vmctl.run("start", "--", *"dd if=/dev/zero of=fill bs=1M".split(), status=125).stderr
        assert "project's disk is nearly full" in said
        assert os.statvfs(vmctl.project).f_bavail > 0


def test_the_strict_profile(vmctl, new_user, namespaces):
    with isolated(new_user().project) as internet:
        vmctl.without_proxy().env.update(SSL_CERT_FILE=str(internet.ca), KEY="made-up-key")
        flags = f"--profile strict --secret KEY@api.test --allow {API}:443 --net-quota 1M"
        session = vmctl.detach(*flags.split())
        tries = """
            try() { sh -c "$1" >/dev/null 2>&1 && echo yes || echo no; }
            try 'sudo true'
            for folder in /run/lock /tmp /var/tmp ~ .; do try "touch $folder/new"; done
            findmnt -no FSTYPE /tmp; findmnt -no OPTIONS / | cut -d, -f1
            curl='curl -fsS --max-time 60'
            try "$curl -H 'X-Key: $KEY' -b their=cookie https://api.test/own"
            try "$curl -H 'X-Key: $KEY' -H 'Authorization: theirs' https://api.test/both"
            try "$curl -d key=theirs https://api.test/none"
            try "$curl http://api.test/plain"
            try "head -c 2000000 /dev/zero | $curl -H 'X-Key: $KEY' -T - https://api.test/big"
            try "$curl -H 'X-Key: $KEY' https://api.test/after"
        """
        assert (
            session.sh(tries).split()
            == "no yes yes yes yes yes tmpfs ro yes no no no no no".split()
        )
        whole = [call for call in internet.calls if call.path != "/big"]
        assert [(call.path, call.headers["Cookie"]) for call in whole] == [("/own", None)]
    assert not (vmctl.project / "new").exists()
    assert "--net-quota" in str(vmctl.json("session", "stop", session.id)["warnings"])
    passed = [
        entry["bytes_sent"] + entry["bytes_received"] for entry in session.log("--type", "net")
    ]
    assert sum(passed) == 1 << 20
