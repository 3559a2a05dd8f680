"""Kills a random process of vmctl's at a random moment, and sees that nothing is lost."""

import collections
import contextlib
import os
import random
import signal
import subprocess
import time

from harness import processes, wait_until

SMALL = "--memory", "512M", "--cpus", "1"
WRECK = "rm -rf a; for f in b/*; do echo x >$f; mv $f $f.moved; done; cp -r b c"
STEPS = "build", "start", "run", "stop", "undo", "prune"


def tree(top):
    return {
        path.relative_to(top): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in top.rglob("*")
    }


def populate(user, rand):
    for number in range(40):
        user.write(f"{'ab'[number % 2]}/{number}", rand.randbytes(rand.randrange(20_000)))
    return tree(user.project)


def undo_all(user, known=()):
    for session in user.json("session", "ls"):
        assert session["state"] in ("ended", "crashed")
        if session["id"] not in known:
            user.json("session", "diff", session["id"], "--only", "project")
            user.run("session", "undo", session["id"], "--yes")


def begin(step, user, rand):
    """Gives the commands that are under way, and the seconds within which to strike."""
    wreck = ["start", *SMALL, "--", "sh", "-c"]
    if step == "build":
        return [user.spawn("agent", "build", "shell", "--refresh")], 3
    if step == "start":
        return [user.spawn(*wreck, WRECK)], 2.5
    if step in ("run", "stop"):
        start = user.spawn(*wreck, f"echo; {WRECK}" if step == "run" else f"{WRECK}; echo; sleep 9")
        start.stdout.readline()
        return [start, user.spawn("session", "stop", "last")] if step == "stop" else [start], 0.7
    user.run(*wreck, WRECK)
    if step == "undo":
        return [user.spawn("session", "undo", "last", "--yes")], 0.08
    user.run("session", "undo", "last", "--yes")
    return [user.spawn("prune", "--all")], 0.03


def run_rounds(user, count, seed):
    """Each round's start is also the proof that the last one left nothing in the way."""
    rand, uid = random.Random(seed), user.account.uid
    original, bystanders, struck = populate(user, rand), processes(uid), collections.Counter()
    for number in range(count):
        step = STEPS[number % len(STEPS)]
        known = {session["id"] for session in user.json("session", "ls")}
        commands, seconds = begin(step, user, rand)
        time.sleep(rand.uniform(0, seconds))
        ours = sorted(item for item in processes(uid).items() if item[0] not in bystanders)
        pid, name = rand.choice(ours) if ours else (None, None)
        with contextlib.suppress(ProcessLookupError):
            if pid:
                os.kill(pid, signal.SIGKILL)
                struck[step, name] += 1
        if step == "build":
            # A process that was about to end anyway leaves the build going, for minutes.
            with contextlib.suppress(subprocess.TimeoutExpired):
                commands[0].wait(8)
            commands[0].terminate()
        for command in commands:
            result = user.finish(command, timeout=300)
            assert result.returncode in (0, 1, 125, 143, -signal.SIGKILL), (number, name, result)
        wait_until(lambda: processes(uid) == bystanders)
        undo_all(user, known)
        assert tree(user.project) == original, (number, step, name)
    assert user.sh("echo works", *SMALL) == "works\n"
    user.run("prune", "--all")
    assert user.leftovers() == set(bystanders.items())
    assert [item for item in user.json("df")["items"] if item["kind"] == "leftover"] == []
    user.run("check")
    return struck
