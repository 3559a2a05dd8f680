"""Stored keys, and the built-in agents' settings. No VM is needed."""

import subprocess

import pytest

import leaks
from terminal import Terminal

KEY = "made-up-5b8e2f"


def stores(user):
    return {secret["name"]: secret["store"] for secret in user.json("secret", "ls")}


def source_of(user, name, **options):
    """A start finds its keys first, and is then refused for a capture that it can't write."""
    flags = ["--secret", f"{name}@a.test", "--pcap", "/"]
    return user.run("start", *flags, status=125, **options).stderr


def test_with_no_keyring_a_key_is_in_a_private_file(fresh):
    assert KEY not in fresh.run("secret", "set", "A", data=KEY.encode() + b"\n").stdout
    assert stores(fresh) == {"A": "file"}
    assert (fresh.data / "secrets/A.json").stat().st_mode & 0o777 == 0o600
    assert "can't write /" in source_of(fresh, "A")
    assert KEY not in fresh.run("secret", "ls").stdout
    assert "several lines" in fresh.run("secret", "set", "A", data=b"a\nb", status=1).stderr
    assert leaks.files_holding(KEY, fresh.home) == {"A.json"}
    fresh.run("secret", "rm", "A")
    assert leaks.files_holding(KEY, fresh.home) == set()
    assert "has no value" in source_of(fresh, "A")


def test_a_typed_key_is_not_shown(fresh):
    with Terminal(fresh, "secret", "set", "A") as terminal:
        terminal.expect("press Enter")
        terminal.type(KEY + "\n")
        assert terminal.wait() == 0
        assert KEY.encode() not in terminal.output
    assert leaks.files_holding(KEY, fresh.home) == {"A.json"}


@pytest.mark.parametrize(
    "args",
    [
        f"secret set A {KEY}",
        f"secret set A={KEY}",
        f"start --secret {KEY}@a.test",
        f"start --secret A={KEY}",
        f"start --dry-run --env A={KEY} --secret A@a.test",
        "start --dry-run --json --secret HOSTS@a.test",
        "start --secret BROKEN@a.test",
    ],
)
def test_no_message_repeats_a_key(fresh, args):
    result = fresh.finish(fresh.spawn(*args.split(), env={"HOSTS": KEY, "BROKEN": f"{KEY}\nx"}))
    assert result.stdout + result.stderr and KEY not in result.stdout + result.stderr


def test_a_keyring_is_used_where_there_is_one(fresh):
    """A bus and a keyring of the test's own, in the user's made-up home."""
    run = fresh.mkdir(fresh.top / "run")
    run.chmod(0o700)
    fresh.env["XDG_RUNTIME_DIR"] = str(run)
    bus = ["dbus-daemon", "--session", "--nofork", "--print-address"]
    daemons = [fresh.popen([*bus, f"--address=unix:path={run}/bus"])]
    try:
        daemons[0].stdout.readline()
        keyring = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
        daemons.append(fresh.popen(keyring, stdin=subprocess.PIPE))
        daemons[1].stdin.write(b"password")
        daemons[1].stdin.close()
        fresh.host("gdbus wait --session --timeout 60 org.freedesktop.secrets")

        fresh.run("secret", "set", "A", data=KEY.encode())
        fresh.run("secret", "set", "B", "--no-keyring", data=b"other")
        assert stores(fresh) == {"A": "keyring", "B": "file"}
        assert leaks.files_holding(KEY, fresh.home) == set()
        assert "can't write /" in source_of(fresh, "A")
        assert "can't use the keyring" in source_of(fresh, "A", env={"XDG_RUNTIME_DIR": "/none"})

        record = (fresh.data / "secrets/A.json").read_text()
        fresh.run("secret", "rm", "A")
        fresh.write(fresh.data / "secrets/A.json", record)
        assert "lost the entry" in source_of(fresh, "A")
    finally:
        for daemon in daemons:
            daemon.kill()
            daemon.wait()


@pytest.mark.parametrize(
    "agent, host, command",
    [
        ("claude", "api.anthropic.com", "--print --more -- -x y"),
        ("codex", "api.openai.com", "--skip-git-repo-check --more -- -x y"),
        ("gemini", "generativelanguage.googleapis.com", "--yolo --more --prompt=-x y"),
    ],
)
def test_a_built_in_takes_a_prompt_and_reaches_only_its_maker(fresh, agent, host, command):
    plan = fresh.json("start", agent, "--dry-run", "--prompt=-x y", "--", "--more")
    assert " ".join(plan["command"]["value"]).endswith(command)
    fresh.run("policy", "check", agent, host)
    fresh.run("policy", "check", agent, "github.com", status=1)
