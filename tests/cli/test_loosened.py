"""What a session's record says that it started without."""

import json

import pytest

from direct import Direct


def loosened(user, *settings):
    user.guest("true", *settings)
    return user.json("session", "show", "last").get("loosened", [])


@pytest.mark.parametrize(
    "settings",
    [
        "allow=@npm allow=@github allow=example.com hide=x hold=y publish=8080 timeout=9h",
        "profile=strict share=ro timeout=5m deny=example.com",
    ],
)
def test_ordinary_and_stricter_settings_are_no_loosening(fresh, settings):
    fresh.write(fresh.home / ".config/vmctl/project.yaml", "secrets: [mine]\nfixtures: [-fixtures]")
    fresh.write(fresh.home / ".config/vmctl/risks/disk.yaml", "mine: {level: low, why: Mine.}")
    assert loosened(Direct(fresh), *settings.split()) == []


def test_each_loosening_has_a_sentence(fresh):
    words = {
        "unhide=.env": "'.env' (unhide)",
        "unhold=.envrc": "'.envrc' were not held",
        "unprivate=.venv": "'.venv' were shared",
        "mount=/usr/share/doc": "'/usr/share/doc' (mount)",
        "allow=@public": "every public host",
        "allow=*.com": "every host of a domain (allow '*.com')",
        "allow=10.0.0.0/8": "range of addresses",
        "allow=via:10.0.0.0/8": "could lead to addresses",
        "allow=host.internal:5432": "a service on this computer",
        "foreign-keys=allow": "other credentials",
        "login=guest": "login could live in the VM",
        "raw-terminal=true": "unfiltered",
        "no-record=true": "not recorded",
    }
    sentences = loosened(Direct(fresh), *words)
    assert [sum(word in each for each in sentences) for word in words.values()] == [1] * len(words)
    assert len(sentences) == len(words)


def test_it_is_measured_against_its_own_profile(fresh):
    user = Direct(fresh)
    flags = "profile=strict", "unhide=.env", "share=live", "timeout=0", "allow=@npm"
    assert loosened(user, *flags) == [
        "The guest could read secret files that match '.env' (unhide).",
        "The profile 'strict' has share review, and the session had share live.",
        "The profile 'strict' has timeout 1h, and the session had timeout 0.",
        "The session had allow '@npm', beyond its profile 'strict'.",
    ]
    user.write(user.home / ".config/vmctl/profiles/mine.yaml", "hide: [a, b]")
    assert loosened(user, "profile=mine", "hide=-a") == [
        "The profile 'mine' has hide 'a', and the session was without it."
    ]


def test_the_users_files_count_as_they_were_at_the_start(fresh):
    user = Direct(fresh)
    user.guest("echo 1 >.envrc")
    rule = user.changes()[".envrc"]["flags"][0]["rule"]
    files = {
        "profiles/strict.yaml": ("share: live", "profile 'strict' was replaced"),
        "presets/npm.yaml": ("hosts: [example.com]", "preset @npm was replaced"),
        "project.yaml": ("secrets: [-.env]", "'.env' was taken out of the list 'secrets'"),
        "risks/project.yaml": (f"{rule}: {{level: off}}", f"'{rule}' is turned off"),
    }
    paths = [user.write(user.home / ".config/vmctl" / name, files[name][0]) for name in files]
    user.guest("true", "profile=strict", "allow=@npm")
    for path in paths:
        path.unlink()
    sentences = user.json("session", "show", "last")["loosened"]
    assert [sum(words in each for each in sentences) for _, words in files.values()] == [1] * 4


def test_the_verdict_names_each_later_allow_once(fresh):
    def entry(source, written, *rules):
        same = dict(deny="deny" in source, trusted=False, written=written, source=source)
        listed = [dict(same, rule=rule) for rule in rules or [written]]
        return json.dumps(dict(type="policy", source="host", prev=None, rules=listed)) + "\n"

    user = Direct(fresh)
    text = entry("--allow", "x.test") + entry("session deny", "x.test")
    text += entry("session allow", "@npm", "a.test", "b.test")
    user.env["NETWORK_EVENTS"] = str(user.write("../events", text))
    user.guest("true", "unhide=.env")
    page = user.top / "report.html"
    user.run("session", "report", "last", "-o", page)
    assert page.read_text().count("(session allow)") == 1 and "(unhide)" in page.read_text()
