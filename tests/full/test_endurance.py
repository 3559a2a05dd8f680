"""Many faults, many sessions at once, and many in a row."""

import contextlib
import os
import pathlib
import signal
import subprocess

import faults
from harness import peak_memory, processes, wait_until


def size_of(user):
    return user.json("df")["size"]


def test_200_random_kills(built, new_user, capsys):
    struck = faults.run_rounds(new_user().borrow_images(built), 204, seed=2)
    with capsys.disabled():
        print(f"\n{sum(struck.values())} kills: {sorted(struck.items())}")
    assert {step for step, _ in struck} == set(faults.STEPS)


def test_a_session_that_lost_everything_at_once_is_still_examined(vmctl):
    """As after a power cut: every process is gone, and the disk is in mid-write."""
    before = processes(vmctl.account.uid)
    session = vmctl.detach(*faults.SMALL)
    session.sh("echo new >file; echo planted | sudo tee /etc/cron.d/job; sync")
    for pid in processes(vmctl.account.uid).keys() - before.keys():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: session.show()["state"] == "crashed")
    page = vmctl.run("session", "report", session.id, "-o", "-", timeout=1800).stdout
    assert "/etc/cron.d/job" in page and "may be missing" in page
    vmctl.run("session", "undo", session.id)
    assert not (vmctl.project / "file").exists()


def test_16_at_once_beside_prune_and_200_in_a_row(built, new_user):
    user = new_user().borrow_images(built)
    before, size = user.leftovers(), size_of(user)
    script = "echo; read line; echo $line; hostname"
    starts = [
        user.spawn(
            "start",
            *faults.SMALL,
            "--share",
            "none",
            "--name",
            f"s{n}",
            "--",
            "sh",
            "-c",
            script,
            stdin=subprocess.PIPE,
        )
        for n in range(16)
    ]
    while len(user.running()) < 16:
        assert all(start.poll() is None for start in starts)
        user.run("prune", "--all")
    for number, start in enumerate(starts):
        assert user.finish(start, b"hi\n").stdout == f"\nhi\ns{number}\n"
        user.run("prune", "--all")

    # What lasts through all of them is one session, which serves a command in each round.
    bystanders = processes(user.account.uid)
    witness = user.detach(*faults.SMALL)
    supervisor = user.find_process("vmctl-superviso", bystanders)
    marks = []
    for number in range(200):
        assert user.sh(f"echo {number}", *faults.SMALL) == f"{number}\n"
        witness.exec("true")
        marks.append(
            (len(os.listdir(f"/proc/{supervisor}/fd")), peak_memory(supervisor), shared_memory())
        )
    (fds, memory, shared), last = marks[10], marks[-1]
    assert last[0] <= fds + 1 and last[1] < memory + (2 << 20)
    # The least, since other programs on the host have some too.
    assert min(mark[2] for mark in marks[100:]) < shared + (256 << 20)
    user.run("session", "stop", witness.id)
    user.run("prune", "--all")
    assert (user.leftovers(), size_of(user)) == (before, size)


def shared_memory():
    """A guest's memory that outlived it would show here."""
    return int(pathlib.Path("/proc/meminfo").read_text().split("Shmem:")[1].split()[0]) * 1024
