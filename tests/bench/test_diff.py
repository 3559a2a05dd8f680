"""Times both disk engines beside `virt-diff --checksum`, on the same two disks."""

import contextlib
import statistics
import subprocess
import time

from disks import diff, run_virt_diff

WRITE = "mkdir ~/new; cd ~/new; head -c 30M /dev/urandom | split -b 100K; sudo touch /etc/new"


def seconds(action):
    began = time.monotonic()
    action()
    return time.monotonic() - began


def test_engines_against_virt_diff(vmctl, capsys):
    vmctl.sh(WRITE)
    # Also builds the appliance, which both of the slow ones use.
    assert diff(vmctl, "last", "--engine", "guestfs")["disk"] == diff(vmctl, "last")["disk"]
    (appliance,) = vmctl.data.glob("layers/*/appliance/built")
    quick = statistics.median(seconds(lambda: diff(vmctl, "last")) for _ in range(5))
    thorough = seconds(lambda: diff(vmctl, "last", "--engine", "guestfs"))
    # It starts a program for each file, which can take an hour under emulation.
    patience = 2 * max(50 * quick, 2 * thorough)
    peer = patience
    with contextlib.suppress(subprocess.TimeoutExpired):
        peer = seconds(lambda: run_virt_diff(vmctl, "last", appliance, patience))
    with capsys.disabled():
        print(f"\nvirt-diff {peer:7.2f} s{', and stopped unfinished' if peer == patience else ''}")
        print(f"ext4      {quick:7.2f} s, {peer / quick:.0f}x (target: at least 50x)")
        print(f"guestfs   {thorough:7.2f} s, {peer / thorough:.1f}x (target: at least 2x)")
    assert peer / quick >= 50 and peer / thorough >= 2
