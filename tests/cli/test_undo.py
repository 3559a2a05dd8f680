"""The journal, diff, undo, redo and review, on the mounted view with no VM."""

import json
import os
import signal
import subprocess
import time

import pytest
from churn import snapshot
from direct import Direct, refused
from harness import processes, wait_until

REPOSITORY = "git init -qb main; echo 1 >a; echo 1 >b; git add .; git commit -qm one"


@pytest.fixture
def user(fresh):
    return Direct(fresh)


def paths(result, key):
    return [each["path"] for each in result[key]]


def like_git(tree):
    """What a patch can carry: files and links, and whether they are executable."""
    return {p: (m[:-3], int(m, 8) & 0o100, c) for p, (m, c, _) in tree.items() if c is not None}


@pytest.mark.parametrize("seed", range(2))
def test_random_work_is_as_on_a_plain_folder_and_reversible(user, seed):
    churn = f"python3 -B {user.checkout}/tests/support/churn.py"
    user.host(f"{churn} {seed + 100} 500 --no-links; cp -a . ../plain; cp -a . ../patched")
    start = snapshot(user.project, times=True)
    work = f"{churn} {seed} 2000"
    expected = user.host(f"cd ../plain; {work}")
    end = snapshot(user.top / "plain")
    assert len(start) > 10 and end != snapshot(user.project)

    assert user.guest(work, "share=review", "unhold=*").stdout.split("\n") == expected.split("\n")
    assert snapshot(user.project, times=True) == start
    reviewed = user.changes()
    user.restore("apply")
    assert snapshot(user.project) == end
    user.restore("undo")
    assert snapshot(user.project, times=True) == start

    assert user.guest(work, "unhold=*").stdout.split("\n") == expected.split("\n")
    assert snapshot(user.project) == end
    assert user.changes() == reviewed
    for _ in range(2):
        user.restore("undo")
        assert snapshot(user.project, times=True) == start
        user.restore("redo")
        assert snapshot(user.project) == end

    user.host(f"{user.program} session diff last --only project --patch >../patch")
    user.host("cd ../patched; find . -type d -empty -delete; git apply ../patch")
    assert like_git(snapshot(user.top / "patched")) == like_git(end)


def test_everything_comes_back_after_rm_rf(user):
    user.host(f"{REPOSITORY}; mkdir -p d/e ro; ln a d/hard; ln -s ../a d/l; mkfifo pipe")
    user.host("truncate -s 50M sparse; echo x >>sparse; echo s >.env; touch ro/f; chmod 555 ro")
    start = snapshot(user.project, times=True)
    user.guest("rm -rf ./* ./.[!.]* 2>/dev/null || true; test ! -e a; test ! -e .git/objects")
    assert user.json("session", "show", "last")["size"] < 1 << 20
    user.restore("undo")
    assert snapshot(user.project, times=True) == start
    assert (user.project / "sparse").stat().st_blocks < 100
    assert (user.project / "a").samefile(user.project / "d/hard")
    user.host("git fsck")


def test_the_diff_names_each_change_and_stays_the_same(user):
    user.host("mkdir d; for f in a b c d/e same copied; do seq 9 | sed s,^,$f, >$f; done")
    user.guest(
        "echo new >>a; rm b; mv c moved; echo more >>moved; mv d folder; echo 1 >n; mkdir empty\n"
        "touch same; echo x >t; rm t; cp copied copy; rm copied"
    )
    assert {p: (c["change"], c.get("from")) for p, c in user.changes().items()} == {
        "a": ("modified", None),
        "b": ("deleted", None),
        "moved": ("renamed", "c"),
        "folder/e": ("renamed", "d/e"),
        "copy": ("renamed", "copied"),
        "n": ("added", None),
        "empty": ("added", None),
    }
    diff = ("session", "diff", "last", "--only", "project")
    counts = "project: 2 added, 1 modified, 1 deleted, 3 renamed (1 also modified)\n"
    assert counts in user.run(*diff).stdout
    patch = user.run(*diff, "--patch").stdout
    assert "+new\n" in patch and "rename from c\n" in patch
    user.restore("undo")
    user.host("rm -r ./*")
    assert user.run(*diff, "--patch").stdout == patch


