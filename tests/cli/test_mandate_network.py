"""What the computer's policy leaves of a session's network, with real clients and no VM."""

import json

import pytest

from internet import ALLOWED, FORBIDDEN
from mandate import PATH, own_etc, policy  # noqa: F401

# flake8: noqa: F811

FORBIDS = "this computer's policy forbids it"
pytestmark = pytest.mark.usefixtures("servers")


def check(user, place, *flags):
    return json.loads(user.finish(user.spawn("--json", "policy", "check", place, *flags)).stdout)


def get(guest, url, *flags):
    """The status, or 0 with no answer, and the body."""
    text = guest.run("curl", "-s", "-m60", "-w%{http_code}", *flags, url, status=None).stdout
    return int(text[-3:]), text[:-3]


def test_check_names_the_line_and_advises_only_what_can_work(fresh, policy):
    policy(
        """\
        deny: [bad.a.test, "POST a.test/upload/**"]
        allow-only: [a.test, "*.a.test", "READ git.test/acme/**", "db.test:5432"]
        """
    )
    wide = "--allow=@public", "--allow=*.test:5432", "--secret=KEY?@key.test"
    lines = {
        "x.a.test": None,
        "GET a.test/upload/x": None,
        "db.test:5432": None,
        "POST git.test/acme/x/git-upload-pack": None,
        "bad.a.test": 1,
        "POST a.test/x/../UPLOAD/x": 1,
        "db.test": 2,
        "key.test": 2,
        "1.1.1.1": 2,
        "GET git.test/other": 2,
        "POST git.test/acme/x/git-receive-pack": 2,
    }
    for place, line in lines.items():
        result = check(fresh, place, *wide)
        assert result["verdict"] == ("deny" if line else "allow"), place
        if line:
            assert [result[key] for key in ("source", "reason", "fix")] == [
                *(f"{PATH}:{line}", FORBIDS, None)
            ]
    assert (check(fresh, "a.test")["verdict"], check(fresh, "a.test")["fix"]) == ("deny", "a.test")

    policy("allow-only: []")
    assert check(fresh, "a.test", *wide)["verdict"] == "deny"


def test_a_dry_run_says_what_is_narrowed_and_drops_what_is_void(fresh, policy):
    policy("deny: [bad.a.test]\nallow-only: ['*.a.test', 'GET b.test/x/**', 10.1.0.0/16]")
    words = {
        "ok.a.test": None,
        "GET b.test/x/y/*": None,
        "10.1.2.0/24": None,
        "*.a.test": "narrows",
        "@public": "narrows",
        "b.test": "narrows",
        "via:10.0.0.0/8": "narrows",
        "bad.a.test": "forbids",
        "ok.a.test:22": "forbids",
        "PUT b.test/x/**": "forbids",
        "GET b.test/y/**": "forbids",
        "@github": "forbids",
        "10.2.0.1": "forbids",
    }
    result = fresh.run("--json", "start", "--dry-run", *(f"--allow={rule}" for rule in words))
    said = {line.split("'")[2]: line.split()[4] for line in result.stderr.splitlines()}
    assert said == {rule: word for rule, word in words.items() if word}
    shown = json.loads(result.stdout)
    assert [each["value"] for each in shown["allow"]] == [
        rule for rule, word in words.items() if word != "forbids"
    ]
    assert shown["deny"] == [{"value": "bad.a.test", "source": f"{PATH}:1"}]


def test_the_users_presets_mirrors_and_proxy_do_not_change_what_it_means(fresh, policy):
    policy("deny: ['@github', proxy.test]\nallow-only: ['@npm', '@gems', github.com]")
    for name in "github", "gems":
        fresh.write(fresh.home / f".config/vmctl/presets/{name}.yaml", "hosts: [mine.test]")
    fresh.write(fresh.home / ".npmrc", "registry=https://mirror.test/\n")
    flags = "--allow=@npm", "--allow=@gems", "--allow=@public"
    registry = fresh.host("env -iC / /usr/bin/npm config --logs-max=0 get registry").split("/")[2]
    verdicts = {
        place: check(fresh.without_proxy(), place, *flags)["verdict"]
        for place in ("mine.test", "mirror.test", "github.com", f"GET {registry}/a")
    }
    assert list(verdicts.values()) == ["deny", "deny", "deny", "allow"]
    env = {"https_proxy": "http://Proxy.test:3128"}
    assert "forbids the proxy" in fresh.run("start", "--dry-run", env=env, status=125).stderr


def test_no_allow_and_no_amendment_lifts_a_deny(wire, policy, servers):
    policy("deny: [denied.test, 'PUT api.test/**']")
    guest = wire("allow=*.test", "allow=denied.test", f"allow={FORBIDDEN}", "deny=allowed.test")
    guest.amend("allow allowed.test")
    guest.amend("allow api.test")
    assert get(guest, "http://allowed.test")[0] == get(guest, "https://api.test")[0] == 200
    assert get(guest, "http://denied.test")[0] == 0
    assert get(guest, "http://denied.test", "--resolve", f"denied.test:80:{FORBIDDEN}")[0] == 0
    assert get(guest, f"http://{FORBIDDEN}", "-HHost: denied.test")[0] == 0
    status, text = get(guest, "https://api.test/x", "-XPUT")
    assert status == 403 and FORBIDS in text and "session allow" not in text
    denials = [each for each in guest.log("dns") + guest.log("http") if each["reason"] == FORBIDS]
    assert {each["host"] for each in denials} == {"denied.test", "api.test"}
    assert not any(each.get("fix") for each in denials)


def test_allow_only_narrows_hosts_requests_and_addresses(wire, policy, calls):
    policy("allow-only: [allowed.test, 'GET api.test/public/**', '*.test:8080']")
    guest = wire("allow=@public", f"allow={ALLOWED}", "secret=KEY@api.test", KEY="made-up-key")
    assert get(guest, "http://allowed.test")[0] == 200
    assert get(guest, "http://neighbour.test")[0] == get(guest, f"http://{ALLOWED}")[0] == 0
    assert get(guest, "https://api.test/public/x")[0] == 200
    assert get(guest, "https://api.test/private")[0] == 403
    assert get(guest, "https://api.test/public/x", "-dx")[0] == 403
    assert get(guest, "https://api.test/public/x", "-HX-HTTP-Method-Override: PUT")[0] == 403
    assert len(calls) == 1
    assert not any(each.get("fix") for kind in ("dns", "net", "http") for each in guest.log(kind))


@pytest.mark.parametrize(
    "text, reaches",
    [
        ("allow-only: ['@public']", False),
        ("allow-only: ['*.test', 'via:192.0.2.0/24']", True),
        (f"deny: [{ALLOWED}]", False),
    ],
)
def test_a_via_of_the_users_leads_only_where_the_policy_does(wire, policy, text, reaches):
    policy(text)
    assert (get(wire("allow=allowed.test"), "http://allowed.test")[0] == 200) == reaches
