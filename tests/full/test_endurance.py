"""Many faults, many sessions at once, and many in a row."""

import os
import pathlib
import subprocess

import faults
from harness import peak_memory, processes


def size_of(user):
    return user.json("df")["size"]


def test_200_random_kills(built, new_user, capsys):
    struck = faults.run_rounds(new_user().borrow_images(built), 204, seed=2)
    with capsys.disabled():
        print(f"\n{sum(struck.values())} kills: {sorted(struck.items())}")
    assert {step for step, _ in struck} == set(faults.STEPS)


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
    assert last[0] <= fds + 1 and last[1] < memory + (2 << 20) and last[2] < shared + (256 << 20)
    user.run("session", "stop", witness.id)
    user.run("prune", "--all")
    assert (user.leftovers(), size_of(user)) == (before, size)


def shared_memory():
    """A guest's memory that outlived it would show here."""
    return int(pathlib.Path("/proc/meminfo").read_text().split("Shmem:")[1].split()[0]) * 1024
