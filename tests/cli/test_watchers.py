"""The host's changes reach inotify in the guest, on the mounted view with no VM."""

import contextlib
import os
import pathlib
import signal
import subprocess

import pytest
import removals
from direct import Direct
from harness import wait_until

# Prints each event as: what is watched, the kind, the name, and what the path then holds.
WATCH = """
import ctypes, os, signal, struct, sys
KINDS = {2: "modified", 8: "closed", 0x40: "removed", 0x80: "made", 0x800: "left"}
signal.alarm(120)
signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
libc = ctypes.CDLL(None)
fd = libc.inotify_init()
paths = {libc.inotify_add_watch(fd, path.encode(), sum(KINDS)): path for path in sys.argv[1:]}
for path in filter(os.path.isdir, sys.argv[1:]):
    for name in os.listdir(path):
        os.lstat(f"{path}/{name}")
print(os.getpid(), flush=True)
while events := os.read(fd, 65536):
    while events:
        watch, mask, _, size = struct.unpack("iIII", events[:16])
        name, events = events[16 : 16 + size].rstrip(b"\\0").decode(), events[16 + size :]
        try:
            with open(os.path.join(paths[watch], name).rstrip("/")) as file:
                text = file.read().split()[-1:]
        except OSError:
            text = []
        print(paths[watch], KINDS.get(mask & 0xFFFF), *name.split(), *text, flush=True)
"""


@pytest.fixture
def direct(fresh):
    return Direct(fresh)


@contextlib.contextmanager
def watching(direct, paths, *settings, first=":"):
    """Gives a function that runs a script on the host, and reads until all the lines have come."""
    guest = direct.begin(f"{first}; python3 {direct.write('../w.py', WATCH)} {paths}", *settings)

    def hear(script, *expected):
        script() if callable(script) else direct.host(script)
        heard = []
        while not set(expected) <= set(heard):
            heard.append(guest.stdout.readline().decode().strip())
            assert heard[-1], heard[-20:]
        return heard

    pid = int(guest.stdout.readline())
    try:
        yield hear
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        result = direct.finish(guest)
    assert result.returncode == 0, result.stderr


def at_once(direct, work):
    """Has the view learn of all the host's `work` together."""
    view = direct.find_process("vmctl-view")
    os.kill(view, signal.SIGSTOP)
    try:
        work()
    finally:
        os.kill(view, signal.SIGCONT)


def test_every_kind_of_save_reaches_the_watchers_of_the_file_and_of_its_folder(direct):
    direct.host("mkdir src; echo 0 >src/a; git init -q; git add .; git commit -qm zero")
    with watching(direct, "src src/a") as hear:
        for text, save in [
            ("1", "sed -i s/0/1/ src/a"),
            ("2", "sed -i s/1/2/ src/a"),
            ("3", "mv src/a src/a~; echo 3 >src/a"),
            ("0", "git checkout -q src/a"),
            ("4", "echo 4 >src/a"),
        ]:
            hear(save, f"src modified a {text}", f"src/a modified {text}", f"src closed a {text}")
        with open(direct.project / "src/a", "a") as kept_open:
            hear(lambda: print(5, file=kept_open, flush=True), "src/a modified 5")
        hear("rm src/a", "src removed a", "src/a left")
        hear("echo 6 >src/a", "src modified a 6", "src/a modified 6")
        hear("mkdir src/new", "src made new")
        hear("chmod 600 src/a~", "src modified a~ 2")
        hear("rmdir src/new", "src removed new")
    assert direct.changes() == {}
    assert (direct.project / "src/a").stat().st_mtime > 1e9


def test_a_file_that_the_guest_has_open_is_replaced_and_keeps_its_content(direct):
    direct.write("a", "old\n")
    with watching(direct, ". a", first="exec 3<a; trap 'grep -q old <&3' EXIT") as hear:
        hear("sed -i s/old/new/ a", "a left new", ". modified a new")


def test_a_name_that_the_host_has_removed_stays_free_while_watchers_are_told(direct):
    removals.prepare(direct)
    guest = direct.begin("python3 probe.py", stdin=subprocess.PIPE)
    assert removals.race(direct, guest) == removals.AS_ON_A_DISK


def test_a_folder_that_is_replaced_or_moved_stays_watched(direct):
    direct.host("mkdir -p dist a/b; echo 0 >dist/f")
    with watching(direct, "dist c/b", first="ls a/b; mv a c") as hear:
        script = "mkdir next; echo 1 >next/f; rm -r dist; mv next dist"
        hear(lambda: at_once(direct, lambda: direct.host(script)), "dist modified f 1")
        hear("echo 2 >dist/f", "dist modified f 2")
        hear("echo 3 >c/b/f", "c/b made f 3")


