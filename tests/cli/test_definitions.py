"""Definitions, recipes and the settings that come of them, short of building anything."""

import pytest

DEFINITION = """\
# My agent, für später
command: [my-agent, --yes]
memory: 1G
env: {FROM_AGENT: a, DROPPED: x, OVERRIDDEN: agent}
"""


def values(setting):
    return {entry["value"] for entry in setting}


def test_dry_run_gives_each_setting_and_its_source(fresh):
    fresh.run("agent", "create", "mine", "--file", fresh.write("a.yaml", DEFINITION))
    fresh.write("vars", "OVERRIDDEN=file\nFROM_FILE='f f'\n")
    flags = "--cpus 1 --timeout 1h30m --env OVERRIDDEN=flag --env-file vars --env=-DROPPED"
    host = {"TZ": "Asia/Tokyo", "LC_TIME": "de_DE.UTF-8", "API_KEY": "k", "LC_SMUGGLED": "x"}
    plan = fresh.json("start", "mine", "--dry-run", *flags.split(), "--", "--continue", env=host)

    assert plan["command"]["value"] == ["my-agent", "--yes", "--continue"]
    assert plan["memory"]["value"] == 1 << 30
    assert plan["memory"]["source"].endswith("mine.yaml:3")
    assert (plan["timeout"]["value"], plan["timeout"]["source"]) == (5400, "--timeout")
    assert plan["share"] == {"value": "live", "source": "default"}
    assert plan["project"]["value"] == str(fresh.project)
    assert values(plan["env"]) == {
        *("LANG=C.UTF-8", "TZ=Asia/Tokyo", "LC_TIME=de_DE.UTF-8"),
        *("FROM_AGENT=a", "FROM_FILE=f f", "OVERRIDDEN=flag"),
    }
    assert not fresh.data.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_definition_saved_on_windows_reads_the_same(fresh, encoding):
    path = fresh.write("a.yaml", ("\ufeff" + DEFINITION).replace("\n", "\r\n").encode(encoding))
    assert fresh.json("agent", "create", "a", "--file", path)["command"] == ["my-agent", "--yes"]


def test_broken_utf_16_is_not_read_as_something_else(fresh):
    path = fresh.write("a.yaml", "cpus: 1\n".encode("utf-16") + b"x")
    error = fresh.run("agent", "create", "a", "--file", path, status=1).stderr
    assert "not valid UTF-16" in error and "Save the file as UTF-8" in error


def test_a_dry_run_shows_a_project_that_is_named_but_not_shared(fresh):
    plan = fresh.json("start", "--dry-run", "--share", "none", "--project", fresh.project)
    assert plan["project"] == {"value": str(fresh.project), "source": "--project"}


def test_loose_spellings_read_as_the_clean_ones(fresh):
    def plan(definition, variables):
        fresh.write("vars", variables)
        settings = fresh.define(definition).json("start", "--dry-run", "--env-file", "vars")
        return [settings["cpus"]["value"], values(settings["allow"]), values(settings["env"])]

    loose = plan('cpus: "1"\nallow: a.test\n', 'A="b"\r\n'.encode("utf-8-sig"))
    assert loose == plan("cpus: 1\nallow: [a.test]\n", "A=b\n")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_variables_in_utf_16_are_refused_with_the_cure(fresh, encoding):
    fresh.write("vars", "A=b\r\n".encode(encoding))
    error = fresh.run("start", "--dry-run", "--env-file", "vars", status=125).stderr
    assert "UTF-16" in error and "Save the file as UTF-8" in error


@pytest.mark.parametrize(
    "text, cause",
    [
        ("```yaml\ncpus: 1\n```\n", "Remove the lines with ```"),
        ("cpus:\xa01\nmemory: 1G\n", "no-break spaces"),
        ("env:\n\tA: b\n", "Indent with spaces"),
        ("command: " + "[" * 500_000, "32 deep"),
        ("#" * 2_000_000, "larger than 1"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_names_the_cause(fresh, text, cause):
    path = fresh.write("a.yaml", text)
    assert cause in fresh.run("agent", "create", "a", "--file", path, status=1).stderr


def test_a_created_agent_keeps_the_files_that_it_names(fresh):
    config = fresh.write("sub/config.yaml", "runcmd: [true]\n")
    fresh.write("sub/vars", "A=1\n")
    path = fresh.write("sub/a.yaml", "# é\ncloud-init: config.yaml # mine\nenv-file: [vars]\n")
    stored = fresh.json("agent", "create", "a", "--file", path)["definition"]
    config.unlink()
    path.unlink()
    assert "A=1" in values(fresh.json("start", "a", "--dry-run")["env"])
    assert "# mine" in open(stored).read()


def test_a_definition_is_never_lost(fresh):
    first = fresh.write("first.yaml", "cpus: 1\n")
    second = fresh.write("second.yaml", "cpus: 2\n")
    stored = fresh.json("agent", "create", "a", "--file", first)["definition"]
    fresh.run("agent", "create", "a", "--file", first)
    assert "--replace" in fresh.run("agent", "create", "a", "--file", second, status=1).stderr
    fresh.run("agent", "create", "a", "--file", second, "--replace")
    assert open(stored + "~").read() == "cpus: 1\n"

    assert fresh.json("agent", "rm", "a") == ["a"]
    assert "a" not in [agent["name"] for agent in fresh.json("agent", "ls")]
    assert open(stored + "~").read() == "cpus: 2\n"


@pytest.mark.parametrize(
    "text, message",
    [
        ("cpus: 1\ncomand: x\n", ":2: unknown key 'comand'\n  The nearest known key is 'command'"),
        ("template: nope\n", "no template named 'nope'"),
        ("cloud-init: missing.yaml\n", "missing.yaml: No such file"),
        ("cloud-init: |\n  runcmd: [\n", "not valid YAML"),
    ],
)
def test_a_bad_definition_is_not_stored(fresh, text, message):
    path = fresh.write("a.yaml", text)
    result = fresh.finish(fresh.spawn("agent", "create", "a", "--file", path))
    assert result.returncode != 0
    assert message in result.stderr
    assert not (fresh.home / ".config").exists()


def test_one_bad_definition_does_not_hide_the_others(fresh):
    fresh.write(fresh.home / ".config/vmctl/agents/bad.yaml", "nonsense: 1\n")
    states = {agent["name"]: agent["state"] for agent in fresh.json("agent", "ls")}
    assert (states["bad"], states["shell"]) == ("invalid", "unbuilt")


def test_a_bad_recipe_is_refused_before_any_download(fresh):
    path = fresh.write("t.yaml", "packages: [git curl]\n")
    assert "t.yaml:1: 'git curl'" in fresh.run("template", "build", path, status=2).stderr
    assert [each["name"] for each in fresh.json("template", "ls")] == ["base", "desktop"]


def test_agents_that_extend_each_other_are_a_clear_error(fresh):
    fresh.define("extends: claude\nallow: [a.test]", "a").define("extends: a", "b")
    assert values(fresh.json("start", "b", "--dry-run")["allow"]) >= {"a.test"}
    circle = fresh.write("c.yaml", "extends: b")
    said = fresh.run("agent", "create", "a", "--replace", "--file", circle, status=1).stderr
    assert "a extends b extends a" in said
    assert fresh.json("agent", "show", "b")["command"][0] == "claude"
