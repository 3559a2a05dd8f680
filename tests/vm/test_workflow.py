"""What makes a working day: caches, worktrees, GitHub, watchers, and word of a denied host."""

import subprocess

import pytest

import forge
import leaks
import removals
from faults import SMALL
from harness import Session, wait_until
from internet import API
from terminal import Terminal

WATCH = """
require("fs").watch("src", (event, name) => {
  let text = "gone";
  try { text = require("fs").readFileSync("src/" + name, "utf8") } catch {}
  console.log(name, text);
});
console.log("watching");
"""
INSERT = """
import sqlite3, sys
database = sqlite3.connect("db", timeout=int(sys.argv[1]), isolation_level=None)
print("opened", flush=True)
try:
    database.execute("insert into t values (randomblob(9000))")
    print("inserted", flush=True)
except sqlite3.Error as error:
    print(error, flush=True)
sys.stdin.read()
"""
CREATE = """
import contextlib, os
for _ in range(500):
    with contextlib.suppress(OSError):
        os.close(os.open("both", os.O_CREAT | os.O_WRONLY))
print("done")
"""


@pytest.fixture
def user(built, new_user):
    user = new_user().borrow_images(built)
    yield user
    for session in user.running():
        user.run("session", "stop", session)


def test_a_cache_is_kept_and_safe_with_two_sessions(user):
    flags = *SMALL, "--cache", "deps"
    user.write("deps/hosts-own", "")
    assert user.sh("ls deps; echo one >deps/log", *flags) == ""
    assert "outlives the revert" in user.run("session", "report", "last", "-o", "-").stdout
    assert user.in_new_project().sh("ls deps", *flags) == ""

    longer = user.detach(*flags)
    said = user.run("start", *flags, "--", "sh", "-c", "cat deps/log; echo two >>deps/log")
    assert said.stdout == "one\n" and "another session is using it" in said.stderr
    longer.sh("echo three >>deps/log")
    user.run("session", "stop", longer.id)
    assert user.sh("cat deps/log", *flags) == "one\nthree\n"
    assert user.host("ls deps") == "hosts-own\n"
    assert [item["kind"] for item in user.json("df")["items"]].count("cache") == 2
    user.run("prune", "--all")
    assert list(user.data.glob("caches/*")) == []


def test_a_damaged_cache_is_set_aside(user):
    flags = *SMALL, "--cache", "deps"
    user.sh("touch deps/old", *flags)
    (disk,) = user.data.glob("caches/*/disk.raw")
    with open(disk, "r+b") as file:
        file.write(bytes(8192))
    said = user.run("start", *flags, "--", "ls", "deps")
    assert said.stdout == "" and "set aside" in said.stderr
    assert disk.with_name("damaged.raw").exists()
    assert "set aside" not in user.run("start", *flags, "--", "true").stderr


def test_a_save_on_the_host_reaches_a_watcher_and_is_not_the_guests_change(vmctl):
    vmctl.write("src/a", "old")
    watcher = vmctl.spawn("start", "--timeout", "5m", "--", "node", "-e", WATCH)
    assert watcher.stdout.readline() == b"watching\n"
    for save, heard in [
        ("printf edited >src/a", b"a edited\n"),
        ("printf renamed >src/b; mv src/b src/a", b"a renamed\n"),
        ("printf key >src/.env; printf new >src/c", b"c new\n"),
        ("rm src/c", b"c gone\n"),
    ]:
        vmctl.host(save)
        while (line := watcher.stdout.readline()) != heard:
            assert line and b".env" not in line
    vmctl.run("session", "stop", "last")
    vmctl.finish(watcher)
    assert vmctl.json("session", "diff", "last", "--only", "project")["project"] == []
    assert (vmctl.project / "src/a").stat().st_mtime > 1e9


