"""Each row of model/options.def shows wherever it says that it is used, and nowhere else."""

import json
import re
import subprocess

import pytest

from harness import CHECKOUT

COMMANDS = {
    "session start": "START",
    "session resume": "START",
    "session exec": "EXEC",
    "policy check": "POLICY",
    "agent warm": "WARM",
    "eval": "EVAL",
    "agent edit": "EDIT",
    "project init": "PROJECT",
    "project approve": "PROJECT",
    "agent login": "LOGIN",
    "mcp": "MCP",
}
# Flags of one command that have the name of another command's option.
OWN = {"session exec": {"raw-terminal"}, "mcp": {"raw"}}


@pytest.fixture(scope="module")
def table():
    """The help of each option, by use and by name."""
    uses = {}
    lines = subprocess.check_output(CHECKOUT / "build/tests/list-options", text=True).splitlines()
    for name, use, text in (line.split("\t") for line in lines):
        uses.setdefault(use, {})[name] = text
    assert set(uses) == {*COMMANDS.values(), "MCP_CALL"}
    return uses


@pytest.mark.parametrize("command", COMMANDS)
def test_help_manual_page_and_completion(fresh, table, command):
    options = table[COMMANDS[command]]
    page = (CHECKOUT / "build/packaging/vmctl.1").read_text().replace("\\-", "-")
    section = re.search(rf'\.SS "vmctl {command} \[.*?(?=\n\.S[SH])', page, re.S)[0]
    usage = fresh.run(*command.split(), "--help").stdout
    offered = set(fresh.run("--complete", *command.split(), "--").stdout.split())
    for name, text in options.items():
        flag = rf"--{name}(=\S+)?\s+{re.escape(text)}$"
        assert re.search(flag, usage, re.M) and re.search(flag, section, re.M), name
        assert f"--{name}" in offered
    for name in set().union(*table.values()) - set(options) - OWN.get(command, set()):
        assert f"--{name}" not in offered


def test_each_flag_of_a_start_reaches_the_settings(fresh, table):
    """A value that nothing accepts is refused in the flag's name, or else shown as the flag's."""
    usage = fresh.run("start", "--help").stdout
    for name in table["START"]:
        flag = f"--{name}=?" if f"--{name}=" in usage else f"--{name}"
        result = fresh.finish(fresh.spawn("start", "--dry-run", "--json", flag))
        if result.returncode == 0:
            assert f'"--{name}"' in result.stdout
        else:
            assert "Usage:" not in result.stderr, name


def test_the_mcp_tools_take_only_the_options_that_are_for_a_call(fresh, table):
    server = fresh.spawn("mcp", stdin=-1)
    server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n')
    tools = json.loads(fresh.finish(server).stdout)["result"]["tools"]
    every = set().union(*table.values())
    for tool in tools:
        arguments = tool["inputSchema"]["properties"]
        shown = {name: arguments[name]["description"] for name in every & set(arguments)}
        assert shown == (table["MCP_CALL"] if tool["name"] in ("run_code", "exec") else {})