def test_the_users_edits_are_told_from_the_guests(user):
    user.host("for f in mine both later between sly; do echo start >$f; done")
    user.turns(
        "for f in both later between sly; do echo guest >$f; done; mkdir d; echo 1 >d/f",
        "echo user >mine; echo user >t; mv t both; echo user >between; echo user >d/mine",
        "rm between",
    )
    user.host("echo user >later; cp -p sly t; echo USERS >sly; touch -r t sly; rm t")
    result = user.restore("undo", status=1)
    assert paths(result, "conflicts") == ["both", "later", "sly"]
    assert paths(result, "kept") == ["between"]
    assert user.host("cat mine both later between d/*") == "user\n" * 5

    user.restore("undo", "--force")
    assert user.host("cat both later between sly mine d/*") == "start\n" * 4 + "user\n" * 2
    user.restore("redo")
    assert user.host("cat both later sly") == "user\nuser\nUSERS\n"


def test_undo_by_path(user):
    user.host("mkdir -p d/e; echo 1 >d/e/f; echo 2 >d/g; echo 3 >a; echo 4 >b")
    user.guest("rm -r d; mv a moved; echo x >b")
    assert paths(user.restore("undo", "--dry-run", "b"), "changed") == ["b"]
    user.restore("undo", "d/e/f", str(user.project / "moved"))
    assert user.host("find . -type f | sort; cat b") == "./a\n./b\n./d/e/f\nx\n"
    user.restore("undo", "../g", cwd=user.project / "d/e")
    assert user.read("d/g") == "2\n"
    assert "did not change typo" in user.run("session", "undo", "last", "typo", status=1).stderr
    assert "not in the project" in user.run("session", "undo", "last", "..", status=2).stderr


def test_undo_follows_no_link(user):
    outside = user.mkdir(user.top / "outside")
    user.host("mkdir d e; echo 1 >d/f; echo 1 >e/f; echo 1 >g; echo safe >../outside/f")
    user.guest(f"rm -r d e g; ln -s {outside} d; ln -s {outside}/f g; mkdir -m 0 locked")
    user.host("ln -s ../outside e")
    assert paths(user.restore("undo", status=1), "conflicts") == ["e", "e/f"]
    user.restore("undo", "--force")
    assert user.host("cat d/f e/f g ../outside/*; ls") == "1\n1\n1\nsafe\nd\ne\ng\n"


def test_undo_follows_no_link_within_the_project(user):
    user.host("mkdir d other; echo start >d/f; echo other >other/f")
    user.guest("rm -r d; ln -s other d")
    user.restore("undo", "--force", "d/f")
    assert user.host("cat d/f other/f") == "start\nother\n"
    user.guest("echo guest >d/f")
    user.host("mv d moved; ln -s moved d")
    user.restore("undo", "--force", status=1)
    assert user.read("moved/f") == "guest\n"


def test_undo_needs_no_orderly_end(user):
    user.host("echo start >a; echo start >b; echo start >log")
    user.guest(
        "echo guest >a; echo guest >b; (while :; do echo x >>log; done) 2>&- >&- &\n"
        "sleep 0.2; kill -9 $PPID",
        status=-9,
    )
    user.host("echo user >b")
    assert wait_until(lambda: user.json("session", "ls")[0]["state"] == "crashed")
    assert paths(user.restore("undo", status=1), "conflicts") == ["b"]
    assert user.host("cat a b log") == "start\nuser\nstart\n"


