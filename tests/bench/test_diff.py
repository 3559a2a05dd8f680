"""Times both disk engines beside `virt-diff --checksum`, on the same two disks."""

import contextlib
import statistics
import subprocess

from disks import diff, run_virt_diff
from timing import in_turns, timed

WRITE = "mkdir ~/new; cd ~/new; head -c 30M /dev/urandom | split -b 100K; sudo touch /etc/new"


def test_engines_against_virt_diff(vmctl, table):
    vmctl.sh(WRITE)
    # Also builds the appliance, which both of the slow ones use.
    assert diff(vmctl, "last", "--engine", "guestfs")["disk"] == diff(vmctl, "last")["disk"]
    (appliance,) = vmctl.data.glob("layers/*/appliance/built")
    (quick,) = in_turns(5, timed(diff, vmctl, "last"))
    (thorough,) = in_turns(1, timed(diff, vmctl, "last", "--engine", "guestfs"))
    # It starts a program for each file, which can take an hour under emulation.
    patience = 1.5 * max(50 * statistics.median(quick), 2 * thorough[0])
    peer, name = patience, "virt-diff, stopped unfinished"
    with contextlib.suppress(subprocess.TimeoutExpired):
        peer, name = timed(run_virt_diff, vmctl, "last", appliance, patience)(), "virt-diff"
    met = table.compare(f"the ext4 engine, against {name}", quick, [peer], faster=50)
    assert table.compare(f"the guestfs engine, against {name}", thorough, [peer], faster=2) and met
