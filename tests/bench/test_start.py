"""Times a start from the snapshot beside a cold boot of the same agent, in one run."""

import statistics
import time

ROUNDS = 3
STARTS_PER_ROUND = 4


def seconds(user, *argv):
    began = time.monotonic()
    result = user.finish(user.popen(argv))
    assert result.returncode == 0, result.stderr
    return time.monotonic() - began


def test_start_against_cold_boot(vmctl, capsys):
    plan = vmctl.json("start", "--dry-run")
    size = (plan["memory"]["text"], plan["cpus"]["text"])
    tool = vmctl.checkout / "build/tests/cold-boot"
    cold, restored = [], []
    for _ in range(ROUNDS):
        cold.append(seconds(vmctl, tool, "shell", *size, "true"))
        for _ in range(STARTS_PER_ROUND):
            restored.append(seconds(vmctl, vmctl.program, "session", "start", "--", "true"))

    with capsys.disabled():
        print("\n%s, %s CPUs, %s" % (*size, vmctl.json("session", "show", "last")["accelerator"]))
        for name, times in (("cold boot", cold), ("session start", restored)):
            print(
                f"{name:14} median {statistics.median(times):6.2f} s"
                f" ({min(times):.2f} to {max(times):.2f}, {len(times)} runs)"
            )
        ratio = statistics.median(cold) / statistics.median(restored)
        print(f"ratio          {ratio:.1f}x (target: at least 5x)")
    assert ratio >= 5
