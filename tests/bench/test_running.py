"""What a running session costs: a further command, memory, and wake-ups."""

import collections
import pathlib
import re
import time

from harness import processes
from timing import FLAGS, in_turns, succeed, timed

IDLE_SECONDS = 30

# Free space is looked at every 5 s, and drift, which asks libvirt and the gateway, every 60 s.
PERIODIC = {"vmctl-superviso": IDLE_SECONDS // 5 + 1, "vmctl-gateway": 1}

SSHD = """
sudo apt-get -q update; sudo apt-get -q install -y --no-install-recommends openssh-server
mkdir -p ~/.ssh; cp id.pub ~/.ssh/authorized_keys; sudo systemctl start ssh
"""


def test_exec_against_ssh(vmctl, table):
    key = vmctl.project / "id"
    succeed(vmctl, "ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", key)
    session = vmctl.detach(*FLAGS, "--allow", "@apt", "--publish", "0:22")
    session.sh(SSHD, timeout=1800)
    ssh = ["ssh", "-F", "none", "-i", key, "-p", str(session.show()["ports"][0]["host"])]
    ssh += ["-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null"]
    ours, theirs = in_turns(
        15, timed(session.exec, "true"), timed(succeed, vmctl, *ssh, "agent@127.0.0.1", "true")
    )
    assert table.compare("session exec, against ssh", ours, theirs, faster=5)


def mebibytes(pids):
    """Their share of all that they map, with the guest's memory whether it is mapped or not."""
    kibibytes, files = 0, {}
    for proc in (pathlib.Path(f"/proc/{pid}") for pid in pids):
        sizes = dict(re.findall(r"(\w+):\s+(\d+) kB", (proc / "smaps_rollup").read_text()))
        kibibytes += int(sizes["Pss"]) - int(sizes["Pss_Shmem"])
        for fd in (proc / "fd").iterdir():
            if "memfd:" in str(fd.readlink()):
                files[fd.stat().st_ino] = fd.stat().st_blocks // 2
    return (kibibytes + sum(files.values())) / 1024


def wake_ups(ours):
    counts = collections.Counter()
    for pid, name in ours.items():
        for status in pathlib.Path(f"/proc/{pid}/task").glob("*/status"):
            counts[name] += int(
                re.search(r"\nvoluntary_ctxt_switches:\s+(\d+)", status.read_text())[1]
            )
    return counts


def test_an_idle_session(vmctl, root, table):
    before = processes(vmctl.account.uid)
    session = vmctl.detach(*FLAGS)
    ours = dict(processes(vmctl.account.uid).items() - before.items())
    time.sleep(20)
    counts = wake_ups(ours)
    time.sleep(IDLE_SECONDS)
    counts = wake_ups(ours) - counts
    del counts["qemu-system-x86"]
    idle = mebibytes(ours)

    session.exec("python3", "-c", "b'x' * (2 << 30)")
    used = mebibytes(ours)
    time.sleep(60)
    met = [
        table.limit("host memory of an idle session", idle, "MiB", 700),
        table.limit(
            f"the same, a minute after it has used 2G ({used:.0f} MiB)", mebibytes(ours), "MiB", 700
        ),
        table.limit(
            f"wake-ups in {IDLE_SECONDS} s, but for QEMU's: {dict(counts)}",
            counts.total(),
            "in all",
            sum(PERIODIC.values()),
        ),
    ]
    assert all(met) and counts.keys() <= PERIODIC.keys()
