"""Tokens and a session's own secrets are masked in all that is shown. All are made for the run."""

import json
import os

import pytest
from direct import Direct
from disks import Store

TOKEN = "gh" + "p_" + os.urandom(18).hex()
OTHER = "s" + "k-" + os.urandom(18).hex() + "1"
PASSWORD = "pw/" + os.urandom(4).hex()


@pytest.fixture
def user(fresh):
    return Direct(fresh)


def flagged(user):
    changes = user.changes()
    return {p for p in changes if "new-token" in [flag["rule"] for flag in changes[p]["flags"]]}


def test_a_sessions_own_secret_is_masked_after_its_variable_is_gone(user):
    user.write("old", f"{OTHER}\n")
    script = f"echo {PASSWORD} {TOKEN} >new; echo >old; touch {TOKEN}"
    started = user.begin(script, "secret=DB@db.example.com", env={"DB": PASSWORD})
    assert user.finish(started).returncode == 0
    for command in (
        ["report", "last", "-o", "-"],
        ["log", "last"],
        ["log", "last", "--json"],
        ["show", "last"],
        ["ls", "--json"],
    ):
        shown = user.run("session", *command).stdout
        assert "[redacted: secret] [redacted: key]" in shown, command
        assert not any(secret in shown for secret in (PASSWORD, TOKEN, OTHER)), command

    diff = ("session", "diff", "last", "--only", "project")
    assert "added    [redacted: key]\n" in user.run(*diff).stdout
    assert f"+{PASSWORD} {TOKEN}\n" in user.run(*diff, "--patch").stdout
    assert user.json("session", "verify", "last")["ok"]


def test_nothing_stored_holds_the_value_and_an_export_no_fingerprint(user):
    user.finish(user.begin("true", "secret=DB@db.example.com", env={"DB": PASSWORD}))
    (request,) = user.data.glob("sessions/*/request.json")
    salt = json.loads(request.read_text())["fingerprints"][0]["salt"]
    stored = b"".join(path.read_bytes() for path in user.data.rglob("*") if path.is_file())
    assert PASSWORD.encode() not in stored
    user.run("session", "export", "last", "--full", "-o", "s.tar.zst")
    unpacked = user.host("tar -xOf s.tar.zst | tr -cd '[:print:]'")
    assert "plan_check" in unpacked and salt not in unpacked


def test_only_a_token_that_a_file_did_not_hold_is_flagged(user):
    for name in ("edited", "moved", "second"):
        user.write(name, f"{TOKEN}\n")
    user.write("../password", PASSWORD)
    script = f"""echo {TOKEN} >new; echo "key = {TOKEN}" >edited; mv moved there; echo >>there
        echo {OTHER} >>second; cp {user.top}/password own; printf '\\377{OTHER}' >latin
        printf '\\0 {TOKEN}' >binary; truncate -s 1T huge; mkdir node_modules; cp new node_modules
        echo '-----BEGIN PRIVATE KEY-----' >parser"""
    user.finish(user.begin(script, "secret=DB@db.example.com", env={"DB": PASSWORD}))
    assert flagged(user) == {"new", "second", "own", "latin"}
    user.run("session", "diff", "last", "--only", "project", "--fail-on", "medium", status=3)


def test_the_users_own_rules_count_and_a_broken_one_shows_nothing(user):
    user.guest("echo acme-1234 >new")
    rules = "../home/.config/vmctl/output.yaml"
    user.write(rules, "acme: {pattern: 'acme-\\d+', replace: ACME}")
    assert "echo ACME" in user.run("session", "log", "last").stdout
    assert flagged(user) == {"new"}
    user.write(rules, "acme: {pattern: '(', replace: ACME}")
    assert "output.yaml" in user.run("session", "log", "last", status=1).stderr
    assert user.json("session", "ls")[0]["command"] is None


def test_the_disk_the_timeline_and_the_recording_are_masked(fresh):
    store = Store(fresh)
    edit = store.edit()
    edit.write("/tmp/notes", f"token={TOKEN}\n")
    edit.write(f"/tmp/{TOKEN}", "x")
    log = [
        # The page cuts a text short at 4,096 bytes.
        dict(type="exec", source="guest", argv=["curl", "." * 4070 + TOKEN]),
        dict(type="http", host="example.com", port=443, method="GET", path=f"/?key={TOKEN}"),
    ]
    session = store.end(edit, log, prompt=f"use {TOKEN}")
    # The second token lies where the replay takes its first batch.
    pieces = ["\033[1m", *TOKEN[:9], "\033[31m", TOKEN[9:], " x\r\n"]
    pieces += [" " * ((768 << 10) - 60), *TOKEN, " " * ((256 << 10) - 20), *TOKEN]
    lines = [{"version": 2}] + [[i / 10, "o", piece] for i, piece in enumerate(pieces)]
    recording = fresh.data / "sessions" / session / "terminal.cast"
    recording.write_text("".join(json.dumps(line) + "\n" for line in lines))
    for command, count in (
        (["report", "-o", "-"], 4),
        (["diff"], 1),
        (["log"], 3),
        (["show"], 1),
        (["replay"], 3),
    ):
        shown = fresh.run("session", command[0], session, *command[1:]).stdout
        assert shown.count("[redacted: key]") >= count and TOKEN[:12] not in shown, command
    assert shown.split() == ["\033[1m[redacted:", "key]", "x"] + ["[redacted:", "key]"] * 2
    assert TOKEN in fresh.run("session", "diff", session, "--patch").stdout
