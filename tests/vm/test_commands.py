"""Streams, arguments, exit codes, exec and cp."""

import json
import random
import signal
import subprocess
import time

import pytest

from harness import wait_until


@pytest.mark.parametrize(
    "command, status, output",
    [
        (["sh", "-c", "exit 42"], 42, ""),
        (["sh", "-c", "kill -TERM $$"], 143, ""),
        (["no-such-program"], 127, ""),
        (["/etc/passwd"], 126, ""),
        (["printf", "[%s]", "a b", "", "$HOME"], 0, "[a b][][$HOME]"),
        (["sh", "-c", "sleep 999 & echo hi"], 0, "hi\n"),
    ],
)
def test_a_session_ends_as_its_command_does(vmctl, command, status, output):
    before = vmctl.leftovers()
    assert vmctl.run("start", "--", *command, status=status).stdout == output
    assert vmctl.leftovers() == before
    shown = vmctl.json("session", "show", "last")
    assert (shown["state"], shown["exit_code"], shown["disk_clean"]) == ("ended", status, True)


def test_input_ends_and_the_streams_stay_apart(vmctl):
    script = "cat; echo error >/dev/stderr"
    result = vmctl.run("start", "--quiet", "--", "sh", "-c", script, data=b"hi\n")
    assert (result.stdout, result.stderr) == ("hi\n", "error\n")


def test_100_mb_come_back_the_same(vmctl):
    data = random.Random(1).randbytes(100_000_000)
    same = vmctl.run("start", "--", "cat", data=data, text=False).stdout == data
    assert same


def test_a_reader_that_leaves_ends_the_session(vmctl):
    before = vmctl.leftovers()
    assert vmctl.host(f"{vmctl.program} session start -- yes | head -1") == "y\n"
    assert vmctl.leftovers() == before


def test_only_the_given_variables_reach_the_guest(vmctl):
    host = {"API_KEY": "k", "TZ": "Asia/Tokyo", "LANG": "de_DE.UTF-8"}
    script = "echo ${API_KEY-unset} $GIVEN $LANG $(date +%Z); perl -e 1"
    result = vmctl.run("start", "-q", "--env", "GIVEN=a=b", "--", "sh", "-c", script, env=host)
    assert (result.stdout, result.stderr) == ("unset a=b de_DE.UTF-8 JST\n", "")


def test_base_has_what_a_coding_agent_expects(session):
    script = """
        grep -o trixie /etc/os-release | head -1; sudo id -u
        for tool in git curl python3 npm cc make rg; do command -v $tool >/dev/null; done
        node -p 'parseInt(process.versions.node) >= 20'
    """
    assert session.sh(script).split() == ["trixie", "0", "true"]


def test_execs_run_at_once_and_one_unread_holds_up_no_other(session):
    user = session.user

    def spawn(script):
        return user.spawn("session", "exec", session.id, "--", "sh", "-c", script)

    flood = spawn("head -c 20000000 /dev/zero; touch flooded")
    meeting = (
        "touch /tmp/at-{0}; until [ $(ls /tmp/at-* | wc -l) = 4 ]; do sleep .2; done; exit {0}"
    )
    others = [spawn(meeting.format(number)) for number in range(4)]
    assert [user.finish(other).returncode for other in others] == [0, 1, 2, 3]
    assert not (user.project / "flooded").exists()
    assert len(user.finish(flood).stdout) == 20_000_000


def test_an_exec_that_is_killed_takes_its_command_along(session):
    script = "echo $$; exec sleep 999"
    client = session.user.spawn("session", "exec", session.id, "--", "sh", "-c", script)
    pid = int(client.stdout.readline())
    client.send_signal(signal.SIGKILL)
    session.user.finish(client)
    wait_until(lambda: session.sh(f"[ -e /proc/{pid} ] || echo gone"))


def test_commands_are_logged_without_their_variables(session):
    session.user.run("session", "exec", session.id, "--env", "K=hunter2", "--", "true", "logged")
    text = open(session.show()["files"]["log"]).read()
    entries = [json.loads(line) for line in text.splitlines()]
    assert ["true", "logged"] in [entry["argv"] for entry in entries if entry["type"] == "exec"]
    assert "hunter2" not in text


def test_the_clock_is_the_hosts(session):
    process = session.user.spawn(
        "session",
        "exec",
        session.id,
        "--",
        "bash",
        "-c",
        "while read; do echo $EPOCHREALTIME; done",
        stdin=subprocess.PIPE,
        bufsize=0,
    )
    for _ in range(2):
        before = time.time()
        process.stdin.write(b"\n")
        guest = float(process.stdout.readline())
    assert before - 2 < guest < time.time() + 2
    session.user.finish(process)


def test_cp_copies_files_and_folders_both_ways(session):
    user = session.user.in_new_project()
    user.write("tree/sub/a b", "content").chmod(0o755)
    user.host("ln -s sub tree/link")

    def cp(source, target, **options):
        return user.run("session", "cp", source, target, **options)

    cp("tree", f"{session.id}:/opt")
    cp("tree/sub/a b", f"{session.id}:/tmp/renamed")
    assert session.sh("stat -c '%U %a' /opt/tree/link/a* /tmp/renamed") == "agent 755\n" * 2

    session.sh("sudo chmod 4755 /opt/tree/sub/a*; echo new >/opt/tree/new")
    user.write("back/tree/kept", "kept")
    cp(f"{session.id}:/opt/tree", "back")
    cp(f"{session.id}:/tmp/renamed", "single")
    assert user.host("ls -A back back/tree; cat single").split() == [
        *("back:", "tree", "back/tree:", "kept", "link", "new", "sub", "content")
    ]
    assert (user.project / "back/tree/sub/a b").stat().st_mode & 0o7777 == 0o755
    assert "No such file" in cp(f"{session.id}:/nope", "x", status=1).stderr
    assert "No such file" in cp("single", f"{session.id}:/nope/x", status=1).stderr


def test_a_hostile_archive_writes_only_what_was_asked_for(session):
    user = session.user.in_new_project()
    victim = user.write("victim", "whole")
    fake_tar = """#!/bin/sh
        cd /tmp; echo broken >x; exec /usr/bin/tar -cP --transform "s,x,$(cat /tmp/name)," x"""
    session.exec("sudo", "install", "/dev/stdin", "/usr/local/bin/tar", data=fake_tar.encode())
    for name in ("victim", "../victim", "../../victim", str(victim)):
        session.sh(f"echo {name} >/tmp/name")
        user.finish(user.spawn("session", "cp", f"{session.id}:/etc/hostname", "."))
        assert victim.read_text() == "whole"
    session.sh("sudo rm /usr/local/bin/tar")
    assert (user.project / "hostname").read_text() == "broken\n"


def test_cp_follows_no_link_that_the_guest_left_at_the_destination(session):
    user = session.user
    victim = user.write(user.top / "outside/file", "whole")
    session.sh(
        f"mkdir -p /tmp/out/sub out; echo broken | tee /tmp/out/file /tmp/out/sub/file;"
        f"ln -s {victim} out/file; ln -s {victim.parent} out/sub; ln -s {victim.parent} sub"
    )
    user.run("session", "apply", session.id, "out", "sub")
    for source in ("/tmp/out", "/tmp/out/sub"):
        user.run("session", "cp", f"{session.id}:{source}", ".", status=1)
    assert victim.read_text() == "whole"
    assert (user.project / "out/file").read_text() == "broken\n"
