"""What the benchmarks share: runs in turns, and one table of results."""

import contextlib
import re
import statistics
import subprocess
import time

from harness import CHECKOUT

SIZE = "4G", "2"
FLAGS = "--memory", SIZE[0], "--cpus", SIZE[1]
SPEED = (CHECKOUT / "docs/speed.md").read_text()
# The manual names each target that is known to be missed, as the benchmark prints it.
LISTED_AS_MISSED = re.findall(r"^- (.+)$", SPEED.partition("## Missed targets")[2], re.M)


def timed(action, *args, **options):
    """A function that does that, and gives the seconds that it took."""

    def measure():
        began = time.monotonic()
        action(*args, **options)
        return time.monotonic() - began

    return measure


def in_turns(rounds, *measures):
    """For each of the functions, the list of what it gave."""
    return list(zip(*([measure() for measure in measures] for _ in range(rounds))))


def succeed(user, *argv):
    result = user.finish(user.popen(argv))
    assert result.returncode == 0, result.stderr


def spread(values, unit):
    low, middle, high = (f"{pick(values):.3g}" for pick in (min, statistics.median, max))
    return f"{middle} {unit}" + (f" ({low} to {high}, {len(values)} runs)" if values[1:] else "")


class Table:
    """Each method adds a row, and gives whether its target is met or is listed as missed."""

    def __init__(self):
        self.rows = []

    def add(self, name, ours, theirs, outcome, met):
        self.rows.append(f"{name}\n    vmctl {ours}; peer {theirs}\n    {outcome}")
        self.rows[-1] += "" if met else ": MISSED"
        return met or name in LISTED_AS_MISSED

    def compare(self, name, ours, theirs, unit="s", faster=None, at_most=None):
        ratio = statistics.median(ours) / statistics.median(theirs)
        if faster:
            outcome, met = f"{1 / ratio:.1f}x faster, for at least {faster}x", 1 / ratio >= faster
        else:
            outcome, met = f"{ratio:.2f}x its time, for at most {at_most:.3g}x", ratio <= at_most
        return self.add(name, spread(ours, unit), spread(theirs, unit), outcome, met)

    def limit(self, name, value, unit, at_most):
        return self.add(
            name, f"{value:.4g} {unit}", "none", f"for at most {at_most}", value <= at_most
        )


@contextlib.contextmanager
def peer_vm(user, mode, *argv):
    """Gives a function that runs a line in the peer, and returns what that printed."""
    tool = user.checkout / "build/tests/peer-vm"
    process = user.popen([tool, mode, "shell", *SIZE, *argv], stdin=subprocess.PIPE, stderr=None)

    def read():
        said = ""
        while (line := process.stdout.readline().decode()) != "ready\n":
            assert line, said
            said += line
        return said

    def run(line):
        process.stdin.write(line.encode() + b"\n")
        process.stdin.flush()
        return read()

    try:
        read()
        yield run
    finally:
        user.finish(process)