def test_host_and_guest_work_on_the_same_files(vmctl):
    vmctl.write("app.js", "console.log('version 0')")
    vmctl.write("Makefile", "b: a\n\t@touch b\n")
    vmctl.write("insert.py", INSERT)
    vmctl.host("sqlite3 db 'pragma journal_mode = wal; create table t (x)'")
    session = vmctl.detach()
    assert session.sh("for i in 1 2 3 4 5; do touch a; make -s 2>&1; done") == ""

    host = vmctl.popen(["python3", "insert.py", "0"], stdin=subprocess.PIPE)
    assert host.stdout.readline() == b"opened\n" and host.stdout.readline() == b"inserted\n"
    assert session.sh("python3 insert.py 0") == "opened\ndatabase is locked\n"
    command = "session", "exec", session.id, "--"
    guest = vmctl.spawn(*command, "python3", "insert.py", "600", stdin=subprocess.PIPE)
    assert guest.stdout.readline() == b"opened\n"
    vmctl.finish(host)
    assert guest.stdout.readline() == b"inserted\n"
    assert vmctl.host("python3 insert.py 0") == "opened\ndatabase is locked\n"
    vmctl.finish(guest)
    check = "sqlite3 -cmd '.timeout 60000' db 'pragma integrity_check; select count(*) from t'"
    assert vmctl.host(check) == "ok\n2\n"

    node = vmctl.spawn(*command, "timeout", "300", "node", "--watch", "app.js")
    for version in range(3):
        for awaited in b"version %d" % version, b"Completed":
            while awaited not in (line := node.stdout.readline()):
                assert line
        vmctl.host(f"sed -i s/{version}/{version + 1}/ app.js")

    session.sh("mkdir -m 777 open; cd open; sudo setpriv --reuid 999 mkdir theirs")
    assert "as long as the other had it: db;" in vmctl.run("session", "stop", session.id).stderr
    vmctl.finish(node)
    assert any("a container's" in each for each in session.show()["warnings"])


def test_host_and_guest_race_for_the_same_names(vmctl):
    removals.prepare(vmctl)
    session = vmctl.detach()
    command = "session", "exec", session.id, "--", "python3"
    guest = vmctl.spawn(*command, "probe.py", stdin=subprocess.PIPE)
    assert removals.race(vmctl, guest) == removals.AS_ON_A_DISK

    guest = vmctl.spawn(*command, "-c", CREATE)
    while guest.poll() is None:
        vmctl.host("for i in $(seq 50); do : >both; rm both; done")
    assert vmctl.finish(guest).stdout == "done\n"
    vmctl.run("session", "stop", session.id)


def test_a_denied_host_is_announced_between_the_guests_sequences(vmctl):
    script = r"""
        printf '\033[?1049h\033[1'; getent hosts denied.test
        until [ -e go ]; do sleep 0.2; done; printf ';1Hdrawn'; read line
    """
    with Terminal(vmctl, "start", "--raw-terminal", "--", "sh", "-c", script) as terminal:
        terminal.expect("\033[?1049h")
        wait_until(lambda: Session(vmctl, "last").log("--type", "dns"))
        terminal.settle(1)
        vmctl.write("go", "")
        terminal.expect("\033[1;1Hdrawn\033[22;2t\033]2;vmctl denied denied.test")
        terminal.type("\n")
        terminal.expect("\033[23;2t")


def test_two_tasks_push_their_branches_and_one_is_undone(user, internet):
    user.write("shared", "first\n")
    branches = forge.set_up(user, internet)
    flags = *SMALL, *forge.SECRET, "--allow", API
    one, two = (user.detach(*flags, "--worktree", name) for name in ("one", "two"))
    for session in one, two:
        session.sh("echo same >same; hostname >shared; git add .; git commit -qm task")
        session.sh("git push -qu origin HEAD")
    assert branches() == ["one", "two"]
    assert one.sh("gh api user --jq .login") == "tester\n"
    one.sh("! git pack-refs --all")
    user.run("session", "stop", "one")
    assert leaks.files_holding(forge.TOKEN, user.data / "sessions") == set()

    two.sh("git commit -q --allow-empty -m later")
    user.run("session", "undo", "one", "--yes")
    assert user.host("git log --format=%s one; git log --format=%s two").split() == [
        "first",
        "later",
        "task",
        "first",
    ]
    assert (
        user.host(f"git fsck --no-dangling; cat shared {user.project}.worktrees/*/shared")
        == "first\nfirst\ntwo\n"
    )
    assert two.sh("git status --porcelain; cat same") == "same\n"


def test_a_repository_runs_nothing_on_the_host_for_a_worktree(user):
    user.write(".gitattributes", "* filter=planted\n")
    user.host(
        f"""
        git init -q; git add .; git -c user.name=T -c user.email=t@example.com commit -qm first
        git config filter.planted.smudge 'touch {user.home}/ran; cat'
        """
    )
    assert user.sh("git branch --show-current", *SMALL, "--worktree", "task") == "task\n"
    assert not (user.home / "ran").exists()
