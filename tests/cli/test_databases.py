"""One database on both sides, with the real SQLite, on the mounted view with no VM."""

import contextlib
import subprocess

import pytest
from direct import Direct

MODES = "delete", "wal"
# A connection that stays open, and answers each line with the rows or the error.
CLIENT = """
import sqlite3, sys
for line in sys.stdin:
    try:
        if line.startswith("open "):
            database = sqlite3.connect(line.split()[1], uri=True, timeout=0, isolation_level=None)
            answer = "open"
        elif line == "close\\n":
            answer = database.close() or "closed"
        elif line.startswith("sh "):
            import subprocess
            answer = subprocess.getstatusoutput(line[3:])
        else:
            answer = [row[0] for row in database.execute(line)]
    except sqlite3.Error as error:
        answer = error
    print(answer, flush=True)
"""
LOCKED = "database is locked"
PATIENT = "pragma busy_timeout = 60000"


class Client:
    def __init__(self, process):
        self.process = process

    def send(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def answer(self):
        return self.process.stdout.readline().decode().strip()

    def __call__(self, *lines):
        """Gives the last line's answer."""
        for line in lines:
            self.send(line)
            answer = self.answer()
        return answer


@pytest.fixture
def direct(fresh):
    return Direct(fresh)


@contextlib.contextmanager
def both_sides(direct, *settings):
    client = direct.write("../client.py", CLIENT)
    host = direct.popen(["python3", client], stdin=subprocess.PIPE)
    guest = direct.begin(f"python3 {client}", *settings, stdin=subprocess.PIPE)
    try:
        yield Client(host), Client(guest)
    finally:
        results = [direct.finish(each) for each in (guest, host)]
    assert [each.returncode for each in results] == [0, 0], results


def make(direct, mode, name="db"):
    direct.host(f"sqlite3 {name} 'pragma journal_mode = {mode}; create table t (x)'")


def rows(direct, name="db"):
    said = direct.host(f"sqlite3 {name} 'pragma integrity_check; select x from t'").split()
    assert said[0] == "ok"
    return said[1:]


def busy_paths(direct):
    log = direct.run("session", "log", "last", "--type", "file").stdout
    return [line for line in log.splitlines() if "database-busy" in line]


@pytest.mark.parametrize("mode", MODES)
def test_the_host_is_told_while_the_guest_has_a_database_that_it_made(direct, mode):
    with both_sides(direct) as (host, guest):
        guest("open notes.txt", f"pragma journal_mode = {mode}", "create table t (x)")
        assert guest("insert into t values (1)") == "[]"
        assert host("open notes.txt", "insert into t values ('lost')") == LOCKED
        assert guest("insert into t values (2)", "close") == "closed"
        assert host(PATIENT, "insert into t values (3)") == "[]"
    assert rows(direct, "notes.txt") == ["1", "2", "3"]
    assert "notes.txt" in busy_paths(direct)[0]


@pytest.mark.parametrize("mode", MODES)
def test_the_guest_is_told_and_gets_in_once_the_host_is_done(direct, mode):
    make(direct, mode)
    with both_sides(direct) as (host, guest):
        host("open db", "insert into t values (1)")
        # In WAL mode an idle connection is enough.
        if mode != "wal":
            host("begin", "insert into t values (2)")
        assert guest("open db", "insert into t values ('lost')") == LOCKED
        assert guest("select x from t") == LOCKED
        for change in "rm db-*", "cp /dev/null db", "rm db", "mv db other", "truncate -s0 db-*":
            assert "resource busy" in guest(f"sh {change}")
        assert guest("sh cat db* >/dev/null") == "(0, '')"
        guest(PATIENT)
        guest.send("insert into t values (4)")
        if mode == "wal":
            host("begin", "insert into t values (2)")
        host("create table grown (x)", "insert into t values (3)", "commit", "close")
        assert guest.answer() == "[]"
    assert rows(direct) == ["1", "2", "3", "4"]
    assert len(busy_paths(direct)) == 1


def test_an_idle_connection_of_the_hosts_is_told_and_named(direct):
    make(direct, "delete")
    with both_sides(direct) as (host, guest):
        host("open db", "insert into t values (1)")
        assert guest("open db", "insert into t values (2)") == "[]"
        assert host("insert into t values ('lost')") == LOCKED
        guest("close")
        assert host(PATIENT, "insert into t values (3)") == "[]"
    assert rows(direct) == ["1", "2", "3"] and busy_paths(direct)


def test_a_guest_that_only_reads_keeps_out_writers_and_leaves_the_hosts_log_alone(direct):
    make(direct, "delete")
    make(direct, "wal", "logged")
    with both_sides(direct) as (host, guest):
        assert guest("open file:db?mode=ro", "select x from t") == "[]"
        assert host("open db", "select x from t") == "[]"
        assert host("insert into t values ('lost')") == LOCKED
        host("open logged", "insert into t values (1)")
        assert "unable to open" in guest("open file:logged?mode=ro", "select x from t")
        assert host("insert into t values (2)") == "[]"
    assert rows(direct, "logged") == ["1", "2"]


def test_a_database_with_another_hard_link_stays_locked_once_it_is_copied(direct):
    make(direct, "delete")
    direct.host("ln db ../elsewhere")
    with both_sides(direct) as (host, guest):
        assert guest("open db", "insert into t values (1)") == "[]"
        assert host("open db", "insert into t values ('lost')") == LOCKED
    assert rows(direct) == ["1"]


@pytest.mark.parametrize("mode", MODES)
def test_no_commit_is_lost_when_both_sides_race(direct, mode):
    make(direct, mode)
    script = """for i in $(seq 40); do
        sqlite3 -cmd '.timeout 60000' db "insert into t values ('%s$i' || hex(randomblob(900)))"
    done"""
    guest = direct.begin("echo; " + script % "guest")
    guest.stdout.readline()
    direct.host(script % "host")
    result = direct.finish(guest)
    assert result.returncode == 0, result.stderr
    assert len(rows(direct)) == 80


def test_a_database_on_one_side_gives_no_notice_and_is_undone_once_closed(direct):
    make(direct, "wal")
    direct.guest("for i in 1 2; do sqlite3 db 'insert into t values (1)'; cat db >copy; done")
    assert not busy_paths(direct)
    host = direct.popen(["python3", "-c", CLIENT], stdin=subprocess.PIPE)
    assert Client(host)("open db", "select x from t") == "[1, 1]"
    said = direct.run("session", "undo", "last", "--yes", "--force", status=1)
    direct.finish(host)
    assert "has this database open" in said.stdout + said.stderr and rows(direct) == ["1", "1"]
    direct.restore("undo", "--yes")
    assert rows(direct) == []


@pytest.mark.parametrize("call", ["flock", "lockf"])
def test_other_programs_locks_cross_too(direct, call):
    lock = f"""python3 -c '
import fcntl, sys
file = open("LOCK", "r+")
try:
    fcntl.{call}(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    print("busy", flush=True)
else:
    print("mine", flush=True)
sys.stdin.read()'"""
    direct.write("LOCK", "")
    first = direct.popen(["sh", "-c", lock], stdin=subprocess.PIPE)
    assert first.stdout.readline() == b"mine\n"
    assert direct.guest(lock).stdout == "busy\n"
    direct.finish(first)
    first = direct.begin(lock, stdin=subprocess.PIPE)
    assert first.stdout.readline() == b"mine\n"
    assert direct.host(lock) == "busy\n"
    direct.finish(first)
