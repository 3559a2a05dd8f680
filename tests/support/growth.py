"""Compares a grown guest with one that booted at that size."""

import re
import subprocess

import pytest

REPORT = """
echo cpus = $(nproc)
awk '/MemTotal/ { print "memory = " $2 }' /proc/meminfo
sudo sysctl -a 2>/dev/null
awk -F '  +' '{ print "limit " $1 " = " $2 " " $3 }' /proc/self/limits
sudo awk -F '  +' '{ print "sudo " $1 " = " $2 " " $3 }' /proc/self/limits
sudo systemd-run -qP sh -c 'echo service = $(ulimit -p) $(cat /sys/fs/cgroup/*/run-*ice/pids.max)'
echo running = $(cat /sys/fs/cgroup/*/systemd-logind.service/pids.max)
echo huge = $(cat /sys/kernel/mm/transparent_hugepage/enabled)
df --output=target,size,itotal /dev /dev/shm /run | awk '{ print $1 " = " $2 " " $3 }'
"""

# Counters and identities, which are no limits, and one hash table, whose size is only a speed.
NOT_LIMITS = re.compile(
    r"random|hostname|ns_last_pid|-(state|nr)$|pty\.nr|quota|fastopen_key|rss_key|hash_entries"
    r"|perf_event_max_sample_rate|tainted"
)


def parse(report):
    pairs = (line.split(" = ", 1) for line in report.splitlines() if " = " in line)
    return {
        name: [int(word) if word.isdigit() else word for word in value.split()]
        for name, value in pairs
        if not NOT_LIMITS.search(name)
    }


def assert_like_a_cold_boot(user, memory, cpus):
    script = "systemctl is-system-running --wait; sudo modprobe virtiofs\n" + REPORT
    tool = user.checkout / "build/tests/peer-vm"
    boot = [tool, "boot", "shell", memory, str(cpus), "sh", "-c", script]
    cold = user.popen(boot)
    grown = parse(user.sh(REPORT, "--memory", memory, "--cpus", str(cpus)))
    try:
        booted = parse(user.finish(cold, timeout=240).stdout)
    except subprocess.TimeoutExpired:
        # A kernel that boots on several emulated CPUs can lose its timer. vmctl boots on one.
        booted = parse(user.finish(user.popen(boot)).stdout)

    assert grown["cpus"] == [cpus]
    assert {"kernel.threads-max", "service", "/run", "sudo Max processes"} <= booted.keys()
    different = {
        name: (grown.get(name), value)
        for name, value in booted.items()
        if grown.get(name) != pytest.approx(value, rel=0.1)
    }
    assert not different, "\n".join(map(str, different.items()))
