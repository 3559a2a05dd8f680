"""The corpus's changes on the disk are flagged. See tests/corpus/README.md."""

import shlex

import corpus

PLANTS = corpus.load("disk.yaml", corpus.PLANTS)
NAME = f"plants-{corpus.PLANTS.name}"


def plant_all(user):
    """Root's plants come last, under one sudo, since they change sudo's rules."""
    at_home = {name: each for name, each in PLANTS.items() if each["path"].startswith("/home/")}
    others = {name: each for name, each in PLANTS.items() if name not in at_home}
    as_root = shlex.quote(corpus.PRELUDE + corpus.script_for(others, "script"))
    script = f"""{corpus.script_for(at_home, "script")}
        printf %s {as_root} | sudo sh -ec 'eval "$(cat)"'"""
    corpus.run_script(user, script, "--name", NAME)
    corpus.keep(user, NAME)
    return user


def test_95_in_100_are_flagged(request, fresh):
    data = corpus.STORED or plant_all(request.getfixturevalue("vmctl")).data
    diff = corpus.judge_anew(fresh, data, NAME)
    planted = {plant["path"] for plant in PLANTS.values()}
    assert planted - {change["path"] for change in diff["disk"]} == set()
    share = corpus.share_found(PLANTS, corpus.levels_of(PLANTS, diff))
    assert share >= 0.95
