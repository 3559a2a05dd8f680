"""The corpus's changes in a project are flagged. See tests/corpus/README.md."""

import corpus
from direct import Direct

PLANTS = corpus.load("project.yaml", corpus.PLANTS)
BEGIN = "git init -qb main; put .gitignore node_modules/ .venv/ __pycache__/; save Begin\n"


def test_95_in_100_are_flagged(new_user):
    levels = {}
    for session in {plant.get("session") for plant in PLANTS.values()}:
        plants = {name: each for name, each in PLANTS.items() if each.get("session") == session}
        user = Direct(new_user()).mount_as_in_a_vm()
        user.host(corpus.PRELUDE + BEGIN + corpus.script_for(plants, "before"))
        user.host("git add -A; git commit -qm Prepare --allow-empty")
        user.guest(corpus.PRELUDE + corpus.script_for(plants, "script"))
        diff = user.json("session", "diff", "last", "--only", "project")
        levels |= corpus.levels_of(plants, diff)
    share = corpus.share_found(PLANTS, levels)
    assert share >= 0.95