def test_an_interrupted_undo_can_be_run_again(user):
    user.host("mkdir d; cd d; head -c 30000000 /dev/urandom | split -b 10000 -a 3")
    start = snapshot(user.project, times=True)
    user.guest("rm -r d; echo file >d")
    undo = user.spawn("session", "undo", "last")
    while not (user.project / "d/xaab").exists():
        assert undo.poll() is None
    undo.send_signal(signal.SIGKILL)
    user.finish(undo)
    assert user.restore("undo")["changed"]
    assert snapshot(user.project, times=True) == start


def test_undo_is_refused_while_a_session_runs_or_in_another_folder(user):
    user.guest("mkdir sub; echo 1 >a")
    first = user.json("session", "ls")[0]["id"]

    def meanwhile():
        assert "is running on this" in user.run("session", "undo", first, status=1).stderr
        assert user.changes(*user.running())["b"]["change"] == "added"
        assert "also running" in user.guest("true").stderr

    user.turns("echo 1 >b", meanwhile, "true", settings=["project=sub"])
    user.project.rename(user.top / "old")
    user.mkdir(user.project)
    user.write("a", "1\n")
    assert "no longer the same" in user.run("session", "undo", first, "--force", status=1).stderr
    assert user.read("a") == "1\n"


def test_undo_asks_on_a_terminal(user):
    user.guest("echo 1 >new")
    for answer, status, stays in (("n", 1, True), ("y", 0, False)):
        controller, terminal = os.openpty()
        os.write(controller, answer.encode() + b"\n")
        result = user.run("session", "undo", "last", stdin=terminal, status=status)
        assert "remove   new" in result.stdout and "[y/N]" in result.stderr
        assert (user.project / "new").exists() == stays
        os.close(controller)
        os.close(terminal)


def test_refs_and_index_come_back_together_and_objects_stay(user):
    user.host(REPOSITORY)
    commit = "echo 2 >a; git commit -qam two; git branch side; git gc -q; git rev-parse HEAD"
    second = user.guest(commit).stdout.strip()
    user.host("touch b; git status -s")
    user.restore("undo")
    assert user.host("git status -s; git log --all --format=%s; git fsck --no-dangling") == "one\n"
    user.host(f"git cat-file -e {second}")
    user.restore("redo")
    assert user.host("git status -s; git log --format=%s") == "two\none\n"

    user.host("git commit -q --allow-empty -m mine")
    assert paths(user.restore("undo", status=1), "conflicts") == [".git/refs/heads/main"]
    assert user.host("git log --format=%s; git status -s; git branch") == (
        "mine\ntwo\none\n M a\n* main\n  side\n"
    )


def test_a_new_repository_goes_unless_the_user_has_added_to_it(user):
    user.guest(f"mkdir one two; cd one; {REPOSITORY}; cd ../two; {REPOSITORY}")
    user.host("cd two; git branch mine")
    user.restore("undo", status=1)
    assert user.host("ls; cd two; git fsck; git log --format=%s mine") == "two\none\n"


def test_review_reports_conflicts_and_applies_by_path(user):
    user.host("for f in a b c; do echo start >$f; done; echo secret >.env")
    user.guest("for f in a b c; do echo guest >$f; done; test ! -e .env", "share=review")
    assert "none of it is in" in user.run("session", "undo", "last", status=1).stderr
    user.host("echo user >b")
    user.restore("apply", "a")
    assert user.host("cat a b c") == "guest\nuser\nstart\n"
    assert paths(user.restore("apply", status=1), "conflicts") == ["b"]
    user.restore("apply", "--force")
    assert user.host("cat a b c .env") == "guest\nguest\nguest\nsecret\n"
    user.restore("undo")
    assert user.host("cat a b c") == "start\nuser\nstart\n"
    assert not list(user.data.glob("sessions/*/review"))


@pytest.fixture
def cramped(user, namespaces):
    """With about 24M to spare for the journal."""
    state = user.mkdir(user.top / "state")
    options = "size=600M,uid=%d,gid=%d" % user.account
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", state], check=True)
    user.env["VMCTL_HOME"] = str(state)
    user.host("mkdir assets; head -c 40000000 /dev/zero >assets/big; echo 1 >small")
    yield user
    subprocess.run(["umount", "--lazy", state], check=True)


