"""Seeded random work with held paths, in the view and in a plain folder, which must agree."""

import contextlib
import os
import random
import shlex

from churn import snapshot
from harness import wait_until

MARK = "guests-own"
HELD = [".envrc", ".vscode/tasks.json", "sub/.envrc", ".claude/settings.json"]
FILES = [*HELD, "a", "sub/b"]
DATES = "export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'\n"


def held_files(tree):
    """What of a snapshot of churn.py's work the host would act on, by this test's own rules."""
    return {
        path: facts[:2]
        for path, facts in tree.items()
        if facts[1] is not None
        and (
            os.path.basename(path).lower() == ".envrc"
            or f"/{path}".endswith("/.vscode/tasks.json")
            or (facts[0].startswith("0o12") and facts[1] == "/nowhere")
            or (facts[0].startswith("0o12") and os.path.basename(path) == ".vscode")
        )
    }


def try_snapshot(top):
    """None if a file went meanwhile. The view hears of a close after the guest has gone on, so it
    may still be passing that file under a temporary name."""
    with contextlib.suppress(FileNotFoundError):
        return snapshot(top)


def check_file_work(user, seed, count):
    churn = f"python3 -B {user.checkout}/tests/support/churn.py"
    user.host(f"{churn} {seed + 100} 300 --no-links --held-names; cp -a . ../plain")
    start = snapshot(user.project)
    rounds = [f"{churn} {seed * 10 + n} {count // 4} --held-names" for n in range(4)]
    look = f"cd {user.checkout}/tests/support; python3 -B -c 'import churn, sys; "
    rounds[-1] += f"; ({look}print(sorted(churn.snapshot(sys.argv[1]).items()))' \"$OLDPWD\")"
    expected = user.host("cd ../plain; " + "\n".join(rounds)).split("\n")
    end = snapshot(user.top / "plain")
    assert held_files(end).items() - held_files(start).items()

    def host_has_nothing_held():
        tree = wait_until(lambda: try_snapshot(user.project))
        assert held_files(tree).items() <= held_files(start).items()

    turns = [each for script in rounds for each in (script, host_has_nothing_held)][:-1]
    for share in ("live", "review"):
        assert user.turns(*turns, settings=[f"share={share}"]).split("\n") == expected
        host_has_nothing_held()
        assert user.restore("apply")["conflicts"] == []
        assert snapshot(user.project) == end
        for verb, result in (("undo", start), ("redo", end), ("undo", start)):
            user.restore(verb)
            assert snapshot(user.project) == result, verb

    user.guest("\n".join(rounds), "unhold=*")
    assert snapshot(user.project) == end


def write(path, text):
    return f"mkdir -p $(dirname {path}); echo {text} >>{path}"


def make_branches(user):
    """Three branches of the user's, which differ in which held files they have, and in content."""
    steps = ["git init -qb main", *(write(path, "main") for path in FILES)]
    steps += ["git add -A; git commit -qm main; git checkout -qb one", write(".envrc", "one")]
    steps += ["git rm -qr .vscode; git commit -qam one; git checkout -qb two main"]
    steps += [write(".vscode/tasks.json", "two"), "chmod +x sub/.envrc; git commit -qam two"]
    user.host(DATES + "\n".join([*steps, "git checkout -q main"]))


def git_script(seed, count):
    chance = random.Random(seed)
    lines = []
    for n in range(count):
        branch, path = chance.choice(["main", "one", "two"]), chance.choice(FILES)
        command = chance.choice(
            [write(path, f"{MARK}-{n}")] * 4
            + [f"git add -A; git commit -qm {n}", f"git checkout -q {branch}"] * 2
            + ["git stash -qu", "git stash pop -q", "git reset -q --hard", f"git rm -qf {path}"]
            + [f"git rebase -q {branch} || git rebase --abort", f"git rebase -qX theirs {branch}"]
            + ["git mv sub moved || git mv moved sub", "git clean -qfd", "git rebase --abort"]
        )
        lines.append(f"sh -c {shlex.quote(command)} >/dev/null 2>&1 || echo {n} failed")
        lines.append("git status --porcelain; git rev-parse HEAD")
    lines += ["git rebase --abort 2>/dev/null || true", write(".envrc", MARK)]
    return DATES + "\n".join(lines)


def working_tree(top):
    return {path: facts for path, facts in snapshot(top).items() if path.split("/")[0] != ".git"}


def check_git_work(user, seed, count):
    make_branches(user)
    user.host("cp -a . ../plain")
    start = working_tree(user.project)
    state = "git status --porcelain; git for-each-ref; git stash list"
    script = git_script(seed, count)
    expected = user.host(f"cd ../plain; {script}")
    end = working_tree(user.top / "plain"), user.host(f"cd ../plain; {state}")

    assert user.guest(script).stdout.split("\n") == expected.split("\n")
    for path in (*HELD, "moved/.envrc"):
        assert not (user.project / path).exists() or MARK not in user.read(path)
    assert user.restore("apply")["conflicts"] == []
    assert (working_tree(user.project), user.host(state)) == end
    user.restore("undo")
    assert working_tree(user.project) == start

    user.guest(script, "unhold=*")
    assert (working_tree(user.project), user.host(state)) == end
