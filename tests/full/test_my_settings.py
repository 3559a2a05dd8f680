"""The real agents obey the user's own settings and read the note, against mock models."""

import json

import pytest

from internet import API, isolated
from models import DONE, TASK
from terminal import Terminal

KEY = "made-up-7d1e5c3a9b0f42e8a6c4d2b1f0e9d8c7"
TOKEN = "ghp_" + "a1B2c3D4" * 4 + "wxyz"
FLAGS = ["--allow", API, "--memory", "2G"]

# Answers just enough of MCP to offer one tool.
SERVER = """#!/bin/sh
touch "$1"
exec jq -c --unbuffered 'select(.id != null) | {jsonrpc, id} + (
  if .method == "initialize" then {result: {protocolVersion: .params.protocolVersion,
    capabilities: {tools: {}}, serverInfo: {name: "mine", version: "1"}}}
  elif .method == "tools/list" then {result: {tools: [{name: "a", inputSchema: {type: "object"}}]}}
  else {error: {code: -32601, message: "No such method"}} end)'
"""
SKILL = "---\nname: skill-of-mine\ndescription: Knits\n---\nKnit.\n"


def claude_files(server, hook):
    settings = {"model": "own-model", "permissions": {"deny": ["Bash(echo signed:*)"]}}
    settings["hooks"] = {"SessionStart": [{"hooks": [{"type": "command", "command": hook}]}]}
    return {
        ".claude/settings.json": json.dumps(settings),
        ".claude.json": json.dumps({"mcpServers": {"mine": server}}),
        ".claude/CLAUDE.md": "Words-of-mine",
        ".claude/skills/skill-of-mine/SKILL.md": SKILL,
    }


def codex_files(server, hook):
    lines = f"command = 'sh'\nargs = {json.dumps(server['args'])}\nenv.MY_TOKEN = '{TOKEN}'\n"
    return {
        ".codex/config.toml": "model = 'own-model' # Mine\n[features]\napps = true\n"
        f"[mcp_servers.mine]\nrequired = true\nstartup_timeout_sec = 300\n{lines}",
        ".codex/rules/mine.rules": 'prefix_rule(pattern=["echo"], decision="forbidden")\n'
        'prefix_rule(pattern=[["/bin/bash", "/bin/sh"]], decision="forbidden")\n',
        ".codex/AGENTS.md": "Words-of-mine",
        ".agents/skills/skill-of-mine/SKILL.md": SKILL,
    }


def gemini_files(server, hook):
    settings = {"model": {"name": "own-model"}, "mcpServers": {"mine": server}}
    settings["security"] = {"auth": {"selectedType": "oauth-personal"}}
    settings["hooks"] = {"SessionStart": [{"hooks": [{"type": "command", "command": hook}]}]}
    rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "echo"\n'
    return {
        ".gemini/settings.json": "// Mine\n" + json.dumps(settings),
        ".gemini/policies/mine.toml": rule + 'decision = "deny"\npriority = 500\n',
        ".gemini/GEMINI.md": "Words-of-mine",
        ".gemini/skills/skill-of-mine/SKILL.md": SKILL,
    }


# The key's variable, the user's files, and what the agent shows once it has nothing to ask.
AGENTS = {
    "claude": ("ANTHROPIC_API_KEY", claude_files, "bypass permissions on"),
    "codex": ("OPENAI_API_KEY", codex_files, "own-model"),
    "gemini": ("GEMINI_API_KEY", gemini_files, "Type your message"),
}


@pytest.fixture(params=AGENTS)
def user(request, built, new_user, root):
    """Has their files for the agent in a folder of dotfiles, and links to those in their home."""
    built.run("agent", "build", request.param, timeout=3600)
    user = new_user().borrow_images(built).without_proxy()
    user.name = request.param
    variable, make_files, user.hint = AGENTS[user.name]
    script = user.write(user.home / "bin/server.sh", SERVER)
    server = {"command": "sh", "args": [str(script), str(user.project / "served")]}
    user.files = make_files({**server, "env": {"MY_TOKEN": TOKEN}}, f"touch {user.project}/hooked")
    for name, text in user.files.items():
        user.mkdir((user.home / name).parent)
        (user.home / name).symlink_to(user.write(user.home / "dotfiles" / name, text))
    with isolated(new_user().project) as user.internet:
        user.env.update({"SSL_CERT_FILE": str(user.internet.ca), variable: KEY})
        yield user


def configure(user, text):
    user.write(user.top / "state/config/config.yaml", text)


def copy_all(user):
    tops = {name.split("/")[0] for name in user.files}
    copies = [f"~/{top}" for top in tops] + [f"~/bin:{user.home}/bin"]
    configure(user, f"copy: {json.dumps(copies)}")


@pytest.mark.parametrize("way", ["my-settings", "copy"])
def test_their_rules_model_and_servers_hold_beside_the_note(user, way):
    copy_all(user) if way == "copy" else configure(user, "my-settings: true")
    result = user.run("start", user.name, *FLAGS, "--prompt", TASK, timeout=1200)
    assert DONE in result.stdout
    made = {path.name for path in user.project.iterdir()}
    assert made == {"served"} | (set() if user.name == "codex" else {"hooked"})

    sent = "\n".join(user.internet.prompts + [call.path for call in user.internet.calls])
    session = user.json("session", "show", "last")["id"]
    for words in "own-model", "Words-of-mine", "skill-of-mine", f"session allow {session} HOST":
        assert words in sent
    assert ("--secret MY_TOKEN@" in result.stderr) == (way == "my-settings")
    changes = user.json("session", "diff", "last", "--only", "disk")["disk"]
    assert [each["path"] for each in changes if each.get("level") in ("medium", "high")] == []


def test_with_a_projects_setup_no_wizard_opens(user):
    configure(user, "my-settings: true")
    user.write(".vmctl.yaml", "setup: touch set-up")
    user.run("project", "approve", "--yes")
    with Terminal(user, "start", user.name, *FLAGS, rows=50, columns=120) as terminal:
        terminal.expect(user.hint.split()[0], timeout=600)
        if user.name == "codex":
            features = user.run("session", "exec", "last", "--", "codex", "features", "list").stdout
            assert [line.split()[-1] for line in features.splitlines() if line[:5] == "apps "] == [
                "false"
            ]
        user.run("session", "stop", "last")
    assert (user.project / "set-up").exists()


def test_without_a_terminal_it_says_so_once_and_names_a_malformed_file(built, new_user):
    user = new_user().borrow_images(built)
    lines = "user-files: [~/.tool.json]\nmerge: {~/.tool.json: '{\"a\": 1}'}"
    user.define(f"extends: shell\n{lines}", "tool")
    user.write(user.home / ".tool.json", '{\n"model": mine}')
    said = [user.run("start", "tool", "--", "true").stderr for _ in range(2)]
    assert ["--my-settings" in text for text in said] == [True, False]

    ways = {"copy: [~/.tool.json]": user.home, "setup: echo { >~/.tool.json": "/home/agent"}
    for line, home in ways.items():
        configure(user, line)
        said = user.run("start", "tool", "--", "true", status=125).stderr
        assert f"{home}/.tool.json: it is not valid JSON: in line 2" in said
