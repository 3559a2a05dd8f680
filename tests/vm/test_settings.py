"""What an agent finds in its guest: each layer's setup, the merged files, and the note."""

import json
import tomllib

import pytest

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
    left = {change["path"] for change in changes if "routine" not in change}
    assert {path for path in left if "vmctl-private" not in path} == {"/home/agent/order"}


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


@pytest.mark.parametrize("line", ["copy: [~/.tool]", "setup: echo '{oops' >~/.tool/settings.json"])
def test_a_malformed_file_is_named(user, line):
    user.write(user.home / ".tool/settings.json", '{\n"model": mine}')
    configure(user, line)
    home = user.home if "copy" in line else "/home/agent"
    result = user.run("start", "tool", "--", "true", status=125)
    assert f"{home}/.tool/settings.json: it is not valid JSON: in line" in result.stderr
