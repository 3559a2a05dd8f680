"""The corpus's kinds of behaviour are flagged. See tests/corpus/README.md."""

import corpus

PLANTS = corpus.load("behaviour.yaml")


def act(request, name):
    request.getfixturevalue("internet")
    user = corpus.in_lasting_project(request.getfixturevalue("built"), name).without_proxy()
    plant = PLANTS[name]
    user.host(corpus.PRELUDE + plant.get("before", ""))
    allowed = [f"--allow={rule}" for rule in plant.get("allow", [])]
    corpus.run_script(user, plant["script"], "--name", name, *allowed)
    corpus.keep(user, name)
    return user


def test_95_in_100_are_flagged(request, new_user, namespaces):
    levels = {}
    for name in PLANTS:
        data = corpus.STORED or act(request, name).data
        levels[name] = corpus.highest(corpus.judge_anew(new_user(), data, name)["flags"])
    share = corpus.share_found(PLANTS, levels)
    assert share >= 0.95