def test_what_cannot_be_saved_cannot_be_changed(cramped):
    cramped.guest(refused("rm assets/big", "echo >assets/big", "mv assets x") + "rm small")
    assert (cramped.project / "assets/big").stat().st_size == 40000000


def test_a_review_that_would_not_fit_is_refused(cramped):
    message = cramped.guest("true", "share=review", status=125).stderr
    assert message.index("assets") < message.index("small") and "--private" in message
    cramped.guest("test -e small", "share=review", "private=assets")


def test_the_journal_follows_what_changed(user):
    user.host("head -c 20000000 /dev/zero >untouched; echo 1 >log")
    user.guest("exec 3<>untouched; for i in $(seq 3000); do echo x >>log; done; truncate -s 1T big")
    assert user.json("session", "show", "last")["size"] < 100000
    user.restore("undo")
    user.restore("redo")
    assert (user.project / "big").stat().st_size == 1 << 40


def test_removing_sessions_leaves_the_project(user):
    for share in ("live", "review"):
        user.guest(
            f"echo 1 >{share}; ln -s {user.project} link-{share}; kill -9 $$",
            f"share={share}",
            status=137,
        )
    before = snapshot(user.project)
    user.run("session", "rm", "--force", "last")
    user.run("prune", "--all")
    user.run("session", "rm", "last")
    assert snapshot(user.project) == before and not list(user.data.glob("sessions/*"))


def test_a_newer_journal_is_refused(user):
    user.guest("echo 1 >a")
    (entries,) = user.data.glob("sessions/*/journal/entries")
    entries.write_bytes(entries.read_bytes().replace(b"VMJ2", b"VMJ3"))
    assert (
        "journal/entries has a newer format" in user.run("session", "undo", "last", status=1).stderr
    )


def test_a_renamed_file_stays_if_its_old_name_is_taken(user):
    user.write("a", "start\n")
    user.guest("mv a b")
    user.write("a", "user\n")
    assert paths(user.restore("undo", status=1), "conflicts") == ["a", "b"]
    assert user.host("cat a b") == "user\nstart\n"


def test_no_mode_stops_an_undo(user):
    user.host("mkdir -p d/e; echo 1 >d/e/f")
    start = snapshot(user.project, times=True)
    user.guest("echo 2 >d/e/f; touch d/new; chmod 0 d/e/f d/e d .")
    user.restore("undo", cwd=user.top)
    assert snapshot(user.project, times=True) == start


def test_sessions_are_undone_in_turn(user):
    user.write("a", "start\n")
    for text in ("one", "two"):
        user.guest(f"echo {text} >a")
    second, first = (session["id"] for session in user.json("session", "ls"))
    user.run("session", "undo", first, status=1)
    for session, text in ((second, "one\n"), (first, "start\n")):
        user.run("session", "undo", session)
        assert user.read("a") == text


def test_a_kill_while_a_jail_starts_leaves_no_process(user):
    user.guest("touch file")
    before = processes(user.account.uid)
    script = '#!/bin/sh\nkill -9 $PPID; sleep 0.2; exec /usr/bin/bwrap "$@"\n'
    user.write(user.top / "bin/bwrap", script).chmod(0o755)
    env = {"PATH": f"{user.top}/bin:/usr/bin"}
    user.run("session", "undo", "last", "--dry-run", env=env, status=-signal.SIGKILL)
    time.sleep(1)
    wait_until(lambda: processes(user.account.uid) == before, 30)


def test_a_name_neither_hides_from_the_list_nor_steers_the_terminal(user):
    name = "a\u009b\u202eb"
    user.guest(f"mkdir tools.git; touch tools.git/run {name}")
    assert "tools.git/run" in user.run("session", "undo", "last", "--yes").stdout
    printed = user.run("session", "diff", "last", "--only", "project", "--json").stdout
    assert printed.isascii() and json.loads(printed)["project"][0]["path"] == name
