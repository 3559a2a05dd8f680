"""Retention as a setting, and the line that each removal leaves."""

import json

from direct import Direct


def lines(user, name="removed.jsonl"):
    return [json.loads(line) for line in (user.data / name).read_text().splitlines()]


def test_config_sets_the_limits_and_a_flag_overrides_them(fresh):
    user = Direct(fresh)
    config = user.home / ".config/vmctl/config.yaml"
    user.guest("true")
    user.guest("true")
    newer, older = (each["id"] for each in user.json("session", "ls"))

    def pruned(text, *flags):
        user.write(config, text)
        return user.json("prune", "--dry-run", *flags)["sessions"]

    assert pruned("") == pruned("retention: 0\nretention-size: 0") == []
    assert pruned("retention-size: 1") == [older]
    assert pruned("retention-size: 1", "--max-size=1G") == []
    assert pruned("retention: 365d", "--all") == [newer, older]
    user.write(config, "retention: soon")
    assert "config.yaml:1" in user.run("prune", status=2).stderr
    user.write(config, "")
    definition = user.write("../a.yaml", "retention: 1d")
    said = user.run("agent", "create", "a", "--file", definition, status=1).stderr
    assert "your config.yaml" in said


def test_each_removal_leaves_a_line_that_show_tells_of(fresh):
    user = Direct(fresh)
    user.guest("true", "name=one")
    user.guest("true", "name=two")
    two, one = user.json("session", "ls")
    user.run("prune", "--all", "--dry-run")
    user.run("session", "rm", "one", env={"USER": "another", "LOGNAME": "another"})
    user.run("prune", "--all")

    for line, session, why in zip(lines(user), (one, two), ("session rm", "pruned for its age")):
        same = {key: session[key] for key in ("name", "user", "machine", "digest")}
        assert line == dict(same, time=line["time"], type="removed", session=session["id"], why=why)
        for word in session["name"], session["id"], session["id"][:6]:
            said = user.run("session", "show", word, status=1).stderr
            assert f"removed on {line['time'][:10]}" in said and why in said
    assert len(lines(user)) == 2
    assert "removed" not in user.run("session", "show", "three", status=1).stderr


def test_the_list_is_bounded_and_no_removal_goes_unlisted(fresh):
    user = Direct(fresh)
    for name in "one", "two", "three":
        user.guest("true", f"name={name}")
    user.run("session", "rm", "one")
    path = user.data / "removed.jsonl"
    path.write_text(path.read_text() * 20000)
    user.run("session", "rm", "two")
    assert [line["name"] for line in lines(user)] == ["two"]
    assert "was removed" in user.run("session", "show", "one", status=1).stderr

    path.chmod(0o400)
    assert "removed.jsonl" in user.run("session", "rm", "three", status=1).stderr
    user.run("session", "verify", "three")
