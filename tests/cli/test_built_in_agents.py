"""What the definitions of the built-in agents come to, with no VM."""


def values(user, agent, key):
    return [each["value"] for each in user.json("start", agent, "--dry-run")[key]]


def test_an_heir_gets_the_registry_but_installs_nothing_again(fresh):
    fresh.define("npm: [prettier@3]", "first")
    fresh.define("extends: first", "heir")
    assert values(fresh, "first", "npm") == ["prettier@3"]
    assert values(fresh, "heir", "npm") == []
    assert values(fresh, "heir", "build-allow") == ["@npm"]
    assert values(fresh, "heir", "allow") == []


def test_a_package_is_only_a_name(fresh):
    fresh.write(".vmctl.yaml", "npm: ['a; b']")
    assert "is not an npm package" in fresh.run("start", "--dry-run", status=125).stderr
