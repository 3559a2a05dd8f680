"""Short commands, guesses at near misses, and output that fits a screen."""

import pytest

from direct import Direct


def test_a_sessions_commands_work_without_the_word(fresh):
    Direct(fresh).guest("echo new >file")
    for command in "ls", "diff last --only project", "log last", "show last":
        assert fresh.run(*command.split()).stdout == fresh.run("session", *command.split()).stdout
    fresh.run("undo", "last", "--yes")
    assert not (fresh.project / "file").exists()
    assert "not running" in fresh.run("exec", "last", "--", "true", status=125).stderr
    assert "not running" in fresh.run("attach", "last", status=1).stderr
    assert fresh.run("--complete", "und").stdout == "undo\n"
    assert "last" in fresh.run("--complete", "diff", "").stdout.split()


@pytest.mark.parametrize(
    "args, status, hint",
    [
        ("strat", 2, "`vmctl start`?"),
        ("dif last", 2, "`vmctl diff`?"),
        ("sesion ls", 2, "`vmctl session`?"),
        ("session udno last", 2, "`vmctl session undo`?"),
        ("agent list", 2, "`vmctl agent ls`?"),
        ("ps", 2, "`vmctl ls`?"),
        ("approve", 2, "`vmctl project approve`?"),
        ("claude", 2, "`vmctl start claude`?"),
        ("start cluade", 125, "Did you mean 'claude'?"),
        ("start --dry-run --allow @nmp", 125, "Did you mean 'npm'?"),
        ("start --alow=example.com", 125, "Did you mean --allow?"),
        ("diff lats", 1, "Did you mean 'last'?"),
        ("diff last --pacth", 2, "Did you mean --patch?"),
        ("start claude --continue", 125, "vmctl start AGENT -- --continue"),
        ("start claude -p hello", 125, "vmctl start AGENT -- -p"),
        ("exec last ls -la", 125, "vmctl exec SESSION -- COMMAND -la"),
        ("start claude hello", 125, "a task after --prompt"),
    ],
)
def test_a_near_miss_gets_a_guess(fresh, args, status, hint):
    assert hint in fresh.run(*args.split(), status=status).stderr


@pytest.mark.parametrize("args, status", [("zebra", 2), ("ls --zebra", 2), ("start zebra", 125)])
def test_a_far_miss_gets_none(fresh, args, status):
    assert "Did you mean" not in fresh.run(*args.split(), status=status).stderr


def test_a_dry_run_fits_100_columns_and_loses_nothing(fresh):
    name = "n" * 60
    fresh.define("extends: claude\nenv: {LONG: %s}" % ("é" * 300), name)
    for agent in fresh.json("agent", "ls"):
        shown = fresh.run("start", agent["name"], "--dry-run").stdout
        assert max(map(len, shown.splitlines())) <= 100, shown
        assert agent["definition"] in "".join(shown.split())
    assert fresh.run("start", name, "--dry-run").stdout.count("é") == 300


def test_a_session_that_changed_nothing_ends_with_one_line(fresh):
    def summary(script):
        Direct(fresh).guest(script)
        tool = fresh.checkout / "build/tests/show-summary"
        return fresh.finish(fresh.popen([tool, "last"])).stderr.splitlines()

    (line,) = summary("ls")
    assert "the project is unchanged" in line
    assert fresh.json("session", "show", "last")["digest"] in line
    assert "unchanged" not in "".join(summary("touch file"))
