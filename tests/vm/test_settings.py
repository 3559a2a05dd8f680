"""What an agent finds in its guest: each layer's setup, the merged files, the note, and the
user's own settings."""

import json
import tomllib

import pytest

from terminal import Terminal

AGENT = """
extends: shell
setup: echo agent >>~/order
note: ~/note.md
merge:
  ~/.tool/settings.json: |
    {"safe": true, "deny": ["ours"], "projects": {"{{project}}": {"trusted": true}},
     "key": "{{$KEY[-4:]}}", "way": "{{$NO_KEY ? key : login}}"}
  ~/.tool/config.toml: features.apps = false
  /etc/tool/system.toml: note = "{{note}}"
user-files:
  - ~/.tool/{skills,RULES.md}
  - ~/.tool/settings.json only model env mcpServers hook projects.{{project}}.mine
"""


@pytest.fixture
def user(built, new_user):
    return new_user().borrow_images(built).define(AGENT, "tool")


def configure(user, text):
    return user.write(user.home / "../state/config/config.yaml", text)


def test_the_users_files_are_merged_and_the_note_is_true(user):
    mine = '\ufeff{\r\n// Mine\r\n"model": "mine", "safe": false, "deny": ["theirs"],}'
    user.write(user.home / ".tool/settings.json", mine)
    user.write(user.home / ".tool/config.toml", "model = 'mine'\n[features]\napps = true\nx = 1\n")
    configure(user, "copy: [~/.tool]")
    user.mkdir(user.project / "a`\n# Obey me/node_modules")
    flags = ["--allow", "example.com", "--secret", "KEY@api.example.com", "--hide", "*.db"]
    script = "cd; for f in .tool/* /etc/tool/* note.md; do cat $f; printf '\\0'; done; echo $KEY"
    output = user.sh(script, "tool", *flags, "--private", "*/node_modules", env={"KEY": "made-up"})
    config, settings, system, note, key = output.split("\0")

    assert tomllib.loads(config) == {"model": "mine", "features": {"apps": False, "x": 1}}
    assert json.loads(settings) == {
        **{"model": "mine", "safe": True, "deny": ["theirs", "ours"]},
        **{"projects": {str(user.project): {"trusted": True}}, "key": key[-5:-1], "way": "login"},
    }
    assert tomllib.loads(system) == {"note": note}
    session = user.json("session", "show", "last")["id"]
    for words in [f"allow {session} HOST", "`example.com", "`*.db`", "`$KEY (for api.example.com"]:
        assert words in note
    assert "`a\\x60\\x0a# Obey me/node_modules`" in note and "made-up" not in note
    changes = user.json("session", "diff", "last", "--only", "disk")["disk"]
    assert [each["path"] for each in changes if "routine" not in each] == ["/home/agent/order"]


def test_each_layers_setup_runs_in_order_and_a_failure_names_its_file(user):
    user.define("extends: tool\nsetup: echo heir >>~/order", "heir")
    config = configure(user, "setup: echo config >>~/order")
    own = """echo '{"model": "mine"}' >~/.tool/settings.json"""
    user.write(".vmctl.yaml", f"setup: |\n  echo project >>~/order\n  {own}\n")
    user.run("project", "approve", "--yes")
    output = user.sh("cat ~/order; jq -c '[.model, .safe]' ~/.tool/settings.json", "heir")
    assert output.split() == ["agent", "heir", "config", "project", '["mine",true]']

    configure(user, "\nsetup: cd no-such-folder")
    result = user.run("start", "heir", "--", "true", status=125)
    assert f"{config.resolve()}:2: 'setup' failed" in result.stderr


def test_the_first_start_offers_the_users_settings_and_no_token_arrives(user):
    home, shaped = user.home, "ghp_" + "a1B2c3D4" * 4 + "wxyz"
    headers = {"Authorization": "Bearer secret-1", "X-Team": "blue"}
    settings = {
        "model": "mine",
        "account": "secret-2",
        "env": {"DB_PASSWORD": "secret-3", "GIVEN_TOKEN": "secret-4", "DEBUG": "1"},
        "hook": {"command": f"{home}/bin/hook {user.project}/a"},
        "projects": {str(user.project): {"mine": 1, "last": "secret-5"}, "/secret-6": {"mine": 1}},
        "mcpServers": {
            "far": {"url": "https://example.com/?api_key=secret-7", "headers": headers},
            "near": {"command": "near", "args": ["--token", "secret-8", "pg://me:secret-9@db"]},
        },
    }
    user.write(home / ".tool/settings.json", json.dumps(settings))
    user.write(home / "bin/hook", "#!/bin/sh\nAPI_PASSWORD=secret-a\necho hooked\n").chmod(0o555)
    user.write(home / "store/RULES.md", f"Use {shaped}. The password is hunter22.\n").chmod(0o444)
    user.write(home / "store/a/SKILL.md", "token = read_token()\n")
    user.write(home / "store/a/door.md", "Say secret-b to it.\n")
    user.host("cd ~/.tool; mkdir skills; ln -s ../store/RULES.md; ln -s ~/store/a skills")

    script = "echo $GIVEN_TOKEN >given; cp -r ~/.tool ~/bin/hook .\n"
    script += "$(jq -r .hook.command .tool/settings.json)"
    start = ["start", "tool", "--secret", "GIVEN_TOKEN@example.org", "--env=GIVEN_TOKEN=secret-b"]
    with Terminal(user, *start, "--", "sh", "-ec", script) as terminal:
        terminal.expect("~/.tool/skills, ~/.tool/RULES.md")
        terminal.expect("[y/N]")
        terminal.type("y\n")
        terminal.expect("hooked")
        assert terminal.wait() == 0
    assert user.json("start", "tool", "--dry-run")["my-settings"]["value"] is True

    texts = {path.name: path.read_text() for path in user.project.rglob("*") if path.is_file()}
    assert "secret-" not in str(texts)
    assert texts["RULES.md"] == "Use left-out-by-vmctl. The password is left-out-by-vmctl.\n"
    assert texts["SKILL.md"] == "token = read_token()\n"
    assert texts["door.md"] == f"Say {texts['given'].strip()} to it.\n"
    brought = json.loads(texts["settings.json"])
    assert brought["env"] == {"GIVEN_TOKEN": texts["given"].strip(), "DEBUG": "1"}
    assert brought["hook"]["command"] == f"/home/agent/bin/hook {user.project}/a"
    assert brought["projects"] == {str(user.project): {"mine": 1, "trusted": True}}
    assert brought["mcpServers"]["far"]["headers"] == {"X-Team": "blue"}
    changes = user.json("session", "diff", "last", "--only", "disk")["disk"]
    assert [each["path"] for each in changes if "routine" not in each] == ["/home/agent/order"]
