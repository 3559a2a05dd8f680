"""Times a warm start beside that of release 0.1.0, which it builds from git's history."""

import json
import re
import subprocess

import pytest

from harness import CHECKOUT
from timing import FLAGS, in_turns, timed

RELEASE = "7b1a1ae"
LOGIN = {"claudeAiOauth": {"accessToken": "made-up-access", "refreshToken": "made-up-refresh"}}


@pytest.fixture(scope="module")
def users(built, new_user, workspace):
    source = workspace / "release"
    source.mkdir()
    archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", RELEASE])
    subprocess.run(["tar", "-xC", source], input=archive, check=True)
    subprocess.run(["scripts/build", "build"], cwd=source, check=True, capture_output=True)
    now, then = (new_user().borrow_images(built) for _ in range(2))
    then.checkout, then.program = source, source / "build/vmctl/vmctl"
    return now, then


def sign_in_as_claude(user):
    """Its own release's definition of Claude Code, but for what that installs."""
    text = (user.checkout / "templates/agents/claude.yaml").read_text()
    user.define(re.sub(r"^cloud-init:.*\n(  .*\n)+", "", text, flags=re.M))
    user.write(user.data / "kept/shell/login/.claude/.credentials.json", json.dumps(LOGIN))


@pytest.mark.parametrize("kind", ["of a shell", "with a login"])
def test_a_warm_start(users, table, kind):
    steps = []
    for user in users:
        user.write("README", "a small project\n")
        if kind == "with a login":
            sign_in_as_claude(user)
        user.run("start", "--", "true", timeout=1500)
        steps.append(timed(user.run, "session", "start", *FLAGS, "--", "true"))

    def refill():
        for user in users:
            user.run("agent", "warm", "shell", *FLAGS)

    try:
        _, ours, _, theirs = in_turns(21, refill, steps[0], refill, steps[1])
    finally:
        for user in users:
            user.run("agent", "warm", "shell", "--count", "0")
    assert all(each["warm"] for user in users for each in user.json("session", "ls")[:21])
    assert table.compare(f"a warm start {kind}, against 0.1.0", ours, theirs, at_most=1.1)
