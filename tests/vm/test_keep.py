"""Logins and conversations that outlive the revert, and nothing beside them."""

import os
import signal
import socket
import urllib.request

import pytest

from harness import Session, processes, wait_until

DEFINITION = """
prompt-command: [sh, -ec]
keep: [~/.a/auth.json]
keep-project: [~/.a/chats, ~/.b/**/*.jsonl]
secret: ["KEY?@api.test"]
sign-in: type /login
sign-in-port: {port}
"""

LIST = "cd; find .a .b ! -type d -printf '%p %m %u\\n' 2>/dev/null | sort"


@pytest.fixture(scope="module")
def keeper(built, new_user):
    user = new_user().borrow_images(built)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        user.port = probe.getsockname()[1]
    return user.define(DEFINITION.format(port=user.port))


@pytest.fixture
def user(keeper):
    keeper.run("agent", "logout", "shell", "--conversations")
    yield keeper.in_new_project()
    for session in keeper.running():
        keeper.run("session", "stop", session)


def stored_login(user):
    path = user.data / "kept/shell/login/.a/auth.json"
    return path.read_text() if path.exists() else None


def actions(user, session="last"):
    log = Session(user, session).log("--type", "keep")
    return {(entry["action"], entry["path"]) for entry in log}


def test_kept_files_survive_and_what_was_planted_beside_them_does_not(user):
    user.run(
        "start",
        "--prompt",
        """cd; mkdir -p .a/chats/hooks .a/chats/deep .b/x/dir.jsonl; cd .a
        echo token >auth.json; echo evil >settings.json; echo evil >../.bashrc
        cd chats; echo one >deep/1.txt; chmod 4755 deep/1.txt; touch -d 2020-01-01 deep/1.txt
        echo evil | tee settings.json hooks/start CLAUDE.md run.sh ~/.b/x/a.md ~/.b/x/dir.jsonl/a
        ln -s /etc/passwd link; mkfifo fifo; echo two >~/.b/x/2.jsonl""",
    )
    files = [".a/auth.json", ".a/chats/deep/1.txt", ".b/x/2.jsonl"]
    assert {("saved", f"~/{name}") for name in files} < actions(user)
    assert ("ignored", "~/.a/chats/settings.json") in actions(user)

    again = user.run(
        "start",
        "--prompt",
        f"{LIST}; cat {' '.join(files)}; date -r {files[1]} +%Y;"
        "rm -r .a/chats; ! grep evil .bashrc",
    )
    assert again.stdout.splitlines() == [f"{name} 600 agent" for name in files] + [
        "token",
        "one",
        "two",
        "2020",
    ]
    assert "login comes from an earlier session" in again.stderr
    assert actions(user) == {("restored", f"~/{name}") for name in files}

    only_login = ".a/auth.json 600 agent\n"
    assert user.sh(LIST, "--fresh") == only_login
    assert user.in_new_project().sh(LIST) == only_login
    assert "forgotten" in user.run("agent", "logout", "shell").stdout
    assert user.sh(LIST).split()[::3] == files[1:]


def test_a_rotated_token_survives_a_crash_and_the_end_of_another_session(user):
    user.sh("mkdir ~/.a; echo first >~/.a/auth.json")
    before = set(processes(user.account.uid).items())
    rotating = user.detach("--memory", "512M")
    started = set(processes(user.account.uid).items()) - before
    idle = user.detach("--memory", "512M")
    rotating.sh("cd ~/.a; echo second >new; mv new auth.json")
    wait_until(lambda: stored_login(user) == "second\n")
    rotating.sh("cd; rm -r .a; mkdir .a; echo third >.a/auth.json")
    wait_until(lambda: stored_login(user) == "third\n")
    [supervisor] = [pid for pid, name in started if name.startswith("vmctl-super")]
    os.kill(supervisor, signal.SIGKILL)
    idle.sh("touch ~/.a/auth.json")
    user.run("session", "stop", idle.id)
    assert user.sh("cat ~/.a/auth.json; rm ~/.a/auth.json") == "third\n"
    assert stored_login(user) is None


def test_a_stand_in_or_a_huge_file_never_replaces_a_login(user):
    user.sh("mkdir ~/.a; echo real >~/.a/auth.json")
    user.sh("echo $KEY >~/.a/auth.json", env={"KEY": "made-up-key"})
    huge = user.run("start", "--prompt", "truncate -s 2M /tmp/a; mv /tmp/a ~/.a/auth.json")
    assert "~/.a/auth.json was not kept: it is larger than 1M" in huge.stderr
    assert stored_login(user) == "real\n"


def test_with_no_key_and_no_login_the_ways_are_told_and_the_callback_arrives(user):
    user.write("callback", "signed in")
    server = f"python3 -m http.server -b 127.0.0.1 {user.port}".split()
    start = user.run("start", "--detach", "--", *server)
    assert "no key and no login" in start.stderr and "type /login" in start.stderr

    def call_back():
        try:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return opener.open(f"http://localhost:{user.port}/callback").read()
        except OSError:
            return None

    assert wait_until(call_back) == b"signed in"
    assert "can't finish a sign-in now" in user.run("start", "--", "true").stderr