@pytest.mark.parametrize("clear", ["rm -r dist", "mv dist old", "rm dist/f"])
def test_a_watched_folder_that_is_moved_onto_another_takes_its_watchers_along(direct, clear):
    direct.host("mkdir dist next; echo 0 >dist/f")
    with watching(direct, ". dist next") as hear:
        script = f"{clear}; mv -T next dist"
        told = (". removed next", ". removed dist", "dist left", ". modified dist")
        hear(lambda: at_once(direct, lambda: direct.host(script)), *told)
        hear("mkdir dist/new", "next made new")


def test_a_folder_that_is_moved_onto_a_name_that_was_free_for_a_while_is_new_there(direct):
    direct.host("mkdir dist next")
    with watching(direct, ". dist next") as hear:
        hear("rmdir dist", ". removed dist")
        hear("mkdir later", ". made later")
        hear("mv next dist", ". removed next", ". made dist")
        hear("mkdir dist/new", "next made new")


def test_a_file_that_the_guest_has_open_replaces_a_watched_one(direct):
    direct.host("echo old >a; echo new >b")
    with watching(direct, ". a", first="exec 3<b") as hear:
        hear("mv b a", ". removed b", "a left new", ". modified a new")


def test_mounts_repositories_and_cleaned_files_are_watched_but_not_secrets(direct):
    direct.host("git init -q; mkdir ../data; echo 0 >../data/f; echo 0 >.env")
    with watching(direct, ". .git .git/config ../mount-1", f"mount={direct.top}/data") as hear:
        heard = hear("echo 1 >.env; git config user.name ada", ".git/config modified ada")
        heard += hear("rm .env; git checkout -qb x", ".git modified HEAD refs/heads/x")
        heard += hear("echo 1 >../data/f", "../mount-1 modified f 1")
    assert not [line for line in heard if ".env" in line]


def test_the_guests_own_changes_do_not_come_back(direct):
    direct.host("git init -q; touch a; mkdir end")
    # None of this modifies a watched name in the guest, and the configuration passes to the host.
    work = "chmod 600 a; mkdir d; git remote add origin https://example.test/a; ln -s a .envrc"
    first = f"(until [ -e end/go ]; do sleep 0.05; done; {work}; mkdir end/done) & :"
    with watching(direct, ". .git end", first=first) as hear:
        heard = hear("mkdir end/go")
        wait_until((direct.project / "end/done").exists)
        heard += hear("echo hosts >.envrc; mkdir end/x", "end made x")
        heard += hear("mkdir end/y", "end made y")
    assert "example.test" in direct.read(".git/config")
    names = {line.split()[2] for line in heard if line.split()[1] == "modified"}
    assert names.isdisjoint({"a", "d", "config", ".envrc"})


def test_folders_beyond_the_hosts_watches_are_scanned(direct):
    limit = "echo 2 >/proc/sys/user/max_inotify_watches"
    direct.limits = ["unshare", "-Ur", "sh", "-ec", f'{limit}; exec "$@"', "sh"]
    direct.host("mkdir src; echo 0 >src/a")
    # The view has one for the project, and the other is taken when it comes to "src".
    crowd = "c = ctypes.CDLL(None); c.inotify_add_watch(c.inotify_init(), b'/', 2); os.stat('src')"
    with watching(direct, "src", first=f'python3 -c "import ctypes, os; {crowd}"') as hear:
        hear("sed -i s/0/1/ src/a; echo 2 >src/b", "src modified a 1", "src made b 2")
        hear("rm src/a", "src removed a")


def test_nothing_is_missed_when_the_hosts_events_overflow(direct):
    direct.host("mkdir src noise; echo 0 >src/a; touch src/b noise/1 noise/2")
    count = int(pathlib.Path("/proc/sys/fs/inotify/max_queued_events").read_text())

    def flood():
        for number in range(count + 1):
            os.utime(direct.project / f"noise/{number % 2 + 1}")
        direct.host("echo 1 >src/a; rm src/b")

    with watching(direct, "src", first="ls noise >/dev/null") as hear:
        hear(lambda: at_once(direct, flood), "src modified a 1", "src removed b")


def test_a_link_that_the_host_makes_later_decides_what_is_held(direct):
    direct.host("mkdir shared")
    write = "trap 'echo GUEST >shared/tasks.json' EXIT"
    with watching(direct, ".", first=f"touch first; {write}") as hear:
        hear("ln -s shared .vscode", ". made .vscode")
    assert direct.changes()["shared/tasks.json"]["held"]
    assert not (direct.project / "shared/tasks.json").exists()
