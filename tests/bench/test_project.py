"""Times a live start, a diff and an undo in a large project beside the same in an empty one."""

import os

from timing import timed

ROUNDS = 9
TARGET = 1.1
WORK = "mkdir new; cd new; seq 100 | split -l 1"


def seconds(user, *args):
    return timed(user.run, *args)()


def test_a_large_project_costs_no_more_than_an_empty_one(vmctl, table):
    users = {name: vmctl.in_new_project() for name in ("empty", "200,000 files", "20 GB")}
    users["200,000 files"].host(
        "seq 2000 | xargs mkdir; for d in *; do (cd $d; seq 100 | xargs touch); done"
    )
    users["20 GB"].host("for i in $(seq 20); do fallocate -l 1G $i; done")
    os.sync()
    times = {(job, name): [] for job in ("start", "diff", "undo") for name in users}
    sizes = {}
    for _ in range(ROUNDS):
        for name, user in users.items():
            times["start", name].append(seconds(user, "start", "--", "true"))
    for user in users.values():
        user.sh(WORK)
    for _ in range(ROUNDS):
        for name, user in users.items():
            times["diff", name].append(seconds(user, "session", "diff", "last", "--only=project"))
            times["undo", name].append(seconds(user, "session", "undo", "last"))
            user.run("session", "redo", "last")
    for name, user in users.items():
        journal = user.data / "sessions" / user.json("session", "show", "last")["id"] / "journal"
        sizes[name] = sum(path.stat().st_size for path in journal.iterdir() if path.is_file())
        user.host("rm -r ./*")

    assert len(set(sizes.values())) == 1
    met = [
        table.compare(
            f"{job} in a project of {name}, against an empty one",
            values,
            times[job, "empty"],
            at_most=TARGET if job == "start" else 1.5,
        )
        for (job, name), values in times.items()
        if name != "empty"
    ]
    assert all(met)
