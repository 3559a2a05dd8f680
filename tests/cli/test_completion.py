"""Completion in the three real shells, and the manual page."""

import re

import pytest

from harness import CHECKOUT

# Each prints what its shell offers for the line in $LINE.
SHELLS = {
    "bash": """
        . $SCRIPTS/vmctl.bash; read -ra COMP_WORDS <<<"${LINE}x"
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        COMP_WORDS[-1]=${COMP_WORDS[-1]%x}; _vmctl vmctl; printf '%s\\n' "${COMPREPLY[@]}"
    """,
    "zsh": """
        words=("${(@s: :)LINE}"); CURRENT=$#words; fpath=($SCRIPTS); autoload _vmctl
        compadd() { print -l -- ${(P)2} }; _files() { }; _vmctl
    """,
    "fish": "set fish_complete_path $SCRIPTS; complete -C $LINE",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_each_shell_knows_commands_options_agents_and_sessions(fresh, shell):
    fresh.define("description: d", "mine")
    tool = fresh.checkout / "build/tests/mount-view"
    fresh.host(f"{tool} {fresh.mkdir(fresh.top / 'view')} -- true")
    env = {
        "PATH": f"{fresh.program.parent}:/usr/bin",
        "SCRIPTS": f"{fresh.checkout}/packaging/completion",
    }
    name = fresh.json("session", "ls")[0]["name"]
    for line, offered in {
        "vmctl se": ["secret", "session"],
        "vmctl session un": ["undo", "unpin", "unpublish"],
        "vmctl start mi": ["mine"],
        "vmctl start mine --work": ["--worktree"],
        "vmctl session diff ": sorted(["last", name]),
        "vmctl template show ba": ["base"],
    }.items():
        said = fresh.finish(fresh.popen([shell, "-c", SHELLS[shell]], env={**env, "LINE": line}))
        assert sorted(said.stdout.split()) == offered, said.stderr


def test_the_manual_page_has_every_command_and_option(fresh):
    page = (CHECKOUT / "build/packaging/vmctl.1").read_text().replace("\\-", "-")
    sections = re.findall(r'\.SS "vmctl ([a-z ]+) \[OPTION(.*?)(?=\n\.S[SH])', page, re.S)
    listed = re.findall(r"^  (\w+(?: \w+)?) +[A-Z]", fresh.run("--help").stdout, re.M)
    assert [command for command, _ in sections] == listed
    for command, text in sections:
        options = set(re.findall(r"--[a-z-]+", fresh.run(*command.split(), "--help").stdout))
        assert options - {"--help", "--json", "--quiet"} <= set(re.findall(r"--[a-z-]+", text))
