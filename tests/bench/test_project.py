"""Times a live start, a diff and an undo in a large project beside the same in an empty one."""

import os

from direct import GIT_ENV
from timing import in_turns, timed

ROUNDS = 9
TARGET = 1.1
WORK = "mkdir new; cd new; seq 100 | split -l 1"
MANY_REFS = """
seq 50000 | sed "s,.*,create refs/heads/b& $(git rev-parse HEAD)," |
    git -c core.logAllRefUpdates=false update-ref --stdin
"""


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


def test_many_refs_cost_a_start_no_more_than_few(vmctl, table):
    users = {name: vmctl.in_new_project() for name in ("one", "50,000 loose", "50,000 packed")}
    for name, user in users.items():
        user.env.update(GIT_ENV)
        user.host("git init -qb main; echo 1 >a; git add a; git commit -qm one")
        if name != "one":
            user.host(MANY_REFS)
    users["50,000 packed"].host("git pack-refs --all")
    os.sync()
    starts = [timed(user.run, "start", "--", "true") for user in users.values()]
    times = dict(zip(users, in_turns(ROUNDS, *starts)))
    for user in users.values():
        user.host("rm -rf .git")

    met = [
        table.compare(
            f"start in a repository with {name} refs, against one",
            values,
            times["one"],
            at_most=TARGET,
        )
        for name, values in times.items()
        if name != "one"
    ]
    assert all(met)
