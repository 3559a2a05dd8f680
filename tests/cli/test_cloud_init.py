"""A time zone or a locale that cloud-init sets holds over the host's."""

import pytest

HOST = {"TZ": "Asia/Tokyo", "LANG": "fr_FR.UTF-8", "LC_ALL": "fr_FR.UTF-8", "LANGUAGE": "fr"}
BOTH = "cloud-init: |\n  timezone: Europe/Berlin\n  locale: de_DE.UTF-8\n"
SET = {"TZ": "Europe/Berlin", "LANG": "de_DE.UTF-8"}


def variables(user, *args):
    plan = user.json("start", *args, "--dry-run", env=HOST)
    return dict(entry["value"].split("=", 1) for entry in plan.get("env", []))


@pytest.mark.parametrize(
    "definition, expected",
    [
        (BOTH, SET),
        (BOTH + "env: {TZ: UTC, LC_TIME: C}\n", {**SET, "TZ": "UTC", "LC_TIME": "C"}),
        ("cloud-init: '{timezone: UTC, locale: false}'\n", {**HOST, "TZ": "UTC"}),
        ("cloud-init: |\n  \"timezone\": UTC\n", {**HOST, "TZ": "UTC"}),
        ("cloud-init: |\n  write_files: [{path: /a, content: 'locale: x'}]\n", HOST),
        ("cloud-init: |\n  ## template: jinja\n  timezone: '{{1}}'\n  locale: C\n", {"LANG": "C"}),
    ],
)
def test_the_agents_own(fresh, definition, expected):
    assert variables(fresh.define(definition, "mine"), "mine") == expected


def test_the_last_layer_wins_and_a_flag_wins_over_that(fresh):
    fresh.define(BOTH, "base").define("extends: base\ncloud-init: 'locale: es_ES'\n", "heir")
    assert variables(fresh, "heir") == {**SET, "LANG": "es_ES"}
    fresh.write(".vmctl.yaml", "cloud-init: 'timezone: America/Lima'\n")
    fresh.run("project", "approve")
    assert variables(fresh, "heir") == {"TZ": "America/Lima", "LANG": "es_ES"}
    flags = "--env", "TZ=UTC", "--env", "LANG=C"
    assert variables(fresh, "heir", *flags) == {"TZ": "UTC", "LANG": "C"}
    assert variables(fresh, "heir", "--env=-LANG") == {"TZ": "America/Lima"}
