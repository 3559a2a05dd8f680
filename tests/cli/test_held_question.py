"""What the user is told and asked about held changes, on a real terminal and with no VM."""

import copy
import subprocess

import pytest

from direct import Direct
from terminal import Terminal

TWO = "mkdir .vscode; echo 'run this' >.vscode/tasks.json; echo 'export A=1' >.envrc; echo 1 >a"
PROMPT = "[y/N] "


@pytest.fixture
def user(fresh):
    return Direct(fresh)


def ending(user, *flags, **options):
    """The end of a foreground session."""
    tool = copy.copy(user)
    tool.program = user.checkout / "build/tests/show-summary"
    return Terminal(tool, "last", *flags, **options)


def answer(user, *answers, **options):
    with ending(user, **options) as terminal:
        for text in answers:
            terminal.expect(PROMPT)
            terminal.type(text)
        assert terminal.wait() == 0
    return terminal.output.decode()


def waiting(user):
    return sorted(user.json("session", "show", "last")["held"])


def on_host(user):
    return [name for name in (".envrc", ".vscode/tasks.json") if (user.project / name).exists()]


def test_a_yes_applies_what_was_shown(user):
    user.guest(TWO)
    said = answer(user, "y\n")
    assert "project: 1 added, 2 changes held" in said
    assert "+run this" in said and "+export A=1" in said and "! high: direnv" in said
    assert user.read(".vscode/tasks.json") == "run this\n" and user.read(".envrc")
    assert waiting(user) == [] and "not in your project" not in said
    listed = user.run("session", "diff", "last", "--only", "project").stdout
    assert "project: 3 added\n" in listed and ".envrc (was held, and is applied)" in listed


def test_only_a_plain_no_declines(user):
    user.guest(TWO)
    for keys in "\n", "\x03", "\x04", "y\x04\x04", "\x1b[?1;2cy\n":
        assert "held, and not in your project: .envrc .vscode/tasks.json" in answer(user, keys)
    assert "declined 2 held changes" in answer(user, "n\n")
    assert waiting(user) == [] and on_host(user) == []
    user.run("session", "apply", "last")
    assert len(on_host(user)) == 2


def test_file_by_file(user):
    user.guest(TWO + "; echo {} >.mcp.json")
    answer(user, "f\n", "y\n", "n\n", "\x03")
    assert on_host(user) == [".envrc"] and waiting(user) == [".vscode/tasks.json"]


def test_keys_from_before_the_question_answer_nothing(user):
    user.guest(TWO)
    with ending(user) as terminal:
        terminal.type("y\n")
        terminal.expect(PROMPT)
        terminal.type("\n")
        assert terminal.wait() == 0
    assert on_host(user) == [] and len(waiting(user)) == 2


def test_a_diff_can_hide_nothing(user):
    user.guest(
        r"""
        { echo top; yes '' | head -5000; printf 'x\033[2K\rok%300s\n' bottom; } >.envrc
        mkdir .vscode; { seq 500; echo 'far down'; } >.vscode/tasks.json
        printf 'a\0b' >.mcp.json
        """
    )
    said = answer(user, "y\n", columns=60)
    assert "\x1b" not in said and r"+x\x1b[2K\x0dok" in said and "bottom" in said
    assert "[that line 4999 more times]" in said and "far down" not in said
    assert "[NOT SHOWN: the last 382 lines" in said and "[NOT SHOWN: it is binary" in said
    assert max(len(line) for line in said.splitlines() if line.startswith("    ")) <= 60
    assert on_host(user) == [".envrc"] and waiting(user) == [".mcp.json", ".vscode/tasks.json"]

    # A no to what could not be shown leaves it waiting.
    said = answer(user, "y\n", "n\n", "y\n")
    assert "far down" in said and "NOT shown in full" in said
    assert len(on_host(user)) == 2 and waiting(user) == [".mcp.json"]


def test_a_hosts_edit_is_kept(user):
    user.guest("echo guest >.envrc")
    user.write(".envrc", "mine\n")
    assert "left .envrc alone" in answer(user, "y\n")
    assert user.read(".envrc") == "mine\n" and waiting(user) == [".envrc"]


def test_with_nobody_to_ask_they_are_named(user):
    user.guest(TWO, "name=s")
    for flags, options in (["--json"], {}), ([], {"stdin": subprocess.DEVNULL}):
        with ending(user, *flags, **options) as terminal:
            assert terminal.wait() == 0
        assert b"`vmctl session apply s`" in terminal.output and b"[y/N]" not in terminal.output
    with ending(user, "--quiet") as terminal:
        assert terminal.wait() == 0 and terminal.output == b""
    assert ".envrc .vscode/tasks.json" in user.run("session", "stop", "s").stderr
    assert ".envrc .vscode/tasks.json" in user.run("session", "show", "s").stdout
    patch = user.run("session", "diff", "s", "--only", "held", "--patch").stdout
    assert "+run this" in patch and "b/a\n" not in patch


def test_what_is_regenerated_routine_or_a_review_gets_no_question(user):
    user.write(".envrc", "same\n")
    user.write(
        user.mkdir(user.home / ".config/vmctl/risks") / "project.yaml",
        "generated: {level: routine, paths: [made.txt]}",
    )
    user.guest("rm .envrc; echo same >.envrc; echo 1 >made.txt", "hold=made.txt")
    assert user.changes()["made.txt"]["held"]
    assert "held" not in answer(user)
    user.guest(TWO, "share=review")
    assert "take them with `vmctl session apply" in answer(user)


def test_gits_own_files_are_shown_without_the_users_credentials(user):
    user.host("git init -q; git remote add origin https://me:hunter2@example.com/r")
    user.mount_as_in_a_vm().guest(
        r"""
        git config core.fsmonitor run; echo hook >.git/hooks/pre-push
        printf 'a\0b' >.git/hooks/pre-commit
        """
    )
    said = answer(user, "y\n")
    assert "fsmonitor = run" in said and "    +hook" in said and "hunter2" not in said
    assert "hunter2" in user.read(".git/config") and "fsmonitor" in user.read(".git/config")
    assert user.read(".git/hooks/pre-push") == "hook\n"
    assert waiting(user) == [".git/hooks/pre-commit"]
